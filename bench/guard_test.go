package bench

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// timeStack times call on every core, and returns what the stack counted.
func timeStack(b *testing.B, s *guard.Stack, call func(context.Context)) guard.AttemptStats {
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for ctx := context.Background(); pb.Next(); {
			call(ctx)
		}
	})
	b.StopTimer()
	return s.Stats().Attempts
}

func guardedNothing(context.Context) error { return nil }

func BenchmarkGuardLayers(b *testing.B) {
	for _, c := range []struct {
		name string
		opt  guard.Option
	}{
		{"none", guard.Defaults()},
		{"breaker", guard.Breaker(cb.Must(cb.New("bench")))},
		{"retry", guard.Retry()},
		{"bulkhead", guard.Bulkhead(1000)},
		{"throttle", guard.Throttle()},
		{"adaptive", guard.AdaptiveRange(1000, 1000, 2000)},
		{"ratelimit", guard.RateLimit(1e9, 1e9)},
		{"timeout", guard.Timeout(time.Minute)},
	} {
		b.Run("layer="+c.name+"/impl=quickbreak", func(b *testing.B) {
			s := cb.Must(guard.New("bench", c.opt))
			got := timeStack(b, s, func(ctx context.Context) { _ = s.Do(ctx, guardedNothing) })
			require.Equal(b, guard.AttemptStats{Successes: uint64(b.N)}, got)
		})
	}
}

func BenchmarkGuardMethods(b *testing.B) {
	get := func(context.Context) (int, error) { return 1, nil }
	try := func(context.Context, int) (int, error) { return 1, nil }
	for _, c := range []struct {
		name string
		call func(context.Context, *guard.Stack)
	}{
		{"Do", func(ctx context.Context, s *guard.Stack) { _ = s.Do(ctx, guardedNothing) }},
		{"Call", func(ctx context.Context, s *guard.Stack) { _, _ = guard.Call(ctx, s, get) }},
		{"Run", func(ctx context.Context, s *guard.Stack) { _, _ = guard.Run(ctx, s, try, nil) }},
		{"Open", func(ctx context.Context, s *guard.Stack) { _, a, _ := guard.Open(ctx, s, try, nil); a.Finish(nil) }},
		{"Acquire", func(ctx context.Context, s *guard.Stack) { a, _ := s.Acquire(ctx); a.Finish(nil) }},
		{"Submit", func(ctx context.Context, s *guard.Stack) { _, _ = guard.Submit(ctx, s, get) }},
	} {
		b.Run("api="+c.name+"/impl=quickbreak", func(b *testing.B) {
			limit := guard.Bulkhead(1000)
			if c.name == "Submit" {
				limit = guard.Pool(1000, 0)
			}
			s := cb.Must(guard.New("bench", guard.Retry(), guard.Breaker(cb.Must(cb.New("bench"))), limit))
			got := timeStack(b, s, func(ctx context.Context) { c.call(ctx, s) })
			require.Equal(b, guard.AttemptStats{Successes: uint64(b.N)}, got)
		})
	}
}

func BenchmarkGuardTrouble(b *testing.B) {
	down := errors.New("down")
	fail := func(context.Context) error { return down }
	for _, c := range []struct {
		name    string
		opts    []guard.Option
		refused bool
	}{
		{"full", []guard.Option{guard.Bulkhead(1)}, true},
		{"ratelimited", []guard.Option{guard.RateLimit(1e-6, 1)}, true},
		{"overbudget", []guard.Option{guard.Retry(), guard.Backoff(0, 0), guard.RetryBudget(0, 1)}, false},
	} {
		b.Run("case="+c.name+"/impl=quickbreak", func(b *testing.B) {
			s := cb.Must(guard.New("bench", c.opts...))
			held := cb.Must(s.Acquire(context.Background()))
			defer held.Finish(nil)
			got := timeStack(b, s, func(ctx context.Context) { _ = s.Do(ctx, fail) })
			require.Equal(b, c.refused, got.Refused == uint64(b.N))
			require.Equal(b, c.refused, got.Failures == 0)
		})
	}
}
