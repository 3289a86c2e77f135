package guard_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func TestTimeout(t *testing.T) {
	late := func(err error) func(context.Context) error {
		return func(ctx context.Context) error {
			<-ctx.Done()
			return err
		}
	}
	for name, c := range map[string]struct {
		deadline time.Duration
		fn       func(context.Context) error
		is       []error
		counted  cb.Totals
		stats    guard.TimeoutStats
	}{
		"expiry is a failure": {
			time.Hour, hang, []error{guard.ErrTimeout, context.DeadlineExceeded}, cb.Totals{Failures: 1}, guard.TimeoutStats{Expired: 1},
		},
		"even when reported as a cancellation": {
			time.Hour, late(context.Canceled), []error{guard.ErrTimeout, context.Canceled}, cb.Totals{Failures: 1}, guard.TimeoutStats{Expired: 1},
		},
		"or noticed by a socket first": {
			time.Hour, func(context.Context) error { time.Sleep(time.Second); return errDown },
			[]error{guard.ErrTimeout, errDown}, cb.Totals{Failures: 1}, guard.TimeoutStats{Expired: 1},
		},
		"a late result is kept": {time.Hour, late(nil), []error{nil}, cb.Totals{Successes: 1}, guard.TimeoutStats{}},
		"and a late answer": {
			time.Hour, late(cb.Mark(errNotFound, cb.Success)), []error{errNotFound}, cb.Totals{Successes: 1}, guard.TimeoutStats{},
		},
		"a fair deadline's expiry is a failure": {
			100 * time.Millisecond, hang, []error{context.DeadlineExceeded}, cb.Totals{Failures: 1}, guard.TimeoutStats{},
		},
		"a hopeless one's is ignored": {
			99 * time.Millisecond, late(cb.Mark(errDown, cb.Failure)), []error{errDown}, cb.Totals{Ignored: 1}, guard.TimeoutStats{Excused: 1},
		},
		"but not another failure under it": {time.Millisecond, fail, []error{errDown}, cb.Totals{Failures: 1}, guard.TimeoutStats{}},
	} {
		scene(t, name, func(t *testing.T) {
			b := breaker()
			s := stack(t, guard.Breaker(b), guard.Timeout(time.Second), guard.MinBudget(100*time.Millisecond))
			err := s.Do(within(t, c.deadline), c.fn)
			for _, want := range c.is {
				assert.ErrorIs(t, err, want)
			}
			if c.stats.Expired == 0 {
				assert.NotErrorIs(t, err, guard.ErrTimeout)
			}
			assert.Equal(t, c.counted, b.Totals())
			assert.Equal(t, c.stats, s.Stats().Timeout)
		})
	}
	scene(t, "a caller's cancellation is ignored", func(t *testing.T) {
		s := stack(t, guard.Timeout(time.Second), guard.Retry())
		ctx, cancel := context.WithCancel(background)
		done := start(ctx, s, hang)
		cancel()
		assert.Equal(t, context.Canceled, <-done)
		assert.Equal(t, guard.AttemptStats{Ignored: 1}, s.Stats().Attempts)
	})
	scene(t, "an untimed call has none", func(t *testing.T) {
		began := time.Now()
		assert.Equal(t, context.DeadlineExceeded, stack(t, guard.Timeout(time.Second)).Timed(false).Do(within(t, time.Hour), hang))
		assert.Equal(t, time.Hour, time.Since(began))
	})
}
