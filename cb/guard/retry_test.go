package guard_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func TestWhatIsRetried(t *testing.T) {
	full := stack(t, guard.Bulkhead(1))
	acquire(t, full)
	refusal := full.Do(background, succeed)
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		err      error
		breaker  []cb.Option
		deadline time.Duration
		attempts int
		took     time.Duration
	}{
		"a success":                     {nil, nil, time.Hour, 1, 0},
		"a failure":                     {errDown, nil, time.Hour, 3, 150 * ms},
		"an answer":                     {cb.Mark(errNotFound, cb.Success), nil, time.Hour, 1, 0},
		"an ignored error":              {cb.Mark(errDown, cb.Ignored), nil, time.Hour, 1, 0},
		"an inner stack's refusal":      {fmt.Errorf("inner: %w", refusal), nil, time.Hour, 1, 0},
		"an inner breaker's rejection":  {cb.ErrOpen, nil, time.Hour, 1, 0},
		"Retry-After":                   {busy(2 * time.Second), nil, time.Hour, 3, 4 * time.Second},
		"Retry-After past the limit":    {busy(31 * time.Second), nil, time.Hour, 1, 0},
		"Retry-After past the deadline": {busy(2 * time.Second), nil, 3 * time.Second, 2, 2 * time.Second},
		"backoff past the deadline":     {errDown, nil, 150 * ms, 2, 50 * ms},
		"the failure that trips":        {errDown, []cb.Option{cb.Consecutive(2)}, time.Hour, 2, 50 * ms},
	} {
		scene(t, name, func(t *testing.T) {
			s, began := stack(t, guard.Retry(), guard.Breaker(breaker(c.breaker...)), always(0.5)), time.Now()
			n, err := tries(within(t, c.deadline), s, func(context.Context) error { return c.err })
			assert.Equal(t, cb.Unmark(c.err), err)
			assert.Equal(t, c.attempts, n)
			assert.Equal(t, c.took, time.Since(began))
			assert.EqualValues(t, n-1, s.Stats().Retry.Retries)
			assertIdle(t, s)
		})
	}
	scene(t, "not a call that may not be repeated", func(t *testing.T) {
		n, _ := tries(background, stack(t, guard.Retry()).Retryable(false).On(breaker()).Timed(true), fail)
		assert.Equal(t, 1, n)
	})
	scene(t, "a breaker that only watches stops nothing", func(t *testing.T) {
		b := breaker(cb.Consecutive(1))
		b.SetMode(cb.MetricsOnly)
		n, _ := tries(background, stack(t, guard.Retry(), guard.Breaker(b)), fail)
		assert.Equal(t, 3, n)
	})
	scene(t, "a refused retry leaves the failure as the answer", func(t *testing.T) {
		s := stack(t, guard.Retry(), guard.RateLimit(0.1, 1), guard.RetryTokens(10, 5, 5))
		n, err := tries(background, s, fail)
		assert.Equal(t, 1, n)
		assert.Equal(t, errDown, err)
		assert.Equal(t, guard.RetryStats{Tokens: 10}, s.Stats().Retry)
	})
	scene(t, "a cancellation ends the sleep", func(t *testing.T) {
		s, began := stack(t, guard.Retry(), always(0.5)), time.Now()
		ctx, cancel := context.WithCancel(background)
		done := start(ctx, s, fail)
		cancel()
		assert.Equal(t, context.Canceled, <-done)
		assert.Zero(t, time.Since(began))
		assertIdle(t, s)
	})
}

// waits fails every attempt of one call, and returns the waits between them.
func waits(t *testing.T, s *guard.Stack) (all []time.Duration) {
	a := acquire(t, s)
	for {
		a.Finish(errDown)
		wait, ok := a.Retry()
		if !ok {
			assert.Error(t, a.Again())
			return all
		}
		all = append(all, wait)
		require.NoError(t, a.Again())
		require.Equal(t, len(all)+1, a.Number())
	}
}

func TestBackoff(t *testing.T) {
	t.Run("with a base of 1 s, attempt 3 sleeps uniformly up to 8 s", func(t *testing.T) {
		s := stack(t, guard.Attempts(4), guard.Backoff(time.Second, time.Minute), guard.RetryBudget(0, 0), seeded())
		var seconds [8]float64
		for range 8000 {
			seconds[waits(t, s)[2]/time.Second]++
		}
		for _, n := range seconds {
			assert.InEpsilon(t, 1000, n, 0.1)
		}
	})
	for _, longest := range []time.Duration{time.Minute, math.MaxInt64} {
		t.Run(fmt.Sprint("stays at a cap of ", longest), func(t *testing.T) {
			all := waits(t, stack(t, guard.Attempts(2000), guard.Backoff(time.Second, longest), guard.RetryBudget(0, 0), always(0.5)))
			require.Len(t, all, 1999)
			assert.IsNonDecreasing(t, all)
			assert.Equal(t, min(longest, 1<<62)/2, all[1998])
		})
	}
}

func TestRetryBudget(t *testing.T) {
	// load returns how many calls reach each layer's dependency, the last of which is down.
	load := func(t *testing.T, calls int, opts ...guard.Option) (reached [5]float64) {
		call := fail
		for i := range reached {
			s, inner := stack(t, append(opts, guard.Retry(), guard.Backoff(0, 0))...), call
			call = func(ctx context.Context) error {
				return s.Do(ctx, func(ctx context.Context) error { reached[4-i]++; return inner(ctx) })
			}
		}
		for range calls {
			require.Equal(t, errDown, call(background))
			time.Sleep(10 * time.Millisecond)
		}
		return reached
	}
	scene(t, "five layers without one multiply the load by 243", func(t *testing.T) {
		assert.Equal(t, [5]float64{3, 9, 27, 81, 243}, load(t, 1, guard.RetryBudget(0, 0)))
	})
	scene(t, "the default holds each to 1.1", func(t *testing.T) {
		above := 3000.0
		for _, n := range load(t, 3000) {
			assert.InDelta(t, 1.1, n/above, 0.002)
			above = n
		}
	})
	scene(t, "a quiet caller has a floor, which comes back", func(t *testing.T) {
		s := stack(t, guard.Retry(), guard.Backoff(0, 0))
		for range 2 {
			for _, want := range []int{3, 3, 3, 3, 3, 1} {
				n, _ := tries(background, s, fail)
				assert.Equal(t, want, n)
			}
			time.Sleep(10 * time.Second)
		}
		assert.Equal(t, guard.RetryStats{Retries: 20, Exhausted: 10, OverBudget: 2}, s.Stats().Retry)
	})
}

func TestRetryTokens(t *testing.T) {
	s := stack(t, guard.Attempts(2), guard.Backoff(0, 0), guard.RetryTokens(30, 14, 5))
	for i, step := range []struct {
		first, second    error
		attempts, tokens int
	}{
		{nil, nil, 1, 30},
		{errDown, errDown, 2, 16},
		{errDown, nil, 2, 16},
		{overload(true), errDown, 2, 11},
		{errDown, nil, 1, 11},
		{nil, nil, 1, 12},
	} {
		n, _ := guard.Run(background, s, func(_ context.Context, n int) (int, error) {
			return n, []error{step.first, step.second}[n-1]
		}, nil)
		assert.Equal(t, step.attempts, n, "step %d", i)
		assert.Equal(t, step.tokens, s.Stats().Retry.Tokens, "step %d", i)
	}
	assert.Equal(t, guard.RetryStats{Tokens: 12, Retries: 3, Recovered: 1, Exhausted: 2, OverBudget: 1}, s.Stats().Retry)
}

func TestTurningTokensOffBringsTheBudgetBack(t *testing.T) {
	scene(t, "after tokens", func(t *testing.T) {
		s := stack(t, guard.Retry(), guard.RetryTokens(500, 14, 5))
		require.NoError(t, s.Reconfigure(guard.RetryTokens(0, 0, 0)))
		for range 50 {
			assert.Equal(t, errDown, s.Do(background, fail))
		}
		assert.EqualValues(t, 10, s.Stats().Retry.Retries)
	})
	scene(t, "a budget that was chosen stays", func(t *testing.T) {
		s := stack(t, guard.Retry(), guard.RetryBudget(0, 0), guard.RetryTokens(0, 0, 0))
		assert.Zero(t, s.Config().RetryFloor)
	})
}
