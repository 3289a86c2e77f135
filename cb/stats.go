package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
)

// Counts is what a window holds: Successes, Failures, and how many of those
// were Slow.
type Counts = bucket.Counts

// Totals is all that a breaker has counted since it was made. No field ever falls.
type Totals struct {
	Successes uint64 `json:"successes"`
	Failures  uint64 `json:"failures"`
	Ignored   uint64 `json:"ignored"`
	Rejected  uint64 `json:"rejected"`
	// WouldReject counts the calls that were admitted only thanks to MetricsOnly.
	WouldReject uint64 `json:"would_reject"`
	// Trips counts openings, by a rule, a probe or a control, but not ForcedOpen.
	Trips uint64 `json:"trips"`
	// DroppedEvents counts the events that listeners were too slow to be given.
	DroppedEvents uint64 `json:"dropped_events"`
}

// Add returns the sum of t and other.
func (t Totals) Add(other Totals) Totals {
	return Totals{
		t.Successes + other.Successes, t.Failures + other.Failures, t.Ignored + other.Ignored,
		t.Rejected + other.Rejected, t.WouldReject + other.WouldReject,
		t.Trips + other.Trips, t.DroppedEvents + other.DroppedEvents,
	}
}

// Stats is a reading of a breaker.
type Stats struct {
	State State `json:"state"`
	Mode  Mode  `json:"mode"`
	// Reason is why the breaker last opened. It is empty while closed.
	Reason Reason `json:"reason,omitempty"`
	// RetryAfter is how much of the wait is left, or 0 if none is running.
	RetryAfter time.Duration `json:"retry_after"`
	// UnhealthySince is when the breaker last left Closed. It is zero while closed.
	UnhealthySince time.Time `json:"unhealthy_since,omitzero"`
	// Window is what the window holds; while not closed, what it held at the trip.
	Window Counts `json:"window"`
	// Streak is how many failures in a row a closed breaker's Streak has counted.
	Streak uint64 `json:"streak"`
	Total  Totals `json:"total"`
}

// Stats returns a reading. Like State it notices that a wait is over, and takes
// no probe. It never blocks, and allocates only for that transition.
func (b *Breaker) Stats() Stats {
	for {
		p := b.period.Load()
		var now time.Duration
		if p.slider != nil || p.waiting() {
			now = b.now()
		}
		s := Stats{State: p.state, Mode: p.mode, Window: p.window(now)}
		switch {
		case p.state == Closed:
			if b.period.Load().bucket != p.bucket {
				continue
			}
			s.Streak = p.runs.streak.length()
		case p.waiting() && now >= p.outage.rejection.until:
			p.endWait(now)
			continue
		default:
			s.Reason, s.UnhealthySince = p.outage.reason, p.outage.since
			if p.waiting() {
				s.RetryAfter = p.outage.rejection.until - now
			}
		}
		s.Total = b.Totals()
		return s
	}
}

// Totals returns Stats().Total alone, without reading the clock or making any
// transition. It never blocks or allocates.
func (b *Breaker) Totals() Totals {
	all := b.counter.Totals()
	t := Totals{
		Successes: all.Successes, Failures: all.Failures, Ignored: all.Ignored,
		Rejected: all.Rejected, WouldReject: all.WouldReject,
		Trips: b.period.Load().trips,
	}
	if q := b.queue.Load(); q != nil {
		t.DroppedEvents = q.dropped.Load()
	}
	return t
}

// Buckets returns a closed breaker's time window bucket by bucket, oldest first.
// For any other breaker it returns nil.
func (b *Breaker) Buckets() []Counts {
	for {
		p := b.period.Load()
		if p.slider == nil {
			return nil
		}
		if buckets := p.slider.BucketsAt(b.now()); b.period.Load().bucket == p.bucket {
			return buckets
		}
	}
}
