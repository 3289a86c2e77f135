package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
	"github.com/quickbreak-go/quickbreak/internal/stripe"
	"github.com/quickbreak-go/quickbreak/ring"
)

// rampFloor is the share of calls admitted when a ramp-up begins.
const rampFloor = 0.1

// closed returns an empty closed period on t's terms, which begins now. What a
// call touches is allocated in one piece, which spares a cold breaker several
// trips to memory.
func (t *terms) closed(now time.Duration) *period {
	all := new(struct {
		period period
		runs   runs
		slider ring.Slider
		// At 256 bytes the piece is aligned, and runs has a cache line to itself.
		_ [16]byte
	})
	all.runs.closedAt = now
	t.runs = &all.runs
	t.emptyWindow(now, &all.slider)
	return t.fill(&all.period)
}

// emptyWindow starts a new window, in slider if it is one of time.
func (t *terms) emptyWindow(now time.Duration, slider *ring.Slider) {
	t.bucket = t.bucket.Next()
	t.slider, t.count = nil, nil
	switch {
	case t.mode == Disabled:
	case t.rules.window == byTime:
		t.slider = slider.Init(t.bucket, now, t.rules.TimeWindow, t.rules.Buckets)
	case t.rules.window == byCount:
		t.count = ring.CountOver(t.bucket, t.rules.CountWindow)
	}
}

func (p *period) admitClosed() (Permit, error) {
	if p.outage != nil {
		elapsed := p.b.now() - p.runs.closedAt
		if p.rules.RampUp == 0 || elapsed >= p.rules.RampUp {
			// Whoever wins, the ramp has ended or something else has happened.
			t := p.terms
			t.outage = nil
			p.amend(&t)
			return Permit{}, nil
		}
		if p.b.hooks.draw() >= rampFloor+(1-rampFloor)*float64(elapsed)/float64(p.rules.RampUp) {
			return p.reject(0)
		}
	}
	if p.rules.Stall > 0 && p.mode != Disabled {
		if now, stalled := p.runs.stall.start(p.b.hooks.clock, p.rules.Stall); stalled {
			p.decide(cause{reason: ReasonStall, window: p.window(now), now: now})
			if p.b.period.Load() != p {
				return Permit{}, nil
			}
		}
	}
	return p.permit(noTicket), nil
}

// record counts a success or a failure in a closed period, and judges the rules.
func (p *period) record(r *result) {
	switch {
	case p.slider != nil:
		now := r.time(p.b)
		view := p.slider.Advance(now)
		if r.kind == bucket.Failure && p.rules.Streak > 0 {
			// The streak's CAS, below, keeps this plain write ahead of the verdict.
			r.nth = p.bucket.AddPinned(stripe.Pinned{Stripe: uint(stripe.Pin())}, bucket.Failure)
			stripe.Unpin()
		}
		if r.nth == 0 {
			r.nth = p.bucket.Add(r.kind)
		}
		if r.nth%clock.WatchEvery == 0 && p.b.hooks.clock.Timers() {
			view.Watch(now)
		}
	case p.count != nil:
		r.nth = p.count.Add(r.kind)
	default:
		p.bucket.Add(r.kind)
	}
	if !r.kind.Failed() {
		p.runs.streak.end()
	} else if p.rules.Streak > 0 {
		r.streak, r.streakAge = p.runs.streak.extend(p.rules.StreakOver > 0, func() time.Duration { return r.time(p.b) })
	}
	p.judge(r)
}

// afterSuccess follows a success that was granted view, and has found that there
// may be more to do. nth is its count on its stripe, or 0 if it has none yet.
func (p *period) afterSuccess(view *ring.View, nth uint64) {
	if nth == 0 {
		nth = p.bucket.Add(bucket.Success)
	}
	p.runs.streak.end()
	if nth%clock.TrustFor != 0 && p.grant.view.Load() == view {
		return
	}
	r := result{kind: bucket.Success}
	moved := p.slider != nil && p.slider.Advance(r.time(p.b)) != view
	if moved || p.grant.view.Load() != view {
		p.judge(&r)
	}
}
