package guard

import (
	"context"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

type timeoutCounters struct {
	expired, excused atom.Word
}

// startTimeout gives the attempt its own context, once, if it is to have one.
func (a *Attempt) startTimeout() {
	if p := a.plan; p.Timeout > 0 && !a.untimed && a.cancel == nil {
		a.ctx, a.cancel = context.WithTimeoutCause(a.caller, p.Timeout, p.timeout)
	}
}

func (a *Attempt) endTimeout() {
	if a.cancel != nil {
		a.cancel()
		a.cancel = nil
	}
}

// outOfTime reports whether the stack's timeout, not the caller's, has run out.
// A socket or a server given the same deadline can notice before the context does.
func (a *Attempt) outOfTime() bool {
	if a.cancel == nil {
		return false
	}
	if cause := context.Cause(a.ctx); cause != nil {
		return cause == a.plan.timeout //nolint:errorlint // an outer stack's timeout is the caller's
	}
	return timeLeft(a.ctx) <= 0 && timeLeft(a.caller) > 0
}

// judgeTime marks an error that running out of time explains, and reports whether
// it did. An answer that is marked as a success stays one, however late.
func (a *Attempt) judgeTime(err error) (error, bool) { //nolint:revive // the error is a value here, not a failure
	counters := &a.plan.core.timeouts
	expired := a.outOfTime()
	excused := !expired && a.hopeless && (timeLeft(a.caller) <= 0 || timedOut(err))
	switch {
	case !expired && !excused, cb.OutcomeOf(context.Background(), err, nil) == cb.Success:
		return err, false
	case excused:
		counters.excused.Add(1)
		return cb.Mark(err, cb.Ignored), true
	}
	a.expired = true
	counters.expired.Add(1)
	return cb.Mark(err, cb.Failure), true
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return clock.Forever
}

// sleep returns ctx's error if that ends first.
func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
