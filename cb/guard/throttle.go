package guard

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
	"github.com/quickbreak-go/quickbreak/ring"
)

const (
	throttleBuckets = 40
	// Without a minimum, one failure on a quiet stack would refuse half the next calls.
	throttleMinRequests = 20
)

// throttle is the client-side rule of Google's SRE book. In its window a success
// is an accept, and a failure is any other request.
type throttle struct {
	window atom.Pointer[throttleWindow]
	// calm is a position of the window at which nothing was to be refused. Only a
	// failure or a rotation can change that, so until then a call need not sum
	// the window. A failure that races the summing is seen at the next of either.
	calm      atom.Pointer[ring.View]
	throttled *RefusedError
	refused   refusals
}

type throttleWindow struct {
	*ring.Slider
	counts bucket.Bucket
	clock  *clock.Clock
	span   time.Duration
}

func (t *throttle) tune(p *plan) {
	w := t.window.Load()
	if w == nil {
		t.throttled = refusal(p.core.name, ErrThrottled, cb.Ignored)
	}
	if w == nil || w.span != p.ThrottleWindow {
		w = &throttleWindow{counts: bucket.New(), clock: p.core.clock, span: p.ThrottleWindow}
		w.Slider = ring.NewSlider(w.counts, w.clock.Now(), w.span, throttleBuckets)
		t.window.Store(w)
	}
	t.calm.Store(nil)
}

func (t *throttle) admit(p *plan) bool {
	if v := t.window.Load().View(); v == t.calm.Load() && v.Fresh() {
		return true
	}
	return t.decide(p)
}

func (t *throttle) decide(p *plan) bool {
	w := t.window.Load()
	if w.Advance(w.clock.Now()) == t.calm.Load() {
		return true
	}
	counts, v := w.Counts()
	chance := refusalChance(counts, p.ThrottleK)
	if chance == 0 {
		t.calm.Store(v)
		return true
	}
	if p.core.random() >= chance {
		return true
	}
	t.refused.count()
	t.notAccepted()
	return false
}

func refusalChance(c bucket.Counts, k float64) float64 {
	if c.Calls() < throttleMinRequests {
		return 0
	}
	requests := float64(c.Calls())
	return max(0, requests-k*float64(c.Successes)) / (requests + 1)
}

func (t *throttle) accepted() {
	w := t.window.Load()
	if !w.View().Fresh() {
		w.add(bucket.Success)
	} else if w.counts.AddSuccess()%clock.TrustFor == 0 {
		w.Advance(w.clock.Now())
	}
}

func (t *throttle) notAccepted() {
	t.window.Load().add(bucket.Failure)
	if t.calm.Load() != nil {
		t.calm.Store(nil)
	}
}

func (w *throttleWindow) add(k bucket.Kind) {
	now := w.clock.Now()
	if v := w.Advance(now); w.counts.Add(k)%clock.WatchEvery == 0 && w.clock.Timers() {
		v.Watch(now)
	}
}
