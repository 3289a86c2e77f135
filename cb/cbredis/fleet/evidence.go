package fleet

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Reason is the reason of a trip by the fleet's pooled counts.
const Reason cb.Reason = "fleet"

// countWindowAge is how long a count window is reported after its last call. It
// has no age of its own, and yesterday's failures must not add to today's.
const countWindowAge = 10 * time.Second

// A ledger is what an instance remembers of its breakers between syncs. It holds
// only those with something in their window, or a report to withdraw.
type ledger map[*cb.Breaker]*entry

type entry struct {
	breaker *cb.Breaker
	seen    sighting
	// stale is when what was seen stops being evidence, unless it changes first.
	stale time.Time
	// reported is whether a pool may hold counts from this instance.
	reported bool
	// troubled is whether the breaker is closed only for want of calls.
	troubled bool
}

// A sighting changes whenever a breaker has new evidence. One that is not closed
// has none: it goes on showing its window at the trip.
type sighting struct {
	window   cb.Counts
	outcomes uint64
	tripped  time.Time
}

func sight(s cb.Stats) sighting {
	switch {
	case s.Mode == cb.ForcedOpen:
		return sighting{}
	case s.State == cb.Closed:
		return sighting{window: s.Window, outcomes: s.Total.Successes + s.Total.Failures}
	}
	return sighting{window: s.Window, tripped: s.UnhealthySince}
}

func calls(c cb.Counts) uint64 { return c.Successes + c.Failures }

func windowed(c cb.Config) bool { return c.TimeWindow > 0 || c.CountWindow > 0 }

// review returns the ledger for the given breakers. Any other is forgotten.
func (l ledger) review(breakers iter.Seq[*cb.Breaker]) ledger {
	next := make(ledger, len(l))
	for b := range breakers {
		e := l[b]
		if (e == nil || !e.reported) && (calls(b.Stats().Window) == 0 || !windowed(b.Config())) {
			continue
		}
		if e == nil {
			e = &entry{breaker: b}
		}
		next[b] = e
	}
	return next
}

// report returns the breaker's window as the sync script takes it, and whether
// there is any need to send it.
func (e *entry) report(now time.Time) (report string, minCalls int, due bool) {
	config := e.breaker.Config()
	if s := sight(e.breaker.Stats()); s != e.seen {
		e.seen, e.stale = s, now.Add(cmp.Or(config.TimeWindow, countWindowAge))
	}
	var window cb.Counts
	if now.Before(e.stale) && windowed(config) {
		window = e.seen.window
	}
	n := calls(window)
	due, e.reported = n > 0 || e.reported, n > 0
	failed, slow := excess(window.Failures, n, config.FailureRate), excess(window.Slow, n, config.SlowRate)
	e.troubled = n > 0 && e.seen.tripped.IsZero() && max(failed, slow) >= 0
	return fmt.Sprintf("%d %d %d", n, failed, slow), max(config.MinCalls, 1), due
}

// excess returns by how many millionths of a call bad is above rate's share of n
// calls. A sum of these is not negative exactly when the pooled rate is met. A
// rule that is off has the rate 0, and is never met.
func excess(bad, n uint64, rate float64) int64 {
	const scale = 1_000_000
	if rate == 0 {
		return -int64(n) * scale
	}
	// The rate rounds down, but not because a decimal has no exact float.
	return int64(bad)*scale - int64(n)*max(int64(rate*scale+1e-6), 1)
}

func (l ledger) troubled() bool {
	for _, e := range l {
		if e.troubled {
			return true
		}
	}
	return false
}

// trip opens b on the fleet's word, and reports whether it did. A breaker that
// has seen enough calls to judge for itself keeps its own verdict, and one that
// is not closed already knows.
func (l ledger) trip(b *cb.Breaker) bool {
	tripped := false
	if s := b.Stats(); s.State == cb.Closed {
		if !l.judgesForItself(b, s) {
			tripped = b.TripBecause(Reason)
		}
		if !tripped {
			return false
		}
	}
	// Its window has had its effect, and must not trip those that recover first.
	l[b] = &entry{breaker: b, seen: sight(b.Stats())}
	return tripped
}

func (l ledger) judgesForItself(b *cb.Breaker, s cb.Stats) bool {
	e := l[b]
	idle := e != nil && !e.reported && e.seen == sight(s)
	return calls(s.Window) >= uint64(b.Config().MinCalls) && !idle
}
