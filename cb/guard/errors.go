package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Each layer's refusal matches one of these, through errors.Is. A breaker's
// matches [cb.ErrOpen].
var (
	ErrBulkheadFull  = errors.New("bulkhead is full")
	ErrRateLimited   = errors.New("rate limit is reached")
	ErrThrottled     = errors.New("throttled while the dependency is failing")
	ErrAdaptiveLimit = errors.New("adaptive limit is reached")
	ErrTenantLimit   = errors.New("tenant's limit is reached")
)

// ErrTimeout matches the error of a call that outlasted [Timeout]. So does
// context.DeadlineExceeded.
var ErrTimeout = errors.New("guard: timed out")

// ErrPooled is what Do, Call and CallOr return on a stack with a [Pool]. Their
// functions may use the caller's variables, so they cannot be left running.
var ErrPooled = errors.New("guard: the stack has a Pool, whose calls may outlive their caller: use Submit or SubmitOr")

// Refused reports whether err is a refusal by a breaker or any other layer. A
// stack returns one of its own only for a call that it never tried.
func Refused(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	return refused || errors.Is(err, cb.ErrOpen)
}

// RefusedError is a refusal by a layer other than the breaker.
type RefusedError struct {
	name string
	// cause is the layer's error, marked with what it means to a breaker, so that
	// a breaker further out judges it as the stack's own does.
	cause error
	wait  time.Duration
}

func refusal(name string, layer error, outcome cb.Outcome) *RefusedError {
	return &RefusedError{name: name, cause: cb.Mark(layer, outcome)}
}

func (e *RefusedError) Error() string { return fmt.Sprintf("guard: %q: %v", e.name, e.cause) }

// Unwrap leads to the layer's error, such as [ErrBulkheadFull].
func (e *RefusedError) Unwrap() error { return e.cause }

// Name returns the name of the stack.
func (e *RefusedError) Name() string { return e.name }

// RetryAfter returns the time between a rate limit's turns, and 0 for any other layer.
func (e *RefusedError) RetryAfter() time.Duration { return e.wait }

// timeoutError is the cause of a timed-out attempt's context, and with err set,
// the error of a function that did not return that cause itself.
type timeoutError struct {
	name  string
	limit time.Duration
	err   error
}

func (e *timeoutError) Error() string {
	text := fmt.Sprintf("guard: %q: timed out after %v", e.name, e.limit)
	if e.err != nil {
		return text + ": " + e.err.Error()
	}
	return text
}

func (e *timeoutError) Is(target error) bool {
	return target == ErrTimeout || target == context.DeadlineExceeded
}

func (e *timeoutError) Unwrap() error { return e.err }

// Timeout and Temporary make it a net.Error, as context.DeadlineExceeded is.
func (e *timeoutError) Timeout() bool   { return true }
func (e *timeoutError) Temporary() bool { return true }

// around makes err match ErrTimeout.
func (e *timeoutError) around(err error) error {
	switch {
	case errors.Is(err, ErrTimeout):
		return err
	case err == context.DeadlineExceeded: //nolint:errorlint // a wrapped one has more to say
		return e
	}
	return &timeoutError{e.name, e.limit, err}
}

// Overload is an error by which a dependency can say that it was too busy, as
// with HTTP's 429 and 503. So does one that has a [cb.RetryAfter].
type Overload interface {
	error
	Overloaded() bool
}

func overloaded(err error) bool {
	o, ok := errors.AsType[Overload](err)
	return ok && o.Overloaded() || cb.RetryAfter(err) > 0
}

func timedOut(err error) bool {
	type timeout interface {
		error
		Timeout() bool
	}
	t, ok := errors.AsType[timeout](err)
	return ok && t.Timeout() || errors.Is(err, context.DeadlineExceeded)
}

var errNoRetry = errors.New("guard: Again without a retry granted by Retry")
