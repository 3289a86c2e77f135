package guard_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func TestBadSettingsAreNamedAndChangeNothing(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	both := guard.DefaultConfig()
	both.Attempts, both.RetryTokens, both.RetryCost, both.RetryThrottledCost = 3, 10, 1, 1
	for option, cases := range map[string][]guard.Option{
		"Option":        {nil},
		"Breaker":       {guard.Breaker(nil)},
		"Timeout":       {guard.Timeout(-1)},
		"MinBudget":     {guard.MinBudget(-1)},
		"Bulkhead":      {guard.Bulkhead(-1), guard.Bulkhead(guard.MaxLimit + 1)},
		"Queue":         {guard.Queue(1, 0), guard.Queue(-1, 0), guard.Queue(1, -1), guard.Queue(0, 1)},
		"Pool":          {guard.Pool(0, 0), guard.Pool(-1, 0), guard.Pool(1, -1)},
		"RateLimit":     {guard.RateLimit(nan, 1), guard.RateLimit(inf, 1), guard.RateLimit(1, 0), guard.RateLimit(0, 1), guard.RateLimit(-1, 1)},
		"RateWait":      {guard.RateWait(-1), guard.RateWait(1)},
		"Attempts":      {guard.Attempts(-1), guard.Backoff(1, 2), guard.MaxRetrying(3)},
		"Backoff":       {guard.Backoff(-1, 1), guard.Backoff(2, 1)},
		"MaxRetryAfter": {guard.MaxRetryAfter(-1)},
		"MaxRetrying":   {guard.MaxRetrying(-1)},
		"RetryBudget":   {guard.RetryBudget(10, 1), guard.RetryBudget(nan, 1), guard.RetryBudget(0.1, -1)},
		"RetryTokens":   {guard.RetryTokens(5, 6, 1), guard.RetryTokens(5, 1, 0), guard.RetryTokens(-1, 1, 1), guard.WithConfig(both)},
		"ThrottleAt":    {guard.ThrottleAt(0.5, time.Minute), guard.ThrottleAt(nan, time.Minute), guard.ThrottleAt(2, 0), guard.ThrottleAt(0, time.Minute)},
		"AdaptiveRange": {guard.AdaptiveRange(0, 1, 2), guard.AdaptiveRange(2, 1, 3), guard.AdaptiveRange(1, 3, 2)},
		"Drill":         {guard.Drill(5), guard.Drill(nan)},
	} {
		for i, opt := range cases {
			t.Run(fmt.Sprint(option, i), func(t *testing.T) {
				_, err := guard.New("test", opt)
				var bad *cb.SettingError
				require.ErrorAs(t, err, &bad)
				assert.Equal(t, option, bad.Option)
				assert.ErrorContains(t, err, `guard: "test": `+option)

				s := stack(t)
				assert.EqualError(t, s.Reconfigure(guard.Drill(0.5), opt), err.Error())
				assert.Equal(t, guard.DefaultConfig(), s.Config())
			})
		}
	}
}

func everyLayer() []guard.Option {
	return []guard.Option{
		guard.Retry(), guard.Throttle(), guard.RateLimit(1e9, 1e6), guard.Timeout(time.Second),
		guard.Bulkhead(2), guard.Queue(2, time.Second), guard.Adaptive(), guard.MaxRetrying(2),
	}
}

func TestConfigSurvivesJSON(t *testing.T) {
	want := stack(t, everyLayer()...).Config()
	var read guard.Config
	require.NoError(t, json.Unmarshal(cb.Must(json.Marshal(want)), &read))
	assert.Equal(t, want, stack(t, guard.WithConfig(read)).Config())
}

func TestTheOrderOfOptionsIsNotTheOrderOfLayers(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		scene(t, fmt.Sprint("reversed=", reversed), func(t *testing.T) {
			b := breaker()
			opts := append(everyLayer(), guard.Breaker(b), always(0))
			if reversed {
				slices.Reverse(opts)
			}
			s, began := stack(t, opts...), time.Now()
			assert.ErrorIs(t, s.Do(background, hang), guard.ErrTimeout)
			assert.Equal(t, 3*time.Second, time.Since(began), "a timeout for each attempt")
			assert.EqualValues(t, 3, b.Totals().Failures)
			assertIdle(t, s)
		})
	}
}

func TestEachRefusalHasItsErrorAndItsOutcome(t *testing.T) {
	hold := func(t *testing.T, s *guard.Stack) { acquire(t, s) }
	all := []error{guard.ErrBulkheadFull, guard.ErrRateLimited, guard.ErrThrottled, guard.ErrAdaptiveLimit, cb.ErrOpen}
	for _, c := range []struct {
		want    error
		opt     guard.Option
		prepare func(*testing.T, *guard.Stack)
		counted cb.Totals
	}{
		{guard.ErrBulkheadFull, guard.Bulkhead(1), hold, cb.Totals{Failures: 1}},
		{guard.ErrRateLimited, guard.RateLimit(1, 1), hold, cb.Totals{Ignored: 1}},
		{guard.ErrAdaptiveLimit, guard.AdaptiveRange(1, 1, 1), hold, cb.Totals{Ignored: 1}},
		{guard.ErrThrottled, guard.Throttle(), func(t *testing.T, s *guard.Stack) { report(t, s, 20, errDown) }, cb.Totals{Ignored: 1}},
	} {
		scene(t, c.want.Error(), func(t *testing.T) {
			s := stack(t, c.opt, guard.Retry(), always(0))
			c.prepare(t, s)
			own, outer := breaker(), breaker()
			var n int
			err := outer.Do(background, func(ctx context.Context) (err error) {
				n, err = tries(ctx, s.On(own), succeed)
				return err
			})
			assert.Zero(t, n)
			assert.True(t, guard.Refused(fmt.Errorf("wrapped: %w", err)))
			assert.EqualError(t, err, `guard: "test": `+c.want.Error())
			for _, other := range all {
				assert.Equal(t, errors.Is(other, c.want), errors.Is(err, other), other)
			}
			assert.Equal(t, c.counted, own.Totals())
			assert.Equal(t, c.counted, outer.Totals(), "a breaker further out")
			assert.EqualValues(t, 1, s.Stats().Attempts.Refused)
		})
	}
	assert.False(t, guard.Refused(nil))
	assert.False(t, guard.Refused(errDown))
}

func TestAnEndedContextCountsNowhere(t *testing.T) {
	s := stack(t, append(everyLayer(), guard.Breaker(breaker()))...)
	before := s.Stats()
	n, err := tries(within(t, 0), s, succeed)
	assert.Zero(t, n)
	assert.Equal(t, context.DeadlineExceeded, err)
	assert.Equal(t, before, s.Stats())
	assert.Zero(t, s.Breaker().Totals())
}

func TestOutcomes(t *testing.T) {
	judge := func(err error) cb.Outcome {
		if errors.Is(err, errNotFound) {
			return cb.Success
		}
		return cb.Failure
	}
	for name, opts := range map[string][]guard.Option{
		"the stack judges":   {guard.Classify(judge)},
		"the breaker judges": {guard.Breaker(breaker(cb.Classify(judge)))},
		"the stack has the say": {
			guard.Classify(judge), guard.Breaker(breaker(cb.Classify(func(error) cb.Outcome { return cb.Ignored }))),
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := stack(t, opts...)
			for _, err := range []error{nil, errNotFound, errDown, context.Canceled, cb.Mark(errDown, cb.Success)} {
				assert.Equal(t, cb.Unmark(err), s.Do(background, func(context.Context) error { return err }))
			}
			assert.Equal(t, guard.AttemptStats{Successes: 3, Failures: 1, Ignored: 1}, s.Stats().Attempts)
			if b := s.Breaker(); b != nil {
				assert.Equal(t, cb.Totals{Successes: 3, Failures: 1, Ignored: 1}, b.Totals())
			}
		})
	}
}

func TestNothingLeaksWhenACallIsCutShort(t *testing.T) {
	explode := guard.Classify(func(error) cb.Outcome { panic("boom") })
	for name, c := range map[string]struct {
		opt guard.Option
		fn  func()
	}{
		"panic":             {guard.Classify(nil), func() { panic("boom") }},
		"Goexit":            {guard.Classify(nil), runtime.Goexit},
		"panic in Classify": {explode, func() {}},
	} {
		scene(t, name, func(t *testing.T) {
			b := breaker()
			s := stack(t, append(everyLayer(), guard.Breaker(b), c.opt)...)
			var seen context.Context
			go func() {
				defer func() { assert.Equal(t, name != "Goexit", recover() == "boom") }()
				_ = s.Do(background, func(ctx context.Context) error {
					seen = ctx
					c.fn()
					return errDown
				})
				t.Error("Do returned")
			}()
			synctest.Wait()
			assert.Equal(t, cb.Totals{Failures: 1}, b.Totals())
			assert.Error(t, seen.Err())
			assertIdle(t, s)
		})
	}
}

func TestKeyedSet(t *testing.T) {
	set := cb.Must(keyed.New[int]("shards", keyed.Each(cb.Consecutive(1))))
	s := stack(t, guard.Bulkhead(1))
	shards := guard.ByKey(s, set)
	assert.Equal(t, errDown, shards.Do(background, 1, fail))
	assert.ErrorIs(t, shards.For(1).Do(background, succeed), cb.ErrOpen)
	assert.NoError(t, shards.Do(background, 2, succeed))
	acquire(t, shards.For(2))
	assert.ErrorIs(t, shards.Do(background, 3, succeed), guard.ErrBulkheadFull, "the other layers are shared")
}

func TestReconfigure(t *testing.T) {
	scene(t, "keeps slots, waiters and counters", func(t *testing.T) {
		s := stack(t, guard.Bulkhead(1), guard.Queue(2, 0))
		held := acquire(t, s)
		ctx, cancel := context.WithCancel(background)
		start(ctx, s, hang)
		start(ctx, s, hang)
		require.Error(t, s.Do(ctx, succeed))

		preview, err := s.Check(guard.Bulkhead(2))
		require.NoError(t, err)
		assert.Equal(t, 1, s.Config().Bulkhead)
		require.NoError(t, s.Reconfigure(guard.Bulkhead(2)))
		assert.Equal(t, preview, s.Config())
		assert.Equal(t, guard.BulkheadStats{InFlight: 2, Waiting: 1, Queued: 2, Refused: 1}, s.Stats().Bulkhead)

		require.NoError(t, s.Reconfigure(guard.Bulkhead(1)))
		held.Finish(nil)
		assert.Equal(t, 1, s.Stats().Bulkhead.Waiting, "a lower cap admits nobody until there is room")

		require.NoError(t, s.Reconfigure(guard.Defaults()))
		assert.Equal(t, guard.BulkheadStats{InFlight: 2, Queued: 2, Refused: 1}, s.Stats().Bulkhead)
		require.NoError(t, s.Reconfigure(guard.Bulkhead(2)))
		assert.ErrorIs(t, s.Do(ctx, succeed), guard.ErrBulkheadFull)
		cancel()
		synctest.Wait()
		assertIdle(t, s)
	})
	scene(t, "a call gives back only what it took", func(t *testing.T) {
		s := stack(t)
		a := acquire(t, s)
		require.NoError(t, s.Reconfigure(everyLayer()...))
		a.Finish(errDown)
		assertIdle(t, s)
	})
	scene(t, "a reload does not refill or forget", func(t *testing.T) {
		opts := []guard.Option{guard.Defaults(), guard.RateLimit(1, 100), guard.Throttle(), guard.Adaptive(), always(0.999)}
		s := stack(t, opts...)
		report(t, s, 100, context.DeadlineExceeded)
		before := s.Stats()
		require.NoError(t, s.Reconfigure(opts[:4]...))
		assert.Equal(t, before, s.Stats())
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrRateLimited)
	})
	for option, opt := range map[string]guard.Option{"Clock": guard.Clock(time.Now), "Random": always(0), "Pool": guard.Pool(1, 1)} {
		_, err := stack(t).Check(opt)
		assert.ErrorContains(t, err, option+" cannot be")
	}
}

func TestAHealthyCallDoesNotAllocate(t *testing.T) {
	b := breaker()
	s := stack(t, append(everyLayer(), guard.Timeout(0), guard.Breaker(b))...)
	shards := guard.ByKey(s, cb.Must(keyed.New[int]("shards")))
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		calls := 0
		get := func(context.Context) (int, error) { calls++; return calls, nil }
		try := func(context.Context, int) (int, error) { calls++; return calls, nil }
		_ = s.Do(background, func(context.Context) error { calls++; return nil })
		_ = shards.Do(background, 1, succeed)
		if testing.CoverMode() == "" {
			_, _ = guard.Call(background, shards.For(1), get)
		} else {
			// Coverage counters make For too large to inline.
			_, _ = guard.Call(background, s, get)
		}
		_, _ = guard.CallOr(background, s, get, func(context.Context, guard.Cause) (int, error) { return calls, nil })
		_, _ = guard.Run(background, s.On(b).Retryable(false).Timed(false), try, func(int) { calls-- })
		_, a, _ := guard.Open(background, s, try, nil)
		a.Answered()
		a.Finish(nil)
		a, _ = s.Acquire(background)
		a.Finish(nil)
	}))
	assert.Equal(t, guard.AttemptStats{Successes: 7 * 1001}, s.Stats().Attempts)
}
