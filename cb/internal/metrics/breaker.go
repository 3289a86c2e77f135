package metrics

import (
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// breaker is a reading of a breaker.
type breaker struct {
	cb.Stats
	subject   Subject
	unhealthy time.Duration
	// set is nil for a lone breaker.
	set *set
}

func readBreaker(b *cb.Breaker, set string) breaker {
	r := breaker{Stats: b.Stats(), subject: Subject{text(b.Name()), set}}
	if r.State != cb.Closed {
		now := b.Template().Clock()
		if now == nil {
			now = time.Now
		}
		r.unhealthy = max(0, now().Sub(r.UnhealthySince))
	}
	return r
}

func (b *breaker) windowCalls() uint64 { return b.Window.Successes + b.Window.Failures }

func (b *breaker) windowShare(part uint64) float64 {
	return float64(part) / float64(max(1, b.windowCalls()))
}

func inState(s cb.State) series[breaker] {
	return is(s.String(), func(b *breaker) int { return oneIf(b.State == s) })
}

var breakerMetrics = newTable("breaker", true, slices.Concat(table[breaker]{
	gauge("state", "", "state", "1 for the state that the breaker is in, and 0 for the others.",
		inState(cb.Closed), inState(cb.HalfOpen), inState(cb.Open)),
	modeOf(func(b *breaker) cb.Mode { return b.Mode }),
	gauge("unhealthy", Seconds, "", "Time since the breaker left the closed state, or 0 while it is closed.",
		only(func(b *breaker) float64 { return b.unhealthy.Seconds() })),
	gauge("window.calls", "{call}", "", "Successes and failures in the window; while not closed, those at the trip.",
		only((*breaker).windowCalls)),
	gauge("window.failure", Ratio, "", "Share of the window's calls that failed, or 0 if it is empty.",
		only(func(b *breaker) float64 { return b.windowShare(b.Window.Failures) })),
	gauge("window.slow", Ratio, "", "Share of the window's calls that were slow, or 0 if it is empty.",
		only(func(b *breaker) float64 { return b.windowShare(b.Window.Slow) })),
}, totalsOf(func(b *breaker) *cb.Totals { return &b.Total }))...)

// set is a reading of a set or a pool.
type set struct {
	keyed.Stats
	subject   Subject
	omitted   int
	unhealthy time.Duration
}

var setMetrics = newTable("set", false, slices.Concat(table[set]{
	gauge("members", "{breaker}", "state", "Breakers of the set in each state.",
		is(cb.Closed.String(), func(s *set) int { return s.Len - s.Open - s.HalfOpen }),
		is(cb.HalfOpen.String(), func(s *set) int { return s.HalfOpen }),
		is(cb.Open.String(), func(s *set) int { return s.Open })),
	gauge("omitted_members", "{breaker}", "", "Breakers of the set that have no series of their own.",
		only(func(s *set) int { return s.omitted })),
	modeOf(func(s *set) cb.Mode { return s.Mode }),
	gauge("unhealthy", Seconds, "", "Longest time since a breaker of the set left the closed state, or 0 if all are closed.",
		only(func(s *set) float64 { return s.unhealthy.Seconds() })),
	counter("evictions", "{breaker}", "reason", "Keys dropped for being idle, or to stay within the limit.",
		is("idle", func(s *set) uint64 { return s.Expired }),
		is("limit", func(s *set) uint64 { return s.Evicted })),
	counter("spared_ejections", "{ejection}", "", "Ejections from a pool that were refused because too many hosts were out.",
		only(func(s *set) uint64 { return s.Spared })),
}, totalsOf(func(s *set) *cb.Totals { return &s.Total }))...)

// modeOf has a series for the present mode alone, as it is nearly always Auto.
func modeOf[R any](mode func(*R) cb.Mode) *family[R] {
	f := gauge[R]("mode", "", "mode", "1 for the mode in force. The other modes have no series.")
	for _, m := range []cb.Mode{cb.Auto, cb.Disabled, cb.ForcedOpen, cb.MetricsOnly} {
		inForce := func(r *R) bool { return mode(r) == m }
		f.series = append(f.series, is(m.String(), func(r *R) int { return oneIf(inForce(r)) }).when(inForce))
	}
	return f
}

func totalsOf[R any](total func(*R) *cb.Totals) table[R] {
	return table[R]{
		counter("calls", "{call}", "outcome", "Admitted calls that have ended, by outcome.",
			is(cb.Failure.String(), func(r *R) uint64 { return total(r).Failures }),
			is(cb.Ignored.String(), func(r *R) uint64 { return total(r).Ignored }),
			is(cb.Success.String(), func(r *R) uint64 { return total(r).Successes })),
		counter("rejections", "{call}", "", "Calls that were rejected.",
			only(func(r *R) uint64 { return total(r).Rejected })),
		counter("would_be_rejections", "{call}", "", "Calls that were admitted only thanks to the metrics-only mode.",
			only(func(r *R) uint64 { return total(r).WouldReject })),
		counter("trips", "{trip}", "", "Openings by a rule, a failed probe or a control, but not by the forced-open mode.",
			only(func(r *R) uint64 { return total(r).Trips })),
		counter("dropped_events", "{event}", "", "Events that listeners were too slow to be given.",
			only(func(r *R) uint64 { return total(r).DroppedEvents })),
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
