package model

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

func (b *Breaker) overridden() bool { return b.Mode == cb.ForcedOpen || b.Mode == cb.Disabled }

// Trip opens the breaker as if a rule had been met, and reports whether it did.
func (b *Breaker) Trip(reason cb.Reason) bool {
	if b.overridden() || b.State() == cb.Open {
		return false
	}
	b.trip(reason, Result{})
	return true
}

// TripFor opens the breaker for exactly wait, or makes that the rest of its wait.
func (b *Breaker) TripFor(wait time.Duration) {
	if b.overridden() {
		return
	}
	if b.State() != cb.Open {
		b.enter(cb.Open, cb.ReasonManual)
		b.Total.Trips++
	}
	b.outage.reason, b.outage.until = cb.ReasonManual, b.Now.Add(wait)
}

// Reset closes the breaker and starts growth over.
func (b *Breaker) Reset() {
	if !b.overridden() {
		b.enter(cb.Closed, cb.ReasonReset)
		b.growth, b.closedAt = 0, b.Now
	}
}

// SetMode changes the mode.
func (b *Breaker) SetMode(m cb.Mode) {
	if m == b.Mode {
		return
	}
	b.Mode = m
	if m == cb.ForcedOpen {
		b.enter(cb.Open, cb.ReasonForced)
	} else {
		b.enter(cb.Closed, cb.ReasonModeChange)
	}
}

// Reconfigure puts valid settings in force.
func (b *Breaker) Reconfigure(c cb.Config) {
	old := b.Config
	b.Config = c
	if c.Stall == 0 {
		b.closed.unfinished = 0
	}
	switch {
	case b.state == cb.Closed && (c.TimeWindow != old.TimeWindow || c.Buckets != old.Buckets || c.CountWindow != old.CountWindow):
		b.emptyWindow()
	case b.state == cb.HalfOpen && (c.Probes != old.Probes || c.ProbeFailures != old.ProbeFailures || c.ProbeLease != old.ProbeLease):
		b.period++
		b.probing = probing{leases: map[int]time.Time{}}
	}
}
