package peers

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/go-kratos/aegis/circuitbreaker/sre"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// timeHealthyCalls times call on every core, and checks that none was refused.
func timeHealthyCalls(b *testing.B, call func() error) {
	var refused atomic.Int64
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if call() != nil {
				refused.Add(1)
			}
		}
	})
	require.Zero(b, refused.Load())
}

// Three attempts around a breaker with a 10 s window around a bulkhead.
func BenchmarkGuardStack(b *testing.B) {
	b.Run("case=healthy/impl=quickbreak", func(b *testing.B) {
		s := cb.Must(guard.New("bench", guard.Retry(), guard.Breaker(cb.Must(cb.New("bench"))), guard.Bulkhead(1000)))
		ctx := context.Background()
		timeHealthyCalls(b, func() error { return s.Do(ctx, func(context.Context) error { return nil }) })
	})
	b.Run("case=healthy/impl=failsafe", func(b *testing.B) {
		executor := failsafe.With[any](
			retrypolicy.NewBuilder[any]().WithMaxAttempts(3).WithBackoff(50*time.Millisecond, 5*time.Second).Build(),
			circuitbreaker.NewBuilder[any]().WithFailureRateThreshold(0.5, 20, 10*time.Second).Build(),
			bulkhead.New[any](1000),
		)
		timeHealthyCalls(b, func() error { return executor.Run(func() error { return nil }) })
	})
}

// K = 2 over two minutes. aegis sums its buckets on each call, and keeps its
// default of 10.
func BenchmarkGuardThrottle(b *testing.B) {
	b.Run("case=healthy/impl=quickbreak", func(b *testing.B) {
		s := cb.Must(guard.New("bench", guard.Throttle()))
		ctx := context.Background()
		timeHealthyCalls(b, func() error { return s.Do(ctx, func(context.Context) error { return nil }) })
	})
	b.Run("case=healthy/impl=aegis", func(b *testing.B) {
		throttle := sre.NewBreaker(sre.WithSuccess(0.5), sre.WithWindow(2*time.Minute))
		timeHealthyCalls(b, func() error {
			err := throttle.Allow()
			if err == nil {
				throttle.MarkSuccess()
			}
			return err
		})
	})
}
