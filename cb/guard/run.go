package guard

import (
	"context"
	"errors"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Try makes attempt number n at a call, counting from 1. It can give its error
// an outcome with [cb.Mark], and can return a result along with an error.
type Try[T any] func(ctx context.Context, n int) (T, error)

// Run is [Call] for adapters. It returns the result and the error of the last
// attempt made, unchanged but for a top-level Mark. Every other result goes to
// discard, which may be nil, just before the next attempt.
//
// If no attempt was made the error is a refusal or ctx's. If ctx ends between
// attempts the error is ctx's, and the last result is discarded too.
//
// try runs on the caller's goroutine, so a [Pool] is only a bulkhead to Run. A
// healthy call allocates only for a [Timeout].
func Run[T any](ctx context.Context, s *Stack, try Try[T], discard func(T)) (T, error) {
	var a Attempt
	a.prepare(ctx, s)
	result, err := run(&a, try, discard)
	a.close()
	return result, err
}

// Open is [Run] for a result that outlives try, such as a response body, a
// stream or rows. The caller must finish the Attempt when done with the result,
// whatever the error.
//
// After a nil error the Attempt holds its permit, its context and its slots, and
// Finish reports its outcome. After any other the outcome has been counted, and
// the Attempt holds only the context, so that a failure's body can be read.
func Open[T any](ctx context.Context, s *Stack, try Try[T], discard func(T)) (result T, a Attempt, err error) {
	a.prepare(ctx, s)
	result, err = run(&a, try, discard)
	return result, a, err
}

// errAborted is the failure of an attempt that panicked or ended its goroutine.
var errAborted = cb.Mark(errors.New("guard: the call panicked"), cb.Failure)

// run makes attempts until one is the last, and leaves that one running if it
// returned nil and otherwise over but for its context.
func run[T any](a *Attempt, try Try[T], discard func(T)) (result T, err error) {
	if err = a.begin(); err != nil {
		return result, err
	}
	returned := false
	defer func() {
		if !returned {
			a.abort()
		}
	}()
	if result, err = try(a.ctx, a.tried); err != nil {
		result, err = retry(a, try, discard, result, err)
	}
	returned = true
	return result, err
}

// retry follows an attempt that returned an error. It keeps that attempt's result
// and context until the next is admitted, since if it is refused they are the
// call's answer.
func retry[T any](a *Attempt, try Try[T], discard func(T), result T, err error) (T, error) {
	for err != nil {
		a.settle(err)
		a.state = over
		wait, ok := a.Retry()
		if !ok {
			break
		}
		ctx, cancel, dispose := a.ctx, a.cancel, discard
		if a.abandoned {
			dispose = nil
		}
		a.cancel = nil
		_ = sleep(a.caller, wait) // Again notices a context that has ended.
		if a.Again() != nil && a.caller.Err() == nil {
			a.ctx, a.cancel = ctx, cancel
			break
		}
		drop(result, dispose, cancel)
		if a.state != running {
			var none T
			a.expired = false
			return none, a.caller.Err()
		}
		result, err = try(a.ctx, a.tried)
	}
	return result, cb.Unmark(err)
}

func drop[T any](result T, discard func(T), cancel context.CancelFunc) {
	if cancel != nil {
		defer cancel()
	}
	if discard != nil {
		discard(result)
	}
}

// close finishes what run has left, for a caller that has kept a to itself.
func (a *Attempt) close() {
	if a.state == running {
		a.succeed()
	}
	a.endTimeout()
}

func (a *Attempt) abort() {
	defer a.endTimeout()
	defer a.unwind()
	if a.state == running {
		a.settle(errAborted)
	}
}
