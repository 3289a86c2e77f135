package cb

import (
	"math/bits"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/ring"
)

// judge trips p's stay if r, which has been recorded, leaves a rule met.
func (p *period) judge(r *result) {
	for {
		if reason, window := p.verdict(r); reason != "" {
			p.decide(r.cause(p, reason, window))
		}
		// New settings may have come in since p was loaded, and their verdicts
		// may have missed this outcome.
		current := p.inForce()
		if current == p || current == nil {
			return
		}
		if current.bucket != p.bucket {
			// Its number in the old window means nothing in the new.
			r.nth = 0
		}
		p = current
	}
}

func (p *period) verdict(r *result) (Reason, Counts) {
	windowed := p.slider != nil || p.count != nil
	if reason := p.rules.metBy(r); reason != "" {
		if windowed {
			// Should an arbiter decline, no verdict on the window has seen r.
			p.grant.set(nil, 0)
		}
		return reason, p.window(r.time(p.b))
	}
	if !windowed || p.granted(r) {
		return "", Counts{}
	}
	if r.err != nil && r.kind.Failed() {
		p.runs.lastFailure.offer(r.err)
	}
	if p.count != nil {
		return p.judgeCountWindow(r)
	}
	return p.judgeTimeWindow()
}

// granted reports whether r can do without a verdict.
func (p *period) granted(r *result) bool {
	view := ring.Still()
	if p.slider != nil {
		view = p.slider.View()
	}
	switch {
	case p.grant.view.Load() != view || r.kind.Slow():
		return false
	case r.kind == bucket.Success:
		return true
	case p.count != nil:
		return r.nth <= p.grant.allowance.Load()
	}
	// A stripe's very first failure asks, as the mask may not allow for its stripe.
	return (r.nth-1)&p.grant.allowance.Load() != 0
}

func (p *period) judgeTimeWindow() (Reason, Counts) {
	for {
		window, view := p.slider.Counts()
		reason := p.rules.met(window, window.Calls())
		granted, mask := view, p.mask(window)
		if reason != "" || window.Calls() < uint64(p.rules.MinCalls) {
			granted = nil
		}
		if p.grant.set(granted, mask) {
			continue
		}
		if reason == "" {
			return "", Counts{}
		}
		// A sum over stripes can include a failure and miss the successes that
		// came before it. A second sum has them all.
		again, sameView := p.slider.Counts()
		if reason = p.rules.met(window, again.Calls()); reason != "" && sameView == view {
			return reason, again
		}
	}
}

// mask spreads the failures that cannot yet trip a time window over its stripes.
func (p *period) mask(window Counts) uint64 {
	stripes := p.b.counter.Stripes()
	if stripes == 1 {
		return 0
	}
	// The shave keeps rounding on the safe side. A rate of 1 makes this infinite.
	rate := p.rules.FailureRate
	spare := rate*float64(window.Successes)/(1-rate+1e-15)*(1-1e-9) - float64(window.Failures) - 1
	each := uint64(min(max(spare/float64(stripes), 0), 1<<30))
	return 1<<(bits.Len64(each+1)-1) - 1
}

func (p *period) judgeCountWindow(r *result) (Reason, Counts) {
	for {
		window := p.count.Counts()
		reason := p.rules.met(window, window.Calls())
		if reason != "" || window.Calls() < uint64(p.rules.MinCalls) {
			if p.grant.set(nil, 0) && reason == "" {
				continue
			}
			return reason, window
		}
		// What this grant says stays true, so there is no need to read again.
		var lastSafe uint64
		if r.kind.Failed() && p.b.counter.Stripes() > 1 {
			lastSafe = r.nth + uint64(max(p.rules.FailureRate*float64(window.Calls())-float64(window.Failures)-1, 0))
		}
		p.grant.set(ring.Still(), lastSafe)
		return "", Counts{}
	}
}

// metBy returns the rule that an outcome meets whatever the window holds.
func (r *rules) metBy(outcome *result) Reason {
	switch {
	case outcome.retryAfter > 0 && r.HonorRetryAfter > 0:
		return ReasonRetryAfter
	case r.Streak > 0 && outcome.streak >= uint64(r.Streak) && outcome.streakAge >= r.StreakOver:
		return ReasonStreak
	}
	return ""
}

// met returns the rule that the window's failures or slow calls meet, as a
// share of the given number of calls.
func (r *rules) met(window Counts, calls uint64) Reason {
	switch {
	case calls < uint64(r.MinCalls):
		return ""
	case float64(window.Failures)/float64(calls) >= r.FailureRate:
		return ReasonFailureRate
	case r.SlowOver > 0 && float64(window.Slow)/float64(calls) >= r.SlowRate:
		return ReasonSlowCalls
	}
	return ""
}
