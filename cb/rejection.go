package cb

import (
	"fmt"
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// ErrOpen matches every rejection, through errors.Is.
var ErrOpen error = errOpen{}

// errOpen is a type of its own so that comparing another error with it is quick.
type errOpen struct{}

func (errOpen) Error() string { return "cb: breaker is open" }

// OpenError is a rejection: the call was not made.
type OpenError struct {
	name   string
	reason Reason
	last   error
	clock  *clock.Clock
	until  time.Duration
}

// unknown is the end of a wait that has none.
const unknown time.Duration = math.MinInt64

func (e *OpenError) Error() string {
	switch e.reason {
	case ReasonProbing:
		return fmt.Sprintf("cb: breaker %q is half-open and has all the probes it needs", e.name)
	case ReasonRampUp:
		return fmt.Sprintf("cb: breaker %q is ramping up", e.name)
	default:
		return fmt.Sprintf("cb: breaker %q is open (%s)", e.name, e.reason)
	}
}

// Is reports whether target is ErrOpen.
func (e *OpenError) Is(target error) bool { return target == ErrOpen }

// Name returns the name of the breaker.
func (e *OpenError) Name() string { return e.name }

// Reason returns why the breaker opened, or ReasonProbing or ReasonRampUp.
func (e *OpenError) Reason() Reason { return e.reason }

// RetryAfter returns how much of the wait is left now, or 0 if that is unknown.
func (e *OpenError) RetryAfter() time.Duration {
	if e.until == unknown {
		return 0
	}
	return e.until - min(e.clock.Now(), e.until)
}

// LastFailure returns the error that tripped the breaker. If no error did, it
// returns a recent failure's or nil. That error belongs to another caller's
// request, so a rejection neither prints it nor unwraps to it.
func (e *OpenError) LastFailure() error { return e.last }
