package guard

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
)

// Answered says that the dependency has begun to answer, though the outcome may
// be long in coming; see [cb.Permit.Answered]. The adaptive limit takes the
// latency up to here. The attempt keeps its slots and its timeout.
func (a *Attempt) Answered() {
	if !atomic.CompareAndSwapUint32(&a.state, running, answering) {
		return
	}
	defer atomic.StoreUint32(&a.state, running)
	a.permit.Answered()
	if a.slots.adaptive != nil {
		a.mark, a.answered = a.latency(), true
	}
}

func (a *Attempt) latency() time.Duration {
	if a.answered {
		return a.mark
	}
	return a.plan.core.clock.Now() - a.mark
}

// Finish reports the attempt's error, nil for a success, and gives back all that
// it holds. [cb.Mark] sets the outcome. Only the first report counts, and it
// returns the outcome; any other returns Ignored.
func (a *Attempt) Finish(err error) cb.Outcome {
	if a.cancel != nil {
		defer a.cancel()
	}
	return a.Settle(err)
}

// Settle is Finish but leaves the attempt's context alive, until its timeout or
// a later Finish, for a result that may yet be read.
func (a *Attempt) Settle(err error) cb.Outcome {
	for !atomic.CompareAndSwapUint32(&a.state, running, over) {
		if atomic.LoadUint32(&a.state) == over {
			return cb.Ignored
		}
		runtime.Gosched()
	}
	if err == nil {
		a.succeed()
		return cb.Success
	}
	defer a.unwind()
	a.settle(err)
	return a.outcome
}

// unwind frees what is still held if Classify has panicked, and fails the permit.
func (a *Attempt) unwind() {
	a.slots.release()
	a.stopRetrying()
	a.permit.Record(cb.Failure)
}

// succeed is settle for no error.
func (a *Attempt) succeed() {
	a.countSuccess()
	a.permit.Done(nil)
}

func (a *Attempt) countSuccess() {
	p := a.plan
	a.outcome = cb.Success
	if l := a.slots.adaptive; l != nil && !a.untimed {
		l.observe(a.latency(), false)
	}
	a.slots.release()
	if p.ThrottleK > 0 {
		p.throttle.accepted()
	}
	if p.Attempts > 1 {
		a.reward()
		a.stopRetrying()
	}
	p.core.attempts.Add(bucket.LateSuccess)
}

// settle tells every layer of an error.
func (a *Attempt) settle(err error) {
	switch a.judge(err) {
	case cb.Success:
		a.countSuccess()
	case cb.Failure:
		a.countFailure(err)
	default:
		a.outcome = cb.Ignored
		a.plan.core.attempts.Add(bucket.Ignored)
	}
	a.slots.release()
	a.stopRetrying()
}

func (a *Attempt) judge(err error) cb.Outcome {
	p := a.plan
	err, judged := a.judgeTime(err)
	if !judged && p.classify != nil {
		// A cancellation stays unmarked, as a breaker may find it slow.
		if outcome := cb.OutcomeOf(a.caller, err, p.classify); outcome != cb.Ignored || a.caller.Err() == nil {
			err = cb.Mark(err, outcome)
		}
	}
	if a.breaker == nil {
		return cb.OutcomeOf(a.caller, err, nil)
	}
	return a.permit.Finish(a.caller, err)
}

func (a *Attempt) countFailure(err error) {
	p := a.plan
	a.outcome, a.failure = cb.Failure, err
	// Other failures say nothing about load, and their latency would mislead.
	if p.AdaptiveMin > 0 && !a.untimed && (a.expired || timedOut(err) || overloaded(err)) {
		p.adaptive.observe(0, true)
	}
	if p.ThrottleK > 0 {
		p.throttle.failed()
	}
	p.core.attempts.Add(bucket.LateFailure)
}
