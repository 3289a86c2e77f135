package peers

import (
	"context"
	"errors"
	"testing"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis"
)

func redisFailed(err error) bool { return err != nil && !errors.Is(err, redis.Nil) }

// redisHooks each wrap a command, and tell how many successes they have counted.
// The peers' are the least that a user would write, on their default settings.
var redisHooks = []struct {
	impl string
	wrap func(next redis.ProcessHook) (wrapped redis.ProcessHook, successes func() uint64)
}{
	{"quickbreak", func(next redis.ProcessHook) (redis.ProcessHook, func() uint64) {
		b := cb.Must(cb.New("cache"))
		return cbredis.Hook(b).ProcessHook(next), func() uint64 { return b.Totals().Successes }
	}},
	{"gobreaker", func(next redis.ProcessHook) (redis.ProcessHook, func() uint64) {
		b := gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{IsSuccessful: func(err error) bool { return !redisFailed(err) }})
		return func(ctx context.Context, cmd redis.Cmder) error {
			_, err := b.Execute(func() (struct{}, error) { return struct{}{}, next(ctx, cmd) })
			return err
		}, func() uint64 { return uint64(b.Counts().TotalSuccesses) }
	}},
	{"failsafe-go", func(next redis.ProcessHook) (redis.ProcessHook, func() uint64) {
		b := circuitbreaker.NewBuilder[any]().HandleIf(func(_ any, err error) bool { return redisFailed(err) }).Build()
		executor := failsafe.With(b)
		return func(ctx context.Context, cmd redis.Cmder) error {
			return executor.Run(func() error { return next(ctx, cmd) })
		}, func() uint64 { return uint64(b.Metrics().Successes()) }
	}},
}

// BenchmarkRedisHook times a hook around a command that does nothing.
func BenchmarkRedisHook(b *testing.B) {
	for _, c := range []struct {
		name   string
		answer error
	}{{"hit", nil}, {"miss", redis.Nil}} {
		for _, hook := range redisHooks {
			b.Run("case="+c.name+"/impl="+hook.impl, func(b *testing.B) {
				process, successes := hook.wrap(func(context.Context, redis.Cmder) error { return c.answer })
				b.ReportAllocs()
				b.RunParallel(func(pb *testing.PB) {
					ctx := context.Background()
					cmd := redis.NewStringCmd(ctx, "get", "key")
					for pb.Next() {
						if err := process(ctx, cmd); err != c.answer { //nolint:errorlint // it must come back bare
							b.Error(err)
							return
						}
					}
				})
				require.NotZero(b, successes())
			})
		}
	}
}

// BenchmarkRedisPipelineHook shows what the hook spends on looking through a pipeline.
func BenchmarkRedisPipelineHook(b *testing.B) {
	breaker := cb.Must(cb.New("cache"))
	process := cbredis.Hook(breaker).ProcessPipelineHook(func(context.Context, []redis.Cmder) error { return nil })
	b.Run("commands=100/impl=quickbreak", func(b *testing.B) {
		b.ReportAllocs()
		b.RunParallel(func(pb *testing.PB) {
			ctx, cmds := context.Background(), make([]redis.Cmder, 100)
			for i := range cmds {
				cmds[i] = redis.NewStringCmd(ctx, "get", "key")
			}
			for pb.Next() {
				_ = process(ctx, cmds)
			}
		})
		require.Equal(b, cb.Totals{Successes: breaker.Totals().Successes}, breaker.Totals())
	})
}
