package cb

import "time"

// Verdict is a breaker's finding that a rule is met, put to its Arbiter.
type Verdict struct {
	Breaker *Breaker
	From    State
	Reason  Reason
	Window  Counts

	period *period
	cause  cause
}

func (p *period) verdictOn(c cause) Verdict {
	return Verdict{Breaker: p.b, From: p.state, Reason: c.reason, Window: c.window, period: p, cause: c}
}

// Verdict returns a finding of the caller's own on the breaker as it now stands.
func (b *Breaker) Verdict(reason Reason) Verdict {
	p := b.current()
	return p.verdictOn(p.causeNow(reason))
}

// Trip opens the breaker as it would have opened by itself. It reports whether
// it did: of the verdicts on one period at most one does, none once the breaker
// has moved on, and none on a breaker that was open, forced open or disabled.
func (v Verdict) Trip() bool { return v.period.trippable() && v.period.trip(v.cause) }

// TripFor is Trip with an exact wait, which leaves Growth alone.
func (v Verdict) TripFor(wait time.Duration) bool {
	return v.period.trippable() && v.period.tripFor(v.cause, wait, 0)
}

func (p *period) trippable() bool { return p.state != Open && !p.mode.overrides() }
