package flight

import (
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/internal/stripe"
)

// grace is the longest that a call stays among the recent.
const grace = 50 * time.Millisecond

// Recent puts off watching calls, since most end too soon to be worth a timer.
//
// Each stripe holds its latest call. Whoever swaps a call out starts its watch:
// either the next call on that stripe, or a sweep, one of which is always due
// while any stripe is in use.
type Recent struct {
	stripes  []latest
	sweepDue atomic.Bool
	sweep    func()
}

type latest struct {
	call atomic.Pointer[Call]
	_    [120]byte
}

// NewRecent returns an empty Recent. It needs no closing.
func NewRecent() *Recent {
	r := &Recent{stripes: make([]latest, stripe.Count)}
	r.sweep = func() {
		r.sweepDue.Store(false)
		for i := range r.stripes {
			r.stripes[i].replace(nil)
		}
	}
	return r
}

// Watch is [Call.Watch], but may start a moment later. It never blocks.
func (r *Recent) Watch(c *Call) {
	if c.Attempt.Probe() {
		c.Watch()
		return
	}
	i := stripe.Pin()
	stripe.Unpin()
	r.stripes[i%len(r.stripes)].replace(c)
	if !r.sweepDue.Load() && r.sweepDue.CompareAndSwap(false, true) {
		time.AfterFunc(grace, r.sweep)
	}
}

func (l *latest) replace(c *Call) {
	if previous := l.call.Swap(c); previous != nil {
		previous.Watch()
	}
}
