package cb

import (
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// An outage is why a breaker rejects calls, and until when.
type outage struct {
	alarm clock.Alarm
	// rejection is the error for every call that the period turns away.
	rejection OpenError
	// reason and window are those of the trip.
	reason Reason
	window Counts
	// since is when the breaker last left Closed.
	since time.Time
}

// continued returns the outage for a later period, whose rejections have the
// given reason and no known end.
func (o *outage) continued(rejectedFor Reason) *outage {
	next := &outage{rejection: o.rejection, reason: o.reason, window: o.window, since: o.since}
	next.rejection.reason, next.rejection.until = rejectedFor, unknown
	return next
}

// A cause is the grounds for opening.
type cause struct {
	reason Reason
	window Counts
	now    time.Duration
	// failure is the error that completed the verdict, if one did.
	failure error
	// retryAfter is the wait that the dependency asked for, with ReasonRetryAfter.
	retryAfter time.Duration
}

// waiting reports whether p is open with a wait that will end.
func (p *period) waiting() bool { return p.state == Open && p.mode != ForcedOpen }

// decide acts on a rule that is met.
func (p *period) decide(c cause) {
	switch arbiter := p.b.hooks.arbiter; {
	case arbiter == nil:
		p.trip(c)
	case p.b.period.Load() == p:
		// p lasted while the window was read, so the counts are its own.
		arbiter(p.verdictOn(c))
	}
}

// trip opens p for as long as the rules say, and reports whether this call did.
func (p *period) trip(c cause) bool {
	rules, draw := p.rules, p.b.hooks.draw
	if c.retryAfter > 0 {
		return p.tripFor(c, scale(min(c.retryAfter, rules.HonorRetryAfter), 1+rules.Jitter*draw()), 0)
	}
	wait := min(scale(rules.OpenFirst, math.Pow(rules.Growth, float64(p.grown(c.now)))), rules.OpenMax)
	return p.tripFor(c, scale(wait, 1+rules.Jitter*(2*draw()-1)), 1)
}

// tripFor opens p for exactly wait, and grows the next wait that many times.
func (p *period) tripFor(c cause, wait time.Duration, grow uint32) bool {
	t := p.following(Open)
	t.trips++
	t.reopenings = min(p.grown(c.now), math.MaxUint32-1) + grow
	t.outage = p.newOutage(c, clock.After(c.now, max(wait, 0)))
	return p.move(t.period(), c.reason, c.window, c.now)
}

// grown returns how many times the next wait has grown: none after a calm spell.
func (p *period) grown(now time.Duration) uint32 {
	if p.state == Closed && now-p.runs.closedAt >= p.rules.OpenMax {
		return 0
	}
	return p.reopenings
}

func scale(d time.Duration, factor float64) time.Duration {
	if factor == 1 {
		return d
	}
	return time.Duration(min(math.Round(float64(d)*factor), float64(clock.Forever)))
}

func (p *period) newOutage(c cause, until time.Duration) *outage {
	b := p.b
	o := &outage{
		rejection: OpenError{name: b.name, reason: c.reason, last: c.failure, clock: b.hooks.clock, until: until},
		reason:    c.reason,
		window:    c.window,
	}
	if p.state == Closed {
		o.since = b.hooks.clock.Date(c.now)
		if c.failure == nil {
			o.rejection.last = p.runs.lastFailure.peek()
		}
	} else {
		o.since = p.outage.since
		if c.failure == nil {
			o.rejection.last = p.outage.rejection.last
		}
	}
	return o
}

func (p *period) admitOpen() (Permit, error) {
	switch {
	case p.outage.alarm.Armed():
		return p.reject(0)
	case !p.waiting():
		return p.reject(clock.Forever)
	}
	now, until := p.b.now(), p.outage.rejection.until
	if now < until {
		return p.reject(until - now)
	}
	p.endWait(now)
	return Permit{}, nil
}

// endWait turns an open period half-open, unless another caller is first.
func (p *period) endWait(now time.Duration) {
	t := p.following(HalfOpen)
	t.outage, t.probing = p.outage.continued(ReasonProbing), new(probing)
	p.move(t.period(), ReasonWaitOver, p.outage.window, now)
}
