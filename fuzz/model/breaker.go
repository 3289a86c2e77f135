package model

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Breaker is what a cb.Breaker should do when its calls do not overlap.
type Breaker struct {
	// Now is the time, Random the next number in [0, 1), and Veto whether an
	// Arbiter declines verdicts.
	Now    time.Time
	Random float64
	Veto   bool

	// Events and Verdicts are what a listener and an Arbiter have been told.
	Events   []cb.Event
	Verdicts []cb.Reason

	Config cb.Config
	Mode   cb.Mode
	Total  cb.Totals

	state    cb.State
	period   int
	growth   int // how many times the next wait has grown
	closedAt time.Time
	closed   closed
	outage   outage
	probing  probing
}

// closed is what a closed period remembers.
type closed struct {
	window  Window
	ramping bool

	streak      int
	streakSince time.Time

	unfinished              int // calls started since one last finished
	stalledSince, lastStart time.Time
}

// outage is what the last opening left behind.
type outage struct {
	reason       cb.Reason
	failure      error
	window       cb.Counts
	since, until time.Time
}

// probing is what a half-open period remembers.
type probing struct {
	admitted, results, failures int
	leases                      map[int]time.Time
}

// New returns a closed breaker.
func New(config cb.Config, now time.Time) *Breaker {
	b := &Breaker{Config: config, Now: now, closedAt: now}
	b.emptyWindow()
	return b
}

// Clone returns a copy that shares nothing with b.
func (b *Breaker) Clone() *Breaker {
	c := *b
	c.Events, c.Verdicts = slices.Clone(b.Events), slices.Clone(b.Verdicts)
	c.closed.window.entries = slices.Clone(b.closed.window.entries)
	c.probing.leases = maps.Clone(b.probing.leases)
	return &c
}

// State returns the state, having noticed a wait that is over.
func (b *Breaker) State() cb.State {
	if b.WaitIsOver() {
		b.enter(cb.HalfOpen, cb.ReasonWaitOver)
	}
	return b.state
}

// WaitIsOver reports whether the next look at the breaker turns it half-open.
func (b *Breaker) WaitIsOver() bool {
	return b.state == cb.Open && b.Mode != cb.ForcedOpen && !b.Now.Before(b.outage.until)
}

// WaitLeft returns how much of the wait is left, or 0 if none is running.
func (b *Breaker) WaitLeft() time.Duration {
	if b.state != cb.Open || b.Mode == cb.ForcedOpen {
		return 0
	}
	return max(b.outage.until.Sub(b.Now), 0)
}

// Stats returns a reading.
func (b *Breaker) Stats() cb.Stats {
	s := cb.Stats{State: b.State(), Mode: b.Mode, Total: b.Total}
	s.Window, s.Streak, s.RetryAfter = b.window(), uint64(b.closed.streak), b.WaitLeft()
	if s.State != cb.Closed {
		s.Reason, s.UnhealthySince = b.outage.reason, b.outage.since
	}
	return s
}

// Buckets returns a closed breaker's time window, bucket by bucket.
func (b *Breaker) Buckets() []cb.Counts { return b.closed.window.ByBucket(b.Now) }

func (b *Breaker) window() cb.Counts {
	if b.state != cb.Closed {
		return b.outage.window
	}
	return b.closed.window.Counts(b.Now)
}

func (b *Breaker) emptyWindow() {
	if c := b.Config; b.Mode != cb.Disabled {
		b.closed.window = Window{Size: c.CountWindow, Span: c.TimeWindow, Buckets: c.Buckets, Start: b.Now}
	}
}

// enter announces and starts a new period.
func (b *Breaker) enter(to cb.State, reason cb.Reason) {
	from, window := b.state, b.window()
	b.Events = append(b.Events, cb.Event{From: from, To: to, Mode: b.Mode, Reason: reason, At: b.Now, Window: window})
	if from == cb.Closed {
		b.outage = outage{since: b.Now, window: window}
		if b.Now.Sub(b.closedAt) >= b.Config.OpenMax {
			b.growth = 0
		}
	} else if to == cb.Closed {
		b.closedAt = b.Now
	}
	b.state, b.closed, b.probing = to, closed{}, probing{}
	b.period++
	switch to {
	case cb.Closed:
		b.emptyWindow()
	case cb.Open:
		b.outage.reason, b.outage.failure = reason, nil
	case cb.HalfOpen:
		b.probing.leases = map[int]time.Time{}
	}
}

// trip opens the breaker for as long as its settings, or the result, say.
func (b *Breaker) trip(reason cb.Reason, r Result) {
	b.enter(cb.Open, reason)
	b.Total.Trips++
	if r.Outcome == cb.Failure {
		b.outage.failure = r.Err
	}
	c := b.Config
	wait, jitter := float64(min(r.RetryAfter, c.HonorRetryAfter)), c.Jitter*b.Random
	if reason != cb.ReasonRetryAfter {
		wait = min(math.Round(float64(c.OpenFirst)*math.Pow(c.Growth, float64(b.growth))), float64(c.OpenMax))
		jitter = c.Jitter * (2*b.Random - 1)
		b.growth++
	}
	b.outage.until = b.Now.Add(time.Duration(math.Round(wait * (1 + jitter))))
}

// verdict acts on a rule that is met.
func (b *Breaker) verdict(reason cb.Reason, r Result) {
	b.Verdicts = append(b.Verdicts, reason)
	if !b.Veto {
		b.trip(reason, r)
	}
}
