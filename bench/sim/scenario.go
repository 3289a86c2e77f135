package sim

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Limits on a Scenario.
const (
	MaxRate = 10_000_000
	// MaxGates bounds Instances times Shards.
	MaxGates    = 100_000
	MaxAttempts = 100
)

// Scenario describes traffic and faults. Requests arrive at random, whatever
// becomes of earlier ones.
type Scenario struct {
	Name  string `yaml:"name"`
	About string `yaml:"about"`
	// Rate is requests a second, from all instances together.
	Rate float64 `yaml:"rate"`
	// Latency is how long a healthy call takes, and Fail how many fail anyway.
	Latency Span  `yaml:"latency"`
	Fail    Share `yaml:"fail"`
	// Timeout is when a caller gives up on a call, or 0 for never.
	Timeout Span `yaml:"timeout"`
	// Instances is how many callers there are, each with a gate of its own; Shards
	// is how many equal parts the dependency has. For both, 0 means 1.
	Instances int     `yaml:"instances"`
	Shards    int     `yaml:"shards"`
	Retry     Retry   `yaml:"retry"`
	Server    *Server `yaml:"server"`
	Phases    []Phase `yaml:"phases"`
}

// Retry is the caller's own loop around the gate. It has no budget, and retries
// a failure but not a refusal.
type Retry struct {
	// Attempts includes the first, and 0 means 1.
	Attempts int `yaml:"attempts"`
	// Backoff is the longest pause before the second attempt. It doubles for each
	// later one, and the pause is drawn evenly from 0 up to it.
	Backoff Span `yaml:"backoff"`
}

// Server makes the dependency's health depend on its load. It takes calls in
// order, and works on them even if their callers have given up.
type Server struct {
	// Capacity is calls a second, over all shards.
	Capacity float64 `yaml:"capacity"`
	// Queue is the longest wait. A call that would wait longer fails instead.
	Queue Span `yaml:"queue"`
	// While the wait is over CollapseAt, only CollapseTo of the capacity is left.
	CollapseAt Span  `yaml:"collapse_at"`
	CollapseTo Share `yaml:"collapse_to"`
	// WarmUp is how many calls it takes, after a fault, for the capacity to rise
	// from a fifth to the whole.
	WarmUp int `yaml:"warm_up"`
}

// Phase is a stretch of time. A field that is nil keeps the Scenario's value. It
// is a fault if it sets anything but Rate, or a Rate above the Server's capacity.
type Phase struct {
	For     Span     `yaml:"for"`
	Rate    *float64 `yaml:"rate"`
	Fail    *Share   `yaml:"fail"`
	Latency *Span    `yaml:"latency"`
	// FailAfter is how long a failing call takes, if not the latency.
	FailAfter *Span `yaml:"fail_after"`
	// Capacity is the share of the Server's that is left.
	Capacity *Share `yaml:"capacity"`
	// Shards is how many shards the fault strikes, and 0 means all.
	Shards int `yaml:"shards"`
}

// Title returns the scenario's name.
func (s *Scenario) Title() string { return s.Name }

// Check returns an error that names the first value that is out of range.
func (s *Scenario) Check() error {
	if err := s.check(); err != nil {
		return fmt.Errorf("scenario %q: %w", s.Name, err)
	}
	return nil
}

func (s *Scenario) check() error {
	err := cmp.Or(
		within("rate", s.Rate, 1e-6, MaxRate),
		s.Latency.check("latency"), s.Fail.check("fail"), s.Timeout.check("timeout"),
		within("instances", s.Instances, 0, MaxGates), within("shards", s.Shards, 0, MaxGates),
		within("instances × shards", int64(s.Instances)*int64(s.Shards), 0, MaxGates),
		within("retry: attempts", s.Retry.Attempts, 0, MaxAttempts), s.Retry.Backoff.check("retry: backoff"),
		s.Server.check(),
	)
	if err != nil {
		return err
	}
	if len(s.Phases) == 0 {
		return errors.New("phases is empty, want at least one, such as {for: 60s}")
	}
	var length time.Duration
	for i, p := range s.Phases {
		if err := p.check(s); err != nil {
			return fmt.Errorf("phase %d: %w", i+1, err)
		}
		if length += p.For.Max; length > maxTime {
			return fmt.Errorf("phases 1 to %d last %v, want at most a year", i+1, length)
		}
	}
	return nil
}

func (s *Server) check() error {
	switch {
	case s == nil:
		return nil
	case s.Queue.Max == 0:
		return errors.New("server: queue is missing, want the longest wait, such as 3s")
	case (s.CollapseAt.Max == 0) != (s.CollapseTo == 0):
		return fmt.Errorf("server: collapse_at is %v and collapse_to is %v, want both above 0 or neither", s.CollapseAt.Max, s.CollapseTo)
	}
	return cmp.Or(
		within("server: capacity", s.Capacity, 1e-6, MaxRate), s.Queue.check("server: queue"),
		s.CollapseAt.check("server: collapse_at"), s.CollapseTo.check("server: collapse_to"),
		within("server: warm_up", s.WarmUp, 0, 1e9),
	)
}

func (p *Phase) check(s *Scenario) error {
	switch {
	case p.For.Max == 0:
		return errors.New(`"for" is missing or 0, want a time such as 60s`)
	case p.Capacity != nil && s.Server == nil:
		return errors.New("capacity is set, but the scenario has no server")
	case p.Capacity != nil && *p.Capacity == 0:
		return fmt.Errorf(`capacity is 0, want more; for a server that is down use "fail: 100%%"`)
	}
	return cmp.Or(
		p.For.check("for"), within("rate", or(p.Rate, 0), 0, MaxRate), or(p.Fail, 0).check("fail"),
		or(p.Latency, Span{}).check("latency"), or(p.FailAfter, Span{}).check("fail_after"),
		or(p.Capacity, 1).check("capacity"), within("shards", p.Shards, 0, max(s.Shards, 1)),
	)
}

func (p *Phase) fault(s *Scenario) bool {
	return p.Fail != nil || p.Latency != nil || p.FailAfter != nil || p.Capacity != nil ||
		p.Rate != nil && s.Server != nil && *p.Rate > s.Server.Capacity
}

// within refuses NaN too.
func within[T int | int64 | float64](key string, v, least, most T) error {
	if v >= least && v <= most {
		return nil
	}
	return fmt.Errorf("%s is %v, want %v to %.0f", key, v, least, float64(most))
}

func or[T any](set *T, otherwise T) T {
	if set != nil {
		return *set
	}
	return otherwise
}
