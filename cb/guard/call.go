package guard

import "context"

// Do runs fn on the caller's goroutine, through the layers, as often as [Retry]
// allows. It returns the last attempt's error, less a top-level [cb.Mark] and
// wrapped to match [ErrTimeout] if it timed out; or a refusal if no attempt was
// made; or ctx's error if that ended while no attempt was running. A panic or
// runtime.Goexit in fn is a failure, is not retried, and goes on undisturbed.
//
// A healthy call allocates only for a [Timeout].
func (s *Stack) Do(ctx context.Context, fn func(context.Context) error) error {
	var a Attempt
	a.prepare(ctx, s)
	_, err := call(&a, func(ctx context.Context, _ int) (struct{}, error) { return struct{}{}, fn(ctx) })
	return err
}

// Call is [Stack.Do] for a function with a result, which it returns unchanged.
func Call[T any](ctx context.Context, s *Stack, fn func(context.Context) (T, error)) (T, error) {
	return CallOr(ctx, s, fn, nil)
}

// CallOr is [Call] with a fallback, which may be nil.
func CallOr[T any](ctx context.Context, s *Stack, fn func(context.Context) (T, error), fallback Fallback[T]) (T, error) {
	var a Attempt
	a.prepare(ctx, s)
	result, err := call(&a, func(ctx context.Context, _ int) (T, error) { return fn(ctx) })
	if fallback == nil || a.plan.Pool {
		return result, err
	}
	return fallback.after(&a, result, err)
}

func call[T any](a *Attempt, try Try[T]) (result T, err error) {
	if a.plan.Pool {
		return result, ErrPooled
	}
	result, err = run(a, try, nil)
	return result, a.conclude(err)
}

// conclude closes a, and returns its error as Do promises it.
func (a *Attempt) conclude(err error) error {
	a.close()
	if a.expired {
		return a.plan.timeout.around(err)
	}
	return err
}
