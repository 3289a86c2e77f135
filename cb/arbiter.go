package cb

import "time"

// Verdict is a breaker's finding that a rule is met, put to its Arbiter.
type Verdict struct {
	Breaker *Breaker
	// From is Closed or HalfOpen.
	From   State
	Reason Reason
	Window Counts

	period *period
	cause  cause
}

// Trip opens the breaker as it would have opened by itself. It reports whether
// it did: of the verdicts on one period at most one does, and none once the
// breaker has moved on.
func (v Verdict) Trip() bool { return v.period.trip(v.cause) }

// TripFor is Trip with an exact wait, which leaves Growth alone.
func (v Verdict) TripFor(wait time.Duration) bool { return v.period.tripFor(v.cause, wait, 0) }
