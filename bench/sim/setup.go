package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Breaker returns a Candidate that is a cb.Breaker with these options. Any Clock
// or Random among them gives way to the run's.
func Breaker(name string, opts ...cb.Option) Candidate {
	return NewCandidate(name, func(env Env) (Gate[cb.Permit], error) {
		b, err := cb.New(name, slices.Concat(opts, env.breakerOptions())...)
		return breakerGate{b}, err
	})
}

func (e Env) breakerOptions() []cb.Option {
	return []cb.Option{cb.Clock(e.Now), cb.Random(e.Random), cb.OnTransition(func(event cb.Event) { e.Transition(event.To) })}
}

type breakerGate struct{ breaker *cb.Breaker }

func (g breakerGate) Allow(permit *cb.Permit, _ int) Admission {
	var err error
	*permit, err = g.breaker.Allow()
	return admission(err, permit.Probe())
}

func (breakerGate) Done(permit *cb.Permit, err error) { permit.Done(err) }

func admission(refusal error, probe bool) Admission {
	switch {
	case refusal != nil:
		return Refuse
	case probe:
		return Probe
	}
	return Admit
}

// Scope is how many breakers an instance has.
type Scope uint8

// PerShard puts them in a keyed set.
const (
	OneBreaker Scope = iota
	PerShard
	NoBreaker
)

// Setup is breakers and the guard layers around them. Its zero value is one
// breaker with the defaults.
type Setup struct {
	Scope   Scope
	Breaker []cb.Option
	// Set holds further options for the keyed set of PerShard, whose keys are the
	// shards' numbers from 0.
	Set   []keyed.Option
	Guard []guard.Option
}

// Candidate checks the setup and returns it as a Candidate. It refuses a stack in
// which calls wait, for that blocks a goroutine on the real clock.
func (s Setup) Candidate(name string) (Candidate, error) {
	stack, err := guard.New(name, s.Guard...)
	if err != nil {
		return Candidate{}, err
	}
	config := stack.Config()
	if config.Queue > 0 || config.RateWait > 0 {
		return Candidate{}, fmt.Errorf("%q: a Queue or a RateWait waits on the real clock and cannot be simulated; leave it out to see the layer refuse at once", name)
	}
	if _, err := s.gate(name, Env{new(run)}); err != nil {
		return Candidate{}, err
	}
	if s.Scope == OneBreaker && config == guard.DefaultConfig() {
		return Breaker(name, s.Breaker...), nil
	}
	c := NewCandidate(name, func(env Env) (Gate[guard.Attempt], error) { return s.gate(name, env) })
	c.timeout = config.Timeout
	return c, nil
}

func (s Setup) gate(name string, env Env) (*stackGate, error) {
	var g stackGate
	var only *cb.Breaker
	var err error
	switch s.Scope {
	case OneBreaker:
		only, err = cb.New(name, slices.Concat(s.Breaker, env.breakerOptions())...)
	case PerShard:
		g.set, err = keyed.New[int](name, slices.Concat([]keyed.Option{keyed.Each(s.Breaker...)}, s.Set, []keyed.Option{keyed.Each(env.breakerOptions()...)})...)
	}
	if err != nil {
		return nil, err
	}
	// A stack's Timeout follows the real clock, so the loop applies it instead.
	stack, err := guard.New(name, slices.Concat(s.Guard, []guard.Option{guard.Timeout(0), guard.Clock(env.Now), guard.Random(env.Random)})...)
	if err != nil {
		return nil, err
	}
	g.stack = stack.On(only)
	return &g, nil
}

type stackGate struct {
	stack *guard.Stack
	set   *keyed.Set[int]
}

func (g *stackGate) Allow(a *guard.Attempt, shard int) Admission {
	stack := g.stack
	if g.set != nil {
		stack = stack.On(g.set.Get(shard))
	}
	var err error
	*a, err = stack.Acquire(context.Background())
	return admission(err, a.Probe())
}

func (*stackGate) Done(a *guard.Attempt, err error) { a.Finish(err) }

func (*stackGate) retry(a *guard.Attempt) (time.Duration, bool) { return a.Retry() }

func (*stackGate) again(a *guard.Attempt) Admission {
	err := a.Again()
	return admission(err, a.Probe())
}
