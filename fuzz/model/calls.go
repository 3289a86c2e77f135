package model

import (
	"maps"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Permit is leave to make one call. The zero Permit is spent.
type Permit struct {
	live   bool
	period int
	shadow bool      // only MetricsOnly let it through
	probe  int       // its number among the period's probes, from 1
	start  time.Time // zero unless SlowCalls is timing it
	slow   bool      // it was already slow when it was answered
}

// Probe reports whether p is a probe, still to be reported.
func (p *Permit) Probe() bool { return p.live && p.probe > 0 }

// Rejection is what a cb.OpenError tells. Failure is nil if no error tripped the breaker.
type Rejection struct {
	Reason     cb.Reason
	RetryAfter time.Duration
	Failure    error
}

// Result is how a call ended, once its error has been classified.
type Result struct {
	Outcome    cb.Outcome
	Cancelled  bool
	RetryAfter time.Duration
	Err        error
}

// Allow returns a permit or a rejection.
func (b *Breaker) Allow() (Permit, *Rejection) {
	if b.State() == cb.Closed && b.Mode != cb.Disabled {
		if b.rampRejects() {
			return b.reject(cb.ReasonRampUp)
		}
		if b.stalls() {
			b.verdict(cb.ReasonStall, Result{})
		}
	}
	switch b.State() {
	case cb.Open:
		return b.reject(b.outage.reason)
	case cb.HalfOpen:
		return b.admitProbe()
	}
	return b.permit(), nil
}

func (b *Breaker) admitProbe() (Permit, *Rejection) {
	h := &b.probing
	maps.DeleteFunc(h.leases, func(_ int, end time.Time) bool { return !b.Now.Before(end) })
	if len(h.leases)+h.results >= b.Config.Probes {
		return b.reject(cb.ReasonProbing)
	}
	h.admitted++
	h.leases[h.admitted] = b.Now.Add(b.Config.ProbeLease)
	p := b.permit()
	p.probe = h.admitted
	return p, nil
}

func (b *Breaker) permit() Permit {
	p := Permit{live: true, period: b.period}
	if b.Config.SlowOver > 0 && b.Mode != cb.Disabled {
		p.start = b.Now
	}
	return p
}

func (b *Breaker) reject(reason cb.Reason) (Permit, *Rejection) {
	if b.Mode == cb.MetricsOnly {
		b.Total.WouldReject++
		p := b.permit()
		p.shadow = true
		return p, nil
	}
	b.Total.Rejected++
	return Permit{}, &Rejection{reason, b.WaitLeft(), b.outage.failure}
}

// rampRejects admits a share of calls that rises evenly from 10% to all.
func (b *Breaker) rampRejects() bool {
	elapsed := b.Now.Sub(b.closedAt)
	b.closed.ramping = b.closed.ramping && elapsed < b.Config.RampUp
	return b.closed.ramping && b.Random >= 0.1+0.9*float64(elapsed)/float64(b.Config.RampUp)
}

// stalls notes that a call starts. It reports whether calls have kept starting,
// and none has finished, for Stall since the 8th.
func (b *Breaker) stalls() bool {
	c, over := &b.closed, b.Config.Stall
	if over == 0 {
		return false
	}
	if c.unfinished >= 8 && b.Now.Sub(c.lastStart) >= over {
		c.unfinished = 0
	}
	c.unfinished++
	c.lastStart = b.Now
	if c.unfinished == 8 {
		c.stalledSince = b.Now
	}
	return c.unfinished > 8 && b.Now.Sub(c.stalledSince) >= over
}

// Answered stops the call's timing, ends a stall and frees its probe's slot.
func (b *Breaker) Answered(p *Permit) {
	p.slow, p.start = b.slow(p), time.Time{}
	if p.live && b.heeds(p) {
		b.release(p)
	}
}

// Done reports a call's result.
func (b *Breaker) Done(p *Permit, r Result) {
	if !p.live {
		return
	}
	p.live = false
	slow := b.slow(p)
	if r.Cancelled && slow {
		r.Outcome = cb.Failure
	}
	switch r.Outcome {
	case cb.Success:
		b.Total.Successes++
	case cb.Failure:
		b.Total.Failures++
	case cb.Ignored:
		b.Total.Ignored++
	}
	if !b.heeds(p) {
		return
	}
	b.release(p)
	switch {
	case r.Outcome == cb.Ignored:
	case b.state == cb.Closed:
		b.judgeCall(r, slow)
	default:
		b.judgeProbe(r, slow)
	}
}

// heeds reports whether p's call matters to anything but Total.
func (b *Breaker) heeds(p *Permit) bool {
	return p.period == b.period && !p.shadow && b.Mode != cb.Disabled
}

func (b *Breaker) release(p *Permit) {
	b.closed.unfinished = 0
	delete(b.probing.leases, p.probe)
}

func (b *Breaker) slow(p *Permit) bool {
	over := b.Config.SlowOver
	return over > 0 && (p.slow || !p.start.IsZero() && b.Now.Sub(p.start) > over)
}

func (b *Breaker) askedToWait(r Result) bool {
	return r.Outcome == cb.Failure && r.RetryAfter > 0 && b.Config.HonorRetryAfter > 0
}

func (b *Breaker) judgeCall(r Result, slow bool) {
	c, rules, failed := &b.closed, b.Config, r.Outcome == cb.Failure
	c.window.Add(b.Now, failed, slow)
	switch {
	case !failed:
		c.streak, c.streakSince = 0, time.Time{}
	case rules.StreakOver > 0 && c.streakSince.IsZero():
		// A streak whose start was not timed, under earlier settings, starts over.
		c.streak, c.streakSince = 1, b.Now
	case rules.Streak > 0:
		c.streak++
	}

	w := b.window()
	calls := float64(w.Successes + w.Failures)
	switch {
	case b.askedToWait(r):
		b.verdict(cb.ReasonRetryAfter, r)
	case rules.Streak > 0 && c.streak >= rules.Streak && b.Now.Sub(c.streakSince) >= rules.StreakOver:
		b.verdict(cb.ReasonStreak, r)
	case calls < float64(rules.MinCalls):
	case float64(w.Failures)/calls >= rules.FailureRate:
		b.verdict(cb.ReasonFailureRate, r)
	case rules.SlowOver > 0 && float64(w.Slow)/calls >= rules.SlowRate:
		b.verdict(cb.ReasonSlowCalls, r)
	}
}

func (b *Breaker) judgeProbe(r Result, slow bool) {
	h, failed := &b.probing, r.Outcome == cb.Failure || slow
	switch {
	case b.askedToWait(r):
		b.verdict(cb.ReasonRetryAfter, r)
	case failed && h.failures == b.Config.ProbeFailures:
		b.verdict(cb.ReasonProbeFailed, r)
	case h.results+1 == b.Config.Probes:
		b.enter(cb.Closed, cb.ReasonRecovered)
		b.closed.ramping = b.Config.RampUp > 0
	case failed:
		h.results++
		h.failures++
	default:
		h.results++
	}
}
