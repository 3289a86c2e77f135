package cb

import (
	"context"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
	"github.com/quickbreak-go/quickbreak/internal/stripe"
)

// Permit is leave to make one call. Its holder reports the outcome once; any
// further report does nothing, nor does one on the zero Permit that comes with a
// rejection. It may be moved, but two copies would each report, and it is not
// safe for concurrent use.
//
// A permit belongs to the period that issued it. If the breaker has changed
// state since, its outcome counts in Total and changes nothing else.
type Permit struct {
	period *period
	start  start
	ticket ticket
}

// A start is when a call began, with the sign bit flipped, so that the values
// below are no clock's reading.
type start uint64

const (
	untimed start = iota
	answeredSlowly
)

func startAt(now time.Duration) start { return start(now) ^ 1<<63 }
func (s start) time() time.Duration   { return time.Duration(s ^ 1<<63) }

func (p *period) permit(t ticket) Permit {
	permit := Permit{period: p, ticket: t}
	if p.rules.SlowOver > 0 && p.mode != Disabled {
		permit.start = startAt(p.b.now())
	}
	return permit
}

// Done reports the call's error, nil for a success; see OutcomeOf. It never
// blocks, and allocates only at a bucket's edge, for a probe or for a transition.
func (p *Permit) Done(err error) {
	at := p.period
	if err != nil || at == nil {
		p.settle(nil, err, Success) //nolint:staticcheck // there is no context to consult
		return
	}
	view := at.grant.view.Load()
	if view == nil || !view.Fresh() {
		p.settle(nil, nil, Success) //nolint:staticcheck // as above
		return
	}
	if !at.express && !p.prompt() {
		return
	}
	p.period = nil
	// The add comes first, then the loads that tell whether more is due.
	nth := at.bucket.AddPinned(stripe.Pinned{Stripe: uint(stripe.Pin())}, bucket.Success)
	stripe.Unpin()
	if nth%clock.TrustFor == 0 || !at.runs.streak.idle() || at.grant.view.Load() != view {
		at.afterSuccess(view, nth)
	}
}

// prompt does for a granted success what an express period does not need. If the
// call proves to be more than a plain success, it settles it and reports false.
func (p *Permit) prompt() bool {
	at := p.period
	if p.ticket == shadow || p.start == answeredSlowly || p.start != untimed && at.b.now()-p.start.time() > at.rules.SlowOver {
		p.settle(nil, nil, Success) //nolint:staticcheck // there is no context to consult
		return false
	}
	at.runs.stall.end()
	return true
}

// Record reports an outcome that the caller has judged. It costs what Done does.
func (p *Permit) Record(outcome Outcome) {
	if outcome == Success {
		p.Done(nil)
	} else {
		p.settle(nil, nil, outcome) //nolint:staticcheck // there is no context to consult
	}
}

// Finish is Done for a call made with ctx: as in Do, an unmarked error is a
// cancellation if ctx has been cancelled. It returns the call's outcome. For an
// error on a spent permit that is Ignored.
func (p *Permit) Finish(ctx context.Context, err error) Outcome {
	if err != nil {
		return p.settle(ctx, err, Failure)
	}
	p.Done(nil)
	return Success
}

// Probe reports whether the permit is a half-open breaker's probe, still to be reported.
func (p *Permit) Probe() bool {
	return p.period != nil && p.period.state == HalfOpen && p.ticket != shadow
}

// Answered tells the breaker that the dependency has begun to answer, though
// the outcome may be long in coming, as with a download or a stream. The call
// stops being timed, ends a Stall and gives up any probe's slot. Its outcome
// counts as usual. It never blocks.
func (p *Permit) Answered() {
	if p.period == nil {
		return
	}
	var r result
	if p.slow(p.period.b.period.Load(), &r) {
		p.start = answeredSlowly
	} else {
		p.start = untimed
	}
	if current := p.period.inForce(); current != nil && p.ticket != shadow {
		current.release(p.ticket)
		p.ticket = noTicket
	}
}

// release lets go of a call that has no result for the rules.
func (p *period) release(t ticket) {
	if p.state == HalfOpen {
		p.freeSlot(t)
	} else {
		p.runs.stall.end()
	}
}

func (p *Permit) slow(current *period, r *result) bool {
	if p.start == untimed || current.rules.SlowOver == 0 {
		return false
	}
	return p.start == answeredSlowly || r.time(current.b)-p.start.time() > current.rules.SlowOver
}

// settle reports any outcome, by the long way. It takes the outcome from err if
// there is one. ctx may be nil.
func (p *Permit) settle(ctx context.Context, err error, outcome Outcome) Outcome {
	issued := p.period
	if issued == nil {
		return Ignored
	}
	b := issued.b
	r := result{err: Unmark(err)}
	cancelled := false
	if err != nil {
		// The permit is not spent yet: if Classify panics, Do reports a failure.
		current := b.period.Load()
		outcome, cancelled = classify(ctx, err, current.classify)
		if outcome == Failure && current.rules.HonorRetryAfter > 0 {
			r.retryAfter = RetryAfter(err)
		}
	}
	p.period = nil

	current := b.period.Load()
	slow := p.slow(current, &r)
	if outcome > Ignored || cancelled && slow {
		outcome = Failure
	}
	r.kind = kindOf(outcome, slow)

	switch {
	case current.seq != issued.seq || p.ticket == shadow || current.mode == Disabled:
		b.counter.Add(tallyOf(outcome))
	case outcome == Ignored:
		b.counter.Add(bucket.Ignored)
		current.release(p.ticket)
	case current.state == HalfOpen:
		b.counter.Add(tallyOf(outcome))
		current.recordProbe(p.ticket, &r)
	default:
		current.runs.stall.end()
		current.record(&r)
	}
	return outcome
}
