package cb

import "context"

// Do runs fn on the caller's goroutine if the breaker admits it, and reports its
// outcome; see OutcomeOf. It returns fn's error less a top-level Mark, or the
// rejection. If ctx has already ended it returns ctx's error and counts nothing.
// A panic or runtime.Goexit in fn is a failure, and goes on undisturbed.
//
// Do adds no blocking, and allocates no more than Allow and Done.
func (b *Breaker) Do(ctx context.Context, fn func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	permit, err := b.Allow()
	if err != nil {
		return err
	}
	defer permit.abandon()
	if err = fn(ctx); err == nil {
		permit.Done(nil)
		return nil
	}
	permit.Finish(ctx, err)
	return Unmark(err)
}

// Call is Do for a function with a result, which it returns unchanged.
func Call[T any](ctx context.Context, b *Breaker, fn func(context.Context) (T, error)) (T, error) {
	var result T
	err := b.Do(ctx, func(ctx context.Context) (err error) {
		result, err = fn(ctx)
		return err
	})
	return result, err
}

// abandon fails a call that ended without a report.
func (p *Permit) abandon() {
	if p.period != nil {
		p.Record(Failure)
	}
}
