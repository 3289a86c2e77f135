package clock

import (
	"time"

	"github.com/quickbreak-go/quickbreak/internal/atom"
)

const (
	// WatchEvery is how many clock reads go to one call of Alarm.Watch.
	WatchEvery = 32
	// TrustFor is how many counts on a stripe may rely on an armed alarm before
	// one reads the clock anyway. A timer can be very late under load, and one
	// set in a synctest bubble that has ended never fires.
	TrustFor = 256

	// A timer is never stopped, since stopping one from outside its synctest
	// bubble is fatal. Instead none is set for longer than this.
	longestTimer = time.Second
	// Closer to the deadline than this, a timer would rarely be on time.
	shortestTimer = 500 * time.Microsecond
	// A timer rings ahead of the deadline by an eighth of the time left, up to this.
	longestLead = 2 * time.Millisecond
)

// Alarm answers "is the deadline still far off?" with one load.
//
// Callers of an unarmed alarm read the clock and report to Watch. After enough
// reports one of them sets a timer a little ahead of the deadline; until it
// rings the alarm is armed. Quiet callers never get that far and cost no timer.
// The zero Alarm is unarmed.
type Alarm struct {
	// state counts reports up to arming. From there only the caller that got it
	// there and its timer move it: the caller to armed and the timer back to
	// zero, or, if the timer is first, the timer to rungEarly and the caller
	// back to zero.
	state atom.Word
}

const (
	arming = 4 + iota
	armed
	rungEarly
)

// Armed reports that the deadline has not come, unless a timer is late.
func (a *Alarm) Armed() bool { return a.state.Load() == armed }

// ArmForever arms a new alarm whose deadline never comes.
func (a *Alarm) ArmForever() { a.state.Store(armed) }

// Watch reports that the caller has read the system's clock WatchEvery times,
// and last found the deadline left away.
func (a *Alarm) Watch(left time.Duration) {
	if left < shortestTimer {
		return
	}
	// A report that loses its race is dropped; the winner's stands for it.
	seen := a.state.Load()
	if seen >= arming || !a.state.CompareAndSwap(seen, seen+1) || seen+1 < arming {
		return
	}
	setTimer(min(left-min(left/8, longestLead), longestTimer), a.ring)
	if !a.state.CompareAndSwap(arming, armed) {
		a.state.Store(0)
	}
}

func (a *Alarm) ring() {
	if !a.state.CompareAndSwap(arming, rungEarly) {
		a.state.Store(0)
	}
}
