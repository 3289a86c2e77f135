// Package report turns an adapter's judgement of an error into what it tells a
// permit or a stack, with no allocation. The adapter keeps the real error for its caller.
package report

import (
	"context"
	"errors"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

var (
	// Nothing reports a call that says nothing of the dependency.
	Nothing = cb.Mark(errors.New("the call has no outcome"), cb.Ignored)
	// Panic reports a call that never returned.
	Panic = cb.Mark(errors.New("the call panicked"), cb.Failure)
)

// Of returns the report of a call that was made with ctx and returned err.
//
// A failure is err itself, unmarked, so that the breaker's own Classify may still
// forgive it. So is a cancellation, which the breaker may find slow.
func Of(ctx context.Context, err error, classify func(error) cb.Outcome) error {
	switch outcome := cb.OutcomeOf(ctx, err, classify); {
	case outcome == cb.Success:
		return nil
	case outcome == cb.Ignored && !errors.Is(ctx.Err(), context.Canceled):
		return Nothing
	}
	return err
}

// PastDeadline asks the clock, since a socket or a client's own timer may end a
// call before its context has noticed the same deadline.
func PastDeadline(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && !time.Now().Before(deadline)
}
