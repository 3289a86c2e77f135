package guard

import (
	"context"
	"errors"
	"log/slog"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// Fallback answers in place of a call that the other layers have given up on. It
// runs once, with the caller's context and no slot held, and what it returns is
// the call's result. It does not run for an error that is judged a success, or
// once the caller has cancelled.
type Fallback[T any] func(ctx context.Context, why Cause) (T, error)

// Cause is why a fallback is run.
type Cause struct {
	// Err is what the call would have returned. It is nil in a drill.
	Err error
	// Attempts is how often the function was run.
	Attempts int
	// Drill means that the call succeeded and the result will be thrown away.
	Drill bool
}

// Tried reports whether the function was run at all, and so may have had effects.
func (c Cause) Tried() bool { return c.Attempts > 0 }

type fallbackCounters struct {
	untried, tried, failures, drills, drillFailures atom.Word
}

func (f Fallback[T]) after(a *Attempt, result T, err error) (T, error) {
	p := a.plan
	counters := &p.core.fallbacks
	why := Cause{Err: err, Attempts: a.tried}
	switch {
	case err == nil:
		if p.Drill > 0 && p.core.random() < p.Drill {
			f.drill(a)
		}
		return result, nil
	case why.Tried() && a.outcome == cb.Success, errors.Is(a.caller.Err(), context.Canceled):
		return result, err
	case why.Tried():
		counters.tried.Add(1)
	default:
		counters.untried.Add(1)
	}
	failed := true
	defer func() {
		if failed {
			counters.failures.Add(1)
		}
	}()
	result, err = f(a.caller, why)
	failed = err != nil
	return result, err
}

// drill keeps even a panic from the caller, whose call has succeeded.
func (f Fallback[T]) drill(a *Attempt) {
	c := a.plan.core
	c.fallbacks.drills.Add(1)
	defer func() {
		if value := recover(); value != nil {
			c.fallbacks.drillFailures.Add(1)
			slog.Error("guard: a fallback panicked in a drill", "stack", c.name, "panic", caught(value))
		}
	}()
	if _, err := f(a.caller, Cause{Attempts: a.tried, Drill: true}); err != nil {
		c.fallbacks.drillFailures.Add(1)
	}
}
