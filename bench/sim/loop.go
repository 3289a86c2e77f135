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
	// attempts counts the caller's own, and not the gate's.
	attempts int32
	awaits   awaited
	outcome  cb.Outcome
	timedOut bool
}

// awaited is what a call's event will be.
type awaited uint8

const (
	itsAnswer awaited = iota
	callersRetry
	gatesRetry
)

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
		c.request, c.attempts, c.awaits = next, 0, itsAnswer
		l.attempt(slot)
	}
}

func (l *loop[P]) playUntil(end time.Duration) {
	for len(l.agenda) > 0 && l.agenda[0].at <= end {
		e := l.agenda.pop()
		l.now = e.at
		if c := &l.calls[e.slot]; c.awaits != itsAnswer {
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

// attempt puts the call in a slot to its gate.
func (l *loop[P]) attempt(slot int32) {
	c := &l.calls[slot]
	a := l.world.foresee(l.now, &c.request).within(l.timeout)
	var admission Admission
	if gate := l.gates[c.instance]; c.awaits == gatesRetry {
		admission = gate.(retrier[P]).again(&c.permit)
	} else {
		c.attempts++
		admission = gate.Allow(&c.permit, int(c.shard))
	}
	if admission == Refuse {
		l.refuse(a)
		l.free = append(l.free, slot)
		return
	}
	l.world.send(l.now, &c.request)
	cut := a.within(l.candidate.timeout)
	// A call that only the candidate's timeout has failed is the candidate's doing.
	cut.trouble = cut.trouble || cut.timedOut && a.outcome == cb.Success
	l.admit(cut, admission == Probe)
	c.outcome, c.timedOut = cut.outcome, cut.timedOut
	l.await(slot, itsAnswer, cut.took)
}

func (l *loop[P]) await(slot int32, what awaited, after time.Duration) {
	l.calls[slot].awaits = what
	l.agenda.push(event{l.now + min(after, maxTime), slot})
}

func (l *loop[P]) finish(slot int32) {
	c := &l.calls[slot]
	gate := l.gates[c.instance]
	l.land()
	gate.Done(&c.permit, c.err())
	if c.outcome == cb.Failure {
		if r, ok := gate.(retrier[P]); ok {
			if pause, yes := r.retry(&c.permit); yes {
				l.await(slot, gatesRetry, pause)
				return
			}
		}
		if int(c.attempts) < l.attempts {
			longest := min(math.Ldexp(float64(l.backoff), int(c.attempts-1)), float64(maxTime))
			l.await(slot, callersRetry, time.Duration(longest*l.backoffRandom.Float64()))
			return
		}
	}
	l.free = append(l.free, slot)
}

func (c *call[P]) err() error {
	switch {
	case c.outcome == cb.Success:
		return nil
	case c.outcome == cb.Ignored:
		return context.Canceled
	case c.timedOut:
		return context.DeadlineExceeded
	}
	return ErrFailed
}
