package redis_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func TestKeyedWithAStack(t *testing.T) {
	ctx := t.Context()
	set := cb.Must(keyed.New[string]("cache", keyed.Each(cb.Consecutive(2), staysOpen)))
	stack := cb.Must(guard.New("cache", guard.Bulkhead(1)))
	byName := func(_ context.Context, cmd redis.Cmder) string { return cmd.Name() }
	o := options(rig.StartRedis(t).Addr())
	o.OnConnect = func(ctx context.Context, conn *redis.Conn) error { return conn.Ping(ctx).Err() }
	client := connect(t, o, cbredis.KeyedHook(set, byName, cbredis.Guard(stack)))

	require.Equal(t, redis.Nil, client.Get(ctx, "key").Err(), "OnConnect needs no slot of its own")
	for range 2 {
		require.ErrorContains(t, client.Do(ctx, fail("BUSY a script is running")...).Err(), "BUSY")
	}
	_, err := pipelined(ctx, client.TxPipeline(), fail("ERR unseen"))
	assert.ErrorIs(t, err, cb.ErrOpen)
	assert.Equal(t, redis.Nil, client.Get(ctx, "key").Err())
	assert.Equal(t, guard.AttemptStats{Successes: 2, Failures: 2, Refused: 1}, stack.Stats().Attempts)
}

func TestOnlyWhatIsSafeIsRetried(t *testing.T) {
	ctx, server := t.Context(), rig.StartRedis(t)
	direct := connect(t, options(server.Addr()))
	get, incr := []any{"get", "n"}, []any{"incr", "n"}
	everything := cbredis.Retryable(func(redis.Cmder) bool { return true })
	for name, c := range map[string]struct {
		commands [][]any
		pipe     func(*redis.Client) redis.Pipeliner
		opts     []cbredis.Option
		retried  bool
		n        string
	}{
		"read":                  {commands: [][]any{get}, retried: true, n: "0"},
		"write":                 {commands: [][]any{incr}, n: "1"},
		"write, if asked":       {commands: [][]any{incr}, opts: []cbredis.Option{everything}, retried: true, n: "2"},
		"pipeline of reads":     {commands: [][]any{get, get}, pipe: (*redis.Client).Pipeline, retried: true, n: "0"},
		"pipeline with a write": {commands: [][]any{get, incr}, pipe: (*redis.Client).Pipeline, n: "1"},
		"transaction":           {commands: [][]any{incr}, pipe: (*redis.Client).TxPipeline, opts: []cbredis.Option{everything}, n: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := rig.StartProxy(t, server.Addr())
			// The stack draws a number for its backoff just before it retries.
			stack := cb.Must(guard.New("cache", guard.Retry(), guard.Random(func() float64 { proxy.Mend(); return 0 })))
			o := options(proxy.Addr())
			o.PoolSize = 1
			client := connect(t, o, cbredis.GuardedHook(stack, c.opts...))
			if c.pipe == nil {
				require.NoError(t, client.Set(ctx, "n", 0, 0).Err())
			} else {
				cb.Must(pipelined(ctx, client.Pipeline(), []any{"set", "n", 0}))
			}

			proxy.LoseReplies()
			var cmds []redis.Cmder
			if c.pipe == nil {
				cmds = append(cmds, client.Do(ctx, c.commands[0]...))
			} else {
				cmds, _ = pipelined(ctx, c.pipe(client), c.commands...)
			}
			for _, cmd := range cmds {
				assert.Equal(t, c.retried, cmd.Err() == nil, cmd)
			}
			assert.Equal(t, c.n, direct.Get(ctx, "n").Val())
		})
	}
}

func TestARetryNeverLosesAWatch(t *testing.T) {
	ctx, proxy := t.Context(), rig.StartProxy(t, rig.StartRedis(t).Addr())
	stack := cb.Must(guard.New("cache", guard.Retry(), guard.Random(func() float64 { proxy.Mend(); return 0 })))
	client := connect(t, options(proxy.Addr()), cbredis.GuardedHook(stack))
	require.NoError(t, client.Set(ctx, "n", 0, 0).Err())
	assert.Error(t, client.Watch(ctx, func(tx *redis.Tx) error {
		proxy.Reset()
		return tx.Get(ctx, "n").Err()
	}, "n"), "the read must not succeed on a new connection, which watches nothing")
}

func TestReadOnlyAgreesWithTheServer(t *testing.T) {
	commands := cb.Must(connect(t, options(rig.StartRedis(t).Addr())).Command(t.Context()).Result())
	listed := 0
	for name, info := range commands {
		if cbredis.ReadOnly(redis.NewCmd(t.Context(), name)) {
			listed++
			assert.NotContains(t, strings.Join(info.Flags, " "), "write", name)
		}
	}
	assert.Greater(t, listed, 70)
}

func TestTimeoutSparesBlockingCommands(t *testing.T) {
	proxy, b := rig.StartProxy(t, rig.StartRedis(t).Addr()), cb.Must(cb.New("cache"))
	stack := cb.Must(guard.New("cache", guard.Breaker(b), guard.Timeout(patience)))
	client := connect(t, options(proxy.Addr()), cbredis.GuardedHook(stack))
	assert.Equal(t, redis.Nil, client.Do(t.Context(), "blpop", "queue", (3*patience).Seconds()).Err())

	proxy.Latency(time.Second)
	assert.ErrorIs(t, client.Get(t.Context(), "key").Err(), context.DeadlineExceeded)
	assert.Equal(t, cb.Totals{Successes: 1, Failures: 1}, b.Totals())
	assert.EqualValues(t, 1, stack.Stats().Timeout.Expired)
}
