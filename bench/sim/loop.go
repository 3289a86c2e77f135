package sim

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// MaxInFlight is how many requests a run can hold at once.
const MaxInFlight = 5_000_000

// checkEvery is how many requests go by between looks at the context.
const checkEvery = 1 << 16

// A loop plays a run's events in order of time.
type loop[P any] struct {
	*run
	gates  []Gate[P]
	agenda agenda
	// calls has a slot for each request under way, and free lists the vacant ones.
	calls []call[P]
	free  []int32
}

type call[P any] struct {
	permit P
	request
	gate     int32
	attempts int32
	outcome  cb.Outcome
	// pausing means that the slot's event is the next attempt, and not an answer.
	pausing bool
}

func (l *loop[P]) play(ctx context.Context) error {
	var next request
	for {
		at, more := l.world.arrive(&next)
		if !more {
			l.playUntil(math.MaxInt64)
			return ctx.Err()
		}
		l.playUntil(at)
		l.now = at
		if l.Requests++; l.Requests%checkEvery == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			l.report(float64(at) / float64(max(l.length, 1)))
		}
		if len(l.agenda) == MaxInFlight {
			return fmt.Errorf("more than %d calls are in flight after %v; lower the rate or the latency", MaxInFlight, at)
		}
		slot := l.vacancy()
		c := &l.calls[slot]
		c.request, c.gate, c.attempts = next, next.instance, 0
		if l.candidate.PerShard {
			c.gate = next.instance*int32(l.shards) + next.shard
		}
		l.attempt(slot)
	}
}

func (l *loop[P]) playUntil(end time.Duration) {
	for len(l.agenda) > 0 && l.agenda[0].at <= end {
		e := l.agenda.pop()
		l.now = e.at
		if c := &l.calls[e.slot]; c.pausing {
			l.world.repeat(l.now, &c.request)
			l.attempt(e.slot)
		} else {
			l.finish(e.slot)
		}
	}
}

func (l *loop[P]) vacancy() int32 {
	if n := len(l.free) - 1; n >= 0 {
		slot := l.free[n]
		l.free = l.free[:n]
		return slot
	}
	l.calls = append(l.calls, call[P]{})
	return int32(len(l.calls) - 1)
}

func (l *loop[P]) attempt(slot int32) {
	c := &l.calls[slot]
	a := l.world.foresee(l.now, &c.request).within(l.timeout)
	if !l.gates[c.gate].Allow(&c.permit) {
		l.refuse(a)
		l.free = append(l.free, slot)
		return
	}
	l.world.send(l.now, &c.request)
	cut := a.within(l.candidate.Timeout)
	// A call that only the candidate's timeout has failed is the candidate's doing.
	cut.trouble = cut.trouble || cut.outcome == cb.Failure && a.outcome == cb.Success
	l.admit(cut, l.envs[c.gate].state)
	c.attempts++
	c.outcome, c.pausing = cut.outcome, false
	l.agenda.push(event{l.now + cut.took, slot})
}

// within returns the answer that a caller with a timeout gets. 0 is no timeout.
func (a answer) within(timeout time.Duration) answer {
	if timeout > 0 && a.took > timeout {
		a.took, a.outcome = timeout, cb.Failure
	}
	return a
}

func (l *loop[P]) finish(slot int32) {
	c := &l.calls[slot]
	l.land()
	l.gates[c.gate].Done(&c.permit, c.outcome)
	if c.outcome != cb.Failure || int(c.attempts) >= l.attempts {
		l.free = append(l.free, slot)
		return
	}
	longest := min(math.Ldexp(float64(l.backoff), int(c.attempts-1)), float64(maxTime))
	c.pausing = true
	l.agenda.push(event{l.now + time.Duration(longest*l.backoffRandom.Float64()), slot})
}
