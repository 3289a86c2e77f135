package guard

import (
	"context"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
)

// Attempt is leave from every layer to make one try at a call. It holds the
// breaker's permit, the timeout's context and the slots until it is finished.
//
// It may be moved, as into a response body, but two copies would each finish.
// Once it is in place, Answered, Settle and Finish may be called from any
// goroutines. They do nothing on the zero Attempt, or on one that came with a refusal.
type Attempt struct {
	plan    *plan
	breaker *cb.Breaker
	permit  cb.Permit
	slots   slots
	// ctx is the caller's context, or while cancel is set, the timeout's.
	caller, ctx context.Context
	cancel      context.CancelFunc
	// failure is the error of an attempt that has failed, until Retry takes it.
	failure error
	// mark is when the call began, or once answered how long that took.
	mark time.Duration
	// tried counts the attempts admitted, and cost is the tokens paid for this one.
	tried, cost int

	// state is plain, so that an Attempt can be moved and a call that keeps it to
	// itself needs no atomic step. The exported methods claim it by CAS.
	state   uint32
	outcome cb.Outcome

	manner
	probe, retrying, answered bool
	// abandoned means that a pool's goroutine has the slots and the result.
	abandoned bool
	// hopeless means that the caller left less than MinBudget, and expired that
	// the attempt failed by Timeout.
	hopeless, expired bool
}

const (
	// An attempt that is over holds nothing, except perhaps its context.
	over = iota
	running
	// An answering attempt is inside Answered, and will soon be running again.
	answering
)

// slots are the places that an attempt holds under the caps on concurrency.
type slots struct {
	bulkhead *bulkhead
	adaptive *adaptive
}

func (s *slots) release() {
	if s.adaptive != nil {
		s.adaptive.remove(oneInFlight)
		s.adaptive = nil
	}
	if s.bulkhead != nil {
		s.bulkhead.release()
		s.bulkhead = nil
	}
}

// Acquire asks every layer for leave to make one attempt, which the caller must
// then finish. It returns a refusal, or ctx's error if that has ended. It blocks
// only in a [Queue] or for [RateWait], and allocates only then or for a [Timeout].
func (s *Stack) Acquire(ctx context.Context) (a Attempt, err error) {
	a.prepare(ctx, s)
	err = a.begin()
	return a, err
}

func (a *Attempt) prepare(ctx context.Context, s *Stack) {
	a.plan = s.core.plan.Load()
	a.breaker, a.manner, a.caller = s.breakerIn(a.plan), s.manner, ctx
}

// Context returns the context to make the attempt with.
func (a *Attempt) Context() context.Context { return a.ctx }

// Number returns 1 for a first attempt, 2 for the first retry and so on, or 0 if
// the call has never been tried.
func (a *Attempt) Number() int { return a.tried }

// Breaker returns the breaker that the attempt goes through, or nil.
func (a *Attempt) Breaker() *cb.Breaker { return a.breaker }

// Probe reports whether the attempt was admitted as a half-open breaker's probe.
func (a *Attempt) Probe() bool { return a.probe }

// begin takes an attempt through the layers, outermost first.
func (a *Attempt) begin() error {
	p := a.plan
	a.ctx = a.caller
	err := a.caller.Err()
	if err != nil {
		a.cancelRetry()
		return err
	}
	if a.breaker != nil {
		if a.permit, err = a.breaker.Allow(); err != nil {
			return a.refuse(err)
		}
		a.probe = a.permit.Probe()
	}
	// Probes are few, and a throttle that has seen the outage would starve them.
	if p.ThrottleK > 0 && !a.probe && !p.throttle.admit(p) {
		return a.refuse(p.throttle.throttled)
	}
	if p.RateLimit > 0 {
		if err = p.rate.admit(a.caller, p.RateWait); err != nil {
			return a.refuse(err)
		}
	}
	a.hopeless = p.MinBudget > 0 && timeLeft(a.caller) < p.MinBudget
	if p.Bulkhead > 0 {
		if !p.bulkhead.enter() {
			if err = a.queue(); err != nil {
				return a.refuse(err)
			}
		}
		a.slots.bulkhead = p.bulkhead
	}
	if p.AdaptiveMin > 0 {
		if !p.adaptive.enter() {
			p.adaptive.refused.count()
			return a.refuse(p.adaptive.reached)
		}
		a.slots.adaptive, a.mark, a.answered = p.adaptive, p.core.clock.Now(), false
	}
	if p.Timeout > 0 {
		a.startTimeout()
	}
	if a.tried++; a.tried == 1 && p.Attempts > 1 {
		p.retry.budget.earn()
	}
	a.state, a.expired, a.abandoned = running, false, false
	return nil
}

// queue waits for a bulkhead's slot, on the timeout's time.
func (a *Attempt) queue() error {
	p := a.plan
	if p.Queue > 0 {
		a.startTimeout()
		if p.bulkhead.await(a.ctx, p.Queue, p.QueueWait) {
			return nil
		}
		if err := a.caller.Err(); err != nil {
			err, _ = a.judgeTime(err)
			return err
		}
	}
	p.bulkhead.refused.count()
	return p.bulkhead.full
}

// refuse gives back what the outer layers granted, and tells the breaker why.
func (a *Attempt) refuse(err error) error {
	a.slots.release()
	a.endTimeout()
	a.cancelRetry()
	a.plan.core.attempts.Add(bucket.Rejected)
	a.permit.Done(err)
	return cb.Unmark(err)
}
