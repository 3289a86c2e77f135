package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// Trip opens the breaker as if a rule had been met. It does nothing if the
// breaker is open, forced open or disabled.
func (b *Breaker) Trip() { b.TripBecause(ReasonManual) }

// TripBecause is Trip with a reason of the caller's. It reports whether it
// opened the breaker.
func (b *Breaker) TripBecause(reason Reason) bool {
	for {
		p := b.current()
		if !p.trippable() {
			return false
		}
		if p.trip(p.causeNow(reason)) {
			return true
		}
	}
}

// TripFor opens the breaker for exactly wait, and leaves Growth alone. If it is
// open already, that becomes the rest of its wait. It does nothing if the
// breaker is forced open or disabled.
func (b *Breaker) TripFor(wait time.Duration) {
	for {
		p := b.current()
		if p.mode.overrides() {
			return
		}
		c := p.causeNow(ReasonManual)
		if p.state != Open {
			if p.tripFor(c, wait, 0) {
				return
			}
			continue
		}
		t := p.terms
		t.outage = p.newOutage(c, clock.After(c.now, max(wait, 0)))
		if p.amend(&t) != nil {
			return
		}
	}
}

func (p *period) causeNow(reason Reason) cause {
	now := p.b.now()
	return cause{reason: reason, window: p.window(now), now: now}
}

// Reset closes the breaker, empties its window and starts Growth over. It is an
// event even if the breaker was closed. It does nothing if the breaker is forced
// open or disabled.
func (b *Breaker) Reset() {
	for {
		p := b.period.Load()
		if p.mode.overrides() {
			return
		}
		c := p.causeNow(ReasonReset)
		t := p.following(Closed)
		t.reopenings = 0
		if p.move(t.closed(c.now), c.reason, c.window, c.now) {
			return
		}
	}
}

// SetMode sets the mode until the next SetMode. A change is an event, and starts
// a closed, empty period unless it is to ForcedOpen. It panics if m is not one
// of the four modes.
func (b *Breaker) SetMode(m Mode) {
	if m > MetricsOnly {
		panic("cb: SetMode with unknown mode " + m.String())
	}
	for {
		p := b.period.Load()
		if p.mode == m {
			return
		}
		c := p.causeNow(ReasonModeChange)
		t := p.following(Closed)
		t.mode, t.reopenings = m, p.grown(c.now)
		var next *period
		if m == ForcedOpen {
			c.reason = ReasonForced
			t.state, t.outage = Open, p.newOutage(c, unknown)
			next = t.period()
		} else {
			next = t.closed(c.now)
			if p.state == Closed {
				next.runs.closedAt = p.runs.closedAt
			}
		}
		if p.move(next, c.reason, c.window, c.now) {
			return
		}
	}
}

// Mode returns the mode. It never blocks or allocates.
func (b *Breaker) Mode() Mode { return b.period.Load().mode }
