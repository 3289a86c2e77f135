package guard

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// Submit is [Call] for a function that may be left running. On a stack with a
// [Pool] each attempt runs on a goroutine of its own, and when its context ends
// the caller goes on without it. That attempt keeps its slot until it returns,
// and its result is dropped, so fn must not write the caller's variables.
//
// A panic in fn reaches the caller as a *[PanicError], or if the caller has gone
// is logged with slog. On a stack with no Pool, Submit is Call.
func Submit[T any](ctx context.Context, s *Stack, fn func(context.Context) (T, error)) (T, error) {
	return SubmitOr(ctx, s, fn, nil)
}

// SubmitOr is [Submit] with a fallback, which may be nil.
func SubmitOr[T any](ctx context.Context, s *Stack, fn func(context.Context) (T, error), fallback Fallback[T]) (T, error) {
	result, a, err := OpenPooled(ctx, s, func(ctx context.Context, _ int) (T, error) { return fn(ctx) }, nil)
	err = a.conclude(err)
	if fallback == nil {
		return result, err
	}
	return fallback.after(&a, result, err)
}

// OpenPooled is [Open] for a function that may be left running, as in [Submit].
// An attempt that is left gives the zero result and a context's error, and its
// real result goes to discard, on its own goroutine.
//
// Go allocates any closure that is passed here, pool or no pool. To spare other
// stacks that, ask [Stack.Pooled] first.
func OpenPooled[T any](ctx context.Context, s *Stack, try Try[T], discard func(T)) (result T, a Attempt, err error) {
	a.prepare(ctx, s)
	result, err = run(&a, func(ctx context.Context, n int) (T, error) {
		if !a.plan.Pool {
			return try(ctx, n)
		}
		j := &job[T]{plan: a.plan, slots: a.slots, discard: discard, done: make(chan struct{})}
		go j.work(ctx, try, n)
		return j.wait(ctx, &a)
	}, discard)
	return result, a, err
}

// A job is one attempt on a pool's goroutine. When the function returns, and when
// the context ends, the worker and the caller race to set decided. If the worker
// wins, the caller takes the result and frees the slots as usual. If the caller
// wins, both are left to the worker.
type job[T any] struct {
	plan    *plan
	slots   slots
	discard func(T)
	decided atomic.Bool
	done    chan struct{}

	result   T
	err      error
	returned bool
	panicked *PanicError
}

func (j *job[T]) work(ctx context.Context, try Try[T], n int) {
	defer func() {
		if value := recover(); value != nil {
			j.panicked = caught(value)
		}
		if j.decided.CompareAndSwap(false, true) {
			close(j.done)
		} else {
			j.cleanUp()
		}
	}()
	j.result, j.err = try(ctx, n)
	j.returned = true
}

func (j *job[T]) cleanUp() {
	defer j.slots.release()
	if j.panicked != nil {
		j.plan.bulkhead.latePanics.Add(1)
		slog.Error("guard: a call panicked after its caller had gone", "stack", j.plan.core.name, "panic", j.panicked)
	} else if j.returned && j.discard != nil {
		j.discard(j.result)
	}
}

func (j *job[T]) wait(ctx context.Context, a *Attempt) (none T, _ error) {
	select {
	case <-j.done:
	case <-ctx.Done():
		if j.decided.CompareAndSwap(false, true) {
			a.slots, a.abandoned = slots{}, true
			j.plan.bulkhead.abandoned.Add(1)
			if a.outOfTime() {
				return none, j.plan.timeout
			}
			return none, ctx.Err()
		}
		<-j.done
	}
	if j.panicked != nil {
		panic(j.panicked)
	}
	if !j.returned {
		runtime.Goexit()
	}
	return j.result, j.err
}

// PanicError is a panic on a pool's goroutine, as it reaches the caller.
type PanicError struct {
	// Value is what was passed to panic, and Stack is where.
	Value any
	Stack []byte
}

func caught(value any) *PanicError { return &PanicError{Value: value, Stack: debug.Stack()} }

func (e *PanicError) Error() string { return fmt.Sprintf("%v\n\n%s", e.Value, e.Stack) }

// Unwrap returns Value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
