package cb

import (
	"context"
	"errors"
	"time"
)

// Outcome is what a call says about the dependency's health. A value other than
// the three below is taken as Failure.
type Outcome uint8

const (
	// Success means that the dependency did its job, even if the answer was no.
	Success Outcome = iota
	// Failure means that it did not.
	Failure
	// Ignored means that the call says nothing either way.
	Ignored
)

func (o Outcome) String() string { return nameOf(o, outcomeNames) }

type marked struct {
	error
	outcome Outcome
}

func (m *marked) Unwrap() error { return m.error }

// Mark wraps err so that it has the given outcome, whatever else would be said
// of it. Do and Call take the wrapping off again. Mark returns nil if err is nil.
func Mark(err error, outcome Outcome) error {
	if err == nil {
		return nil
	}
	return &marked{Unmark(err), outcome}
}

// Unmark undoes Mark, if that is the last thing that was done to err.
func Unmark(err error) error {
	if m, ok := err.(*marked); ok { //nolint:errorlint // a deeper mark is part of the caller's error
		return m.error
	}
	return err
}

// OutcomeOf judges a call as a breaker does. The first of these decides:
//
//   - nil is a success;
//   - an error that wraps a Mark has that outcome;
//   - context.Canceled, a breaker's rejection, and any error once ctx has been
//     cancelled, are ignored;
//   - judge has the last word, and if it is nil the error is a failure.
func OutcomeOf(ctx context.Context, err error, judge func(error) Outcome) Outcome {
	if err == nil {
		return Success
	}
	outcome, _ := classify(ctx, err, judge)
	return outcome
}

func classify(ctx context.Context, err error, judge func(error) Outcome) (outcome Outcome, cancelled bool) {
	var t traits
	t.gather(err)
	switch {
	case t.mark != nil:
		outcome = t.mark.outcome
	case t.cancelled || ctx != nil && ctx.Err() == context.Canceled:
		return Ignored, true
	case t.rejected:
		return Ignored, false
	case judge != nil:
		outcome = judge(err)
	default:
		return Failure, false
	}
	if outcome > Ignored {
		outcome = Failure
	}
	return outcome, false
}

// traits is what errors.As and two calls of errors.Is would find in an error.
// One walk gathers it in a fraction of their time.
type traits struct {
	mark                *marked
	cancelled, rejected bool
}

//nolint:errorlint // this is the walk that looks inside wrapped errors
func (t *traits) gather(err error) {
	for err != nil && t.mark == nil {
		switch e := err.(type) {
		case *marked:
			t.mark = e
			return
		case *OpenError:
			t.rejected = true
			return
		case interface{ Is(error) bool }, interface{ As(any) bool }:
			// The error has rules of its own, which the errors package knows.
			t.mark, _ = errors.AsType[*marked](err)
			t.cancelled = t.cancelled || errors.Is(err, context.Canceled)
			t.rejected = t.rejected || errors.Is(err, ErrOpen)
			return
		case interface{ Unwrap() error }:
			err = e.Unwrap()
		case interface{ Unwrap() []error }:
			for _, inner := range e.Unwrap() {
				t.gather(inner)
			}
			return
		default:
			t.cancelled = t.cancelled || err == context.Canceled
			t.rejected = t.rejected || err == ErrOpen
			return
		}
	}
}

// RetryAfter returns how long err asks its caller to stay away: the result of
// the first RetryAfter method in its chain, or 0 if there is none.
func RetryAfter(err error) time.Duration {
	type hint interface {
		error
		RetryAfter() time.Duration
	}
	if h, ok := errors.AsType[hint](err); ok {
		return max(h.RetryAfter(), 0)
	}
	return 0
}
