package cb_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

// aliasError claims to be another error, as net's cancellation does.
type aliasError struct{ of error }

func (aliasError) Error() string          { return "alias" }
func (e aliasError) Is(target error) bool { return target == e.of }

// listError cannot be compared with ==.
type listError []string

func (listError) Error() string { return "list" }

func TestOutcomes(t *testing.T) {
	other := newRig(t)
	other.Trip()
	wrap := func(err error) error { return fmt.Errorf("call: %w", err) }
	fine := func(error) cb.Outcome { return cb.Success }
	for name, c := range map[string]struct {
		err             error
		plain, withFine cb.Outcome
	}{
		"nil":               {nil, cb.Success, cb.Success},
		"an error":          {wrap(errDown), cb.Failure, cb.Success},
		"not comparable":    {listError{"a"}, cb.Failure, cb.Success},
		"deadline":          {context.DeadlineExceeded, cb.Failure, cb.Success},
		"cancelled":         {wrap(context.Canceled), cb.Ignored, cb.Ignored},
		"cancelled by Is":   {wrap(aliasError{context.Canceled}), cb.Ignored, cb.Ignored},
		"joined":            {errors.Join(errDown, context.Canceled), cb.Ignored, cb.Ignored},
		"rejection":         {wrap(other.rejection()), cb.Ignored, cb.Ignored},
		"ErrOpen":           {wrap(cb.ErrOpen), cb.Ignored, cb.Ignored},
		"marked":            {wrap(cb.Mark(context.Canceled, cb.Failure)), cb.Failure, cb.Failure},
		"marked after join": {errors.Join(context.Canceled, cb.Mark(errDown, cb.Success)), cb.Success, cb.Success},
		"outermost mark":    {cb.Mark(wrap(cb.Mark(errDown, cb.Failure)), cb.Ignored), cb.Ignored, cb.Ignored},
		"unknown outcome":   {cb.Mark(errDown, 9), cb.Failure, cb.Failure},
	} {
		assert.Equal(t, c.plain, cb.OutcomeOf(t.Context(), c.err, nil), name)
		assert.Equal(t, c.withFine, newRig(t, cb.Classify(fine)).admit().Finish(t.Context(), c.err), name)
	}
	assert.NoError(t, cb.Mark(nil, cb.Failure))
}

func TestCallReturnsResultsUnchangedLessAMark(t *testing.T) {
	r := newRig(t)
	n, err := cb.Call(t.Context(), r.Breaker, func(context.Context) (int, error) { return 7, cb.Mark(errDown, cb.Success) })
	assert.Equal(t, 7, n)
	assert.Equal(t, errDown, err)

	r.Trip()
	n, err = cb.Call(t.Context(), r.Breaker, func(context.Context) (int, error) { return 7, nil })
	assert.Zero(t, n)
	require.ErrorIs(t, err, cb.ErrOpen)
	assert.Equal(t, cb.Totals{Successes: 1, Rejected: 1, Trips: 1}, r.Totals())
}

func TestDoAndTheCallersContext(t *testing.T) {
	r := newRig(t)
	failOnceCancelled := func(result error) error {
		ctx, cancel := context.WithCancelCause(t.Context())
		return r.Do(ctx, func(context.Context) error {
			cancel(errors.New("user left"))
			return result
		})
	}
	assert.Equal(t, errDown, failOnceCancelled(errDown))
	assert.Equal(t, errDown, failOnceCancelled(cb.Mark(errDown, cb.Failure)))
	require.NoError(t, failOnceCancelled(nil))

	ended, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	assert.Equal(t, context.DeadlineExceeded, r.Do(ended, func(context.Context) error { panic("called") }))
	assert.Equal(t, cb.Totals{Successes: 1, Failures: 1, Ignored: 1}, r.Totals())
}

func explode(context.Context) error { panic("boom") }

func TestPanicsAndGoexitAreFailures(t *testing.T) {
	r := newRig(t, cb.Classify(func(error) cb.Outcome { panic("classifier") }))
	func() {
		defer func() {
			assert.Equal(t, "boom", recover())
			assert.Contains(t, string(debug.Stack()), "cb_test.explode")
		}()
		_ = r.Do(t.Context(), explode)
	}()
	assert.Panics(t, func() { _ = r.Do(t.Context(), func(context.Context) error { return errDown }) })
	var wg sync.WaitGroup
	wg.Go(func() {
		_ = r.Do(t.Context(), func(context.Context) error {
			runtime.Goexit()
			return nil
		})
		t.Error("Goexit was stopped")
	})
	wg.Wait()
	assert.Equal(t, cb.Totals{Failures: 3}, r.Totals())
}

func TestAnOpenShardDoesNotOpenTheBreakerAroundIt(t *testing.T) {
	outer := newRig(t, cb.Consecutive(1), cb.Classify(func(error) cb.Outcome { return cb.Failure }))
	sick, well := newRig(t), newRig(t)
	sick.SetMode(cb.ForcedOpen)
	call := func(shard *rig) error {
		return outer.Do(t.Context(), func(ctx context.Context) error {
			return shard.Do(ctx, func(context.Context) error { return nil })
		})
	}
	for range 100 {
		require.ErrorIs(t, call(sick), cb.ErrOpen)
		require.NoError(t, call(well))
	}
}
