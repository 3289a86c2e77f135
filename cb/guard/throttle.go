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

	// After a total outage the rule alone admits about one call a window, and
	// takes six windows to work its way back. So one call is let through after
	// scoutAfter refusals in a row that span 1/scoutsPerWindow of the window, and
	// the window is forgotten once mendedAfter calls have succeeded, and none
	// has failed, in 1/mendsPerWindow of it.
	scoutAfter      = 50
	scoutsPerWindow = 120
	mendedAfter     = 5
	mendsPerWindow  = 12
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

	// The present run of refusals, counted up to scoutAfter, and when it began.
	// Races only move a scout or the forgetting by a call or two.
	run, runBegan atom.Word
	// When an admitted call last failed, and how many had succeeded by then.
	failedAt, successesThen atom.Word
}

func newThrottleWindow(p *plan) *throttleWindow {
	w := &throttleWindow{counts: bucket.New(), clock: p.core.clock, span: p.ThrottleWindow}
	w.Slider = ring.NewSlider(w.counts, w.clock.Now(), w.span, throttleBuckets)
	return w
}

func (t *throttle) tune(p *plan) {
	w := t.window.Load()
	if w == nil {
		t.throttled = refusal(p.core.name, ErrThrottled, cb.Ignored)
	}
	if w == nil || w.span != p.ThrottleWindow {
		t.window.Store(newThrottleWindow(p))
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
	now := w.clock.Now()
	if w.Advance(now) == t.calm.Load() {
		return true
	}
	counts, v := w.Counts()
	chance := refusalChance(counts, p.ThrottleK)
	if chance == 0 {
		t.calm.Store(v)
		return true
	}
	if w.span == p.ThrottleWindow && w.mended(now) {
		// A loser finds the window already replaced.
		t.window.CompareAndSwap(w, newThrottleWindow(p))
		return true
	}
	if p.core.random() >= chance || w.scoutDue(now) {
		w.run.Store(0)
		return true
	}
	t.refused.count()
	w.add(bucket.Failure, now)
	return false
}

// scoutDue counts a refusal, or reports that the call is to be let through instead.
func (w *throttleWindow) scoutDue(now time.Duration) bool {
	if w.run.Load() >= scoutAfter {
		return now-time.Duration(w.runBegan.Load()) >= w.span/scoutsPerWindow
	}
	if w.run.Add(1) == 1 {
		w.runBegan.Store(uint64(now))
	}
	return false
}

func (w *throttleWindow) mended(now time.Duration) bool {
	return now-time.Duration(w.failedAt.Load()) >= w.span/mendsPerWindow && w.successes() >= w.successesThen.Load()+mendedAfter
}

func (w *throttleWindow) successes() uint64 { return w.counts.Counter().Totals().Successes }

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
		w.add(bucket.Success, w.clock.Now())
	} else if w.counts.AddSuccess()%clock.TrustFor == 0 {
		w.Advance(w.clock.Now())
	}
}

func (t *throttle) failed() {
	w := t.window.Load()
	now := w.clock.Now()
	w.failedAt.Store(uint64(now))
	w.successesThen.Store(w.successes())
	w.add(bucket.Failure, now)
	if t.calm.Load() != nil {
		t.calm.Store(nil)
	}
}

func (w *throttleWindow) add(k bucket.Kind, now time.Duration) {
	if v := w.Advance(now); w.counts.Add(k)%clock.WatchEvery == 0 && w.clock.Timers() {
		v.Watch(now)
	}
}
