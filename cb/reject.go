package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// shut returns the alarm for the time until which p rejects every call: the end
// of a wait, or of the oldest lease when every slot is taken. A closed period
// has none.
func (p *period) shut() *clock.Alarm {
	switch p.state {
	case Open:
		return &p.outage.alarm
	case HalfOpen:
		return &p.probing.alarm
	default:
		return nil
	}
}

// reject turns a call away, or in MetricsOnly pretends to. left is how long p
// stays shut, if the caller has read the clock to find out, and otherwise 0.
func (p *period) reject(left time.Duration) (permit Permit, err error) {
	var nth uint64
	if p.mode == MetricsOnly {
		permit, nth = p.permit(shadow), p.b.counter.Add(bucket.WouldReject)
	} else {
		err, nth = &p.outage.rejection, p.b.counter.Add(bucket.Rejected)
	}
	switch {
	case left > 0 && nth%clock.WatchEvery == 0 && p.b.hooks.clock.Timers():
		p.shut().Watch(left)
	case left == 0 && nth%clock.TrustFor == 0:
		p.afterRejection(nth)
	}
	return permit, err
}

// afterRejection follows a rejection that relied on a timer, which may be late.
// nth is its count on its stripe, or 0 if it has none yet.
func (p *period) afterRejection(nth uint64) {
	if nth == 0 {
		nth = p.b.counter.Add(bucket.Rejected)
	}
	switch {
	case nth%clock.TrustFor != 0:
	case p.state == Open:
		p.b.current()
	case p.state == HalfOpen:
		p.dropExpiredLeases()
	}
}
