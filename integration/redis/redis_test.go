// Package redis_test runs cbredis against real Redis servers.
package redis_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis"
	"github.com/quickbreak-go/quickbreak/integration/internal/drill"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

// patience is the deadline of a call that is meant to time out.
const patience = 40 * time.Millisecond

var staysOpen = cb.OpenFor(time.Hour, time.Hour)

func TestMain(m *testing.M) {
	logging.Disable()
	os.Exit(m.Run())
}

func options(addr string) *redis.Options {
	return &redis.Options{Addr: addr, MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true}
}

func connect(t *testing.T, options *redis.Options, hooks ...redis.Hook) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	for _, hook := range hooks {
		client.AddHook(hook)
	}
	return client
}

func impatiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func pipelined(ctx context.Context, pipe redis.Pipeliner, commands ...[]any) ([]redis.Cmder, error) {
	for _, args := range commands {
		pipe.Do(ctx, args...)
	}
	return pipe.Exec(ctx)
}

func TestBreakAndMend(t *testing.T) {
	server := rig.StartRedis(t)
	direct := connect(t, &redis.Options{Addr: server.Addr()})
	calls := map[string]func(context.Context, *redis.Client) error{
		"command": func(ctx context.Context, c *redis.Client) error { return c.Incr(ctx, "n").Err() },
		"pipeline": func(ctx context.Context, c *redis.Client) error {
			_, err := pipelined(ctx, c.Pipeline(), []any{"ping"}, []any{"incr", "n"})
			return err
		},
		"transaction": func(ctx context.Context, c *redis.Client) error {
			_, err := pipelined(ctx, c.TxPipeline(), []any{"incr", "n"})
			return err
		},
	}
	for _, c := range []struct{ call, fault string }{
		{"command", "reset"}, {"command", "black hole"}, {"command", "latency"}, {"command", "crash"},
		{"pipeline", "reset"}, {"transaction", "reset"},
	} {
		for _, probes := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s/%s/%d probes", c.call, c.fault, probes), func(t *testing.T) {
				proxy, clock, call := rig.StartProxy(t, server.Addr()), new(rig.Clock), calls[c.call]
				b := cb.Must(cb.New("cache", cb.Consecutive(3), cb.Probes(probes), cb.Clock(clock.Now)))
				// Every probe needs a new connection, with all that a handshake can hold.
				o := options(proxy.Addr())
				o.DB, o.ClientName = 1, "test"
				o.OnConnect = func(ctx context.Context, conn *redis.Conn) error { return conn.Echo(ctx, "hello").Err() }
				client := connect(t, o, cbredis.Hook(b))
				require.NoError(t, call(t.Context(), client))

				mend := drill.Break(c.fault, proxy, server)
				impatientCall := func() error { return call(impatiently(t), client) }
				drill.FailUntilOpen(t, b, impatientCall)
				require.EqualValues(t, 3, b.Totals().Failures)
				clock.Advance(time.Minute)
				drill.FailUntilOpen(t, b, impatientCall)
				require.EqualValues(t, 4, b.Totals().Failures)
				require.Equal(t, cb.ReasonProbeFailed, b.Stats().Reason)

				mend()
				require.NoError(t, direct.ConfigResetStat(t.Context()).Err())
				for range 20 {
					require.ErrorIs(t, call(t.Context(), client), cb.ErrOpen)
				}
				assert.NotContains(t, direct.Info(t.Context(), "commandstats").Val(), "incr", "traffic has stopped")

				clock.Advance(time.Minute)
				for range probes {
					require.Equal(t, cb.HalfOpen, b.State())
					require.NoError(t, call(t.Context(), client))
				}
				assert.Equal(t, cb.Closed, b.State())
			})
		}
	}
}

func TestOutcomes(t *testing.T) {
	ctx, addr := t.Context(), rig.StartRedis(t).Addr()
	direct := connect(t, options(addr))
	require.NoError(t, direct.Set(ctx, "text", "a", 0).Err())
	require.NoError(t, direct.XGroupCreateMkStream(ctx, "stream", "group", "$").Err())
	for name, c := range map[string]struct {
		args          []any
		setting, undo []any
		want          cb.Totals
	}{
		"miss":            {args: []any{"get", "nothing"}, want: cb.Totals{Successes: 100}},
		"NOSCRIPT":        {args: []any{"evalsha", fmt.Sprintf("%040d", 0), 0}, want: cb.Totals{Successes: 100}},
		"WRONGTYPE":       {args: []any{"lpush", "text", 1}, want: cb.Totals{Successes: 100}},
		"BUSYGROUP":       {args: []any{"xgroup", "create", "stream", "group", "$"}, want: cb.Totals{Successes: 100}},
		"unknown command": {args: []any{"nonsense"}, want: cb.Totals{Successes: 100}},
		"bad argument":    {args: []any{"set", "key", struct{}{}}, want: cb.Totals{Ignored: 100}},
		"OOM": {args: []any{"set", "key", 1}, want: cb.Totals{Failures: 20, Trips: 1},
			setting: []any{"config", "set", "maxmemory", 1}, undo: []any{"config", "set", "maxmemory", 0}},
		"NOREPLICAS": {args: []any{"set", "key", 1}, want: cb.Totals{Failures: 20, Trips: 1},
			setting: []any{"config", "set", "min-replicas-to-write", 1}, undo: []any{"config", "set", "min-replicas-to-write", 0}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.setting != nil {
				require.NoError(t, direct.Do(ctx, c.setting...).Err())
				defer direct.Do(ctx, c.undo...)
			}
			want := direct.Do(ctx, c.args...).Err()
			require.Error(t, want)
			b := cb.Must(cb.New("cache", staysOpen))
			client := connect(t, options(addr), cbredis.Hook(b))
			for i := 0; i < 100 && b.State() == cb.Closed; i++ {
				require.Equal(t, want, client.Do(ctx, c.args...).Err())
			}
			assert.Equal(t, c.want, b.Totals())
		})
	}
}

// fail makes the server answer with an error of the test's choice.
func fail(reply string) []any { return []any{"eval", "return redis.error_reply(ARGV[1])", 0, reply} }

func TestMissesAreSuccesses(t *testing.T) {
	ctx, b := t.Context(), cb.Must(cb.New("cache"))
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b))
	for i := range 200 {
		switch {
		case i%50 == 0:
			client.Do(ctx, fail("LOADING Redis is loading")...)
		case i%50 < 10:
			client.Set(ctx, "key", 1, 0)
		default:
			require.True(t, client.Get(ctx, "nothing").Err() == redis.Nil) //nolint:errorlint,testifylint // callers compare it so
		}
	}
	assert.Equal(t, cb.Totals{Successes: 196, Failures: 4}, b.Totals())

	b.TripFor(0)
	for range 3 {
		client.Get(ctx, "nothing")
	}
	assert.Equal(t, cb.Closed, b.State(), "probes that miss close it")
}

func TestPipelines(t *testing.T) {
	ctx, b := t.Context(), cb.Must(cb.New("cache"))
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b))

	_, err := pipelined(ctx, client.Pipeline(), []any{"get", "nothing"}, []any{"ping"})
	require.Equal(t, redis.Nil, err)
	assert.Equal(t, cb.Totals{Successes: 1}, b.Totals())

	cmds, err := pipelined(ctx, client.Pipeline(), []any{"get", "nothing"}, fail("LOADING Redis is loading"), []any{"ping"})
	require.Equal(t, redis.Nil, err)
	assert.NoError(t, cmds[2].Err())
	assert.Equal(t, cb.Totals{Successes: 1, Failures: 1}, b.Totals(), "a miss does not hide a later failure")

	b.SetMode(cb.ForcedOpen)
	for _, pipe := range []redis.Pipeliner{client.Pipeline(), client.TxPipeline()} {
		cmds, err = pipelined(ctx, pipe, []any{"select", 0}, []any{"get", "a"})
		require.ErrorIs(t, err, cb.ErrOpen)
		for _, cmd := range cmds {
			assert.ErrorIs(t, cmd.Err(), cb.ErrOpen)
		}
	}
}

func TestWatch(t *testing.T) {
	ctx, b := t.Context(), cb.Must(cb.New("cache"))
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b))
	err := client.Watch(ctx, func(tx *redis.Tx) error {
		client.Incr(ctx, "n")
		_, err := pipelined(ctx, tx.TxPipeline(), []any{"incr", "n"})
		return err
	}, "n")
	require.Equal(t, redis.TxFailedErr, err)
	assert.Zero(t, b.Totals().Failures)

	conns := client.PoolStats().TotalConns
	require.NoError(t, client.Watch(ctx, func(*redis.Tx) error { b.SetMode(cb.ForcedOpen); return nil }, "n"))
	assert.Zero(t, b.Totals().Rejected, "UNWATCH is not refused")
	assert.Equal(t, conns, client.PoolStats().TotalConns)
}

// during is a hook that runs inside cbredis's, before each command with the given name.
type during struct {
	name string
	run  func()
}

func (d during) DialHook(next redis.DialHook) redis.DialHook { return next }

func (d during) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (d during) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == d.name {
			d.run()
		}
		return next(ctx, cmd)
	}
}

func TestBlockingCommands(t *testing.T) {
	ctx, clock := t.Context(), new(rig.Clock)
	b := cb.Must(cb.New("cache", cb.SlowCalls(time.Second, 1), cb.TimeWindow(time.Hour, 10), cb.Probes(1), cb.Clock(clock.Now)))
	lasts := func() { clock.Advance(2 * time.Second) }
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b), during{name: "blpop", run: lasts}, during{name: "xread", run: lasts})

	client.Do(ctx, "BLPOP", "queue", 0.001)
	client.XRead(ctx, &redis.XReadArgs{Streams: []string{"stream", "$"}, Block: time.Millisecond})
	assert.Equal(t, cb.Counts{Successes: 2}, b.Stats().Window)
	client.XRead(ctx, &redis.XReadArgs{Streams: []string{"block", "0"}, Block: -1})
	assert.Equal(t, cb.Counts{Successes: 3, Slow: 1}, b.Stats().Window, "without BLOCK it is timed")

	require.Error(t, client.BLPop(impatiently(t), 0, "queue").Err())
	assert.Zero(t, b.Totals().Failures, "its caller ran out of time on an empty queue")

	b.TripFor(0)
	client.AddHook(during{name: "blpop", run: func() { assert.NoError(t, client.LPush(ctx, "queue", 1).Err()) }})
	require.NoError(t, client.BLPop(ctx, time.Second, "queue").Err(), "it leaves the only probe to the push that it waits for")
	assert.Equal(t, cb.Closed, b.State())
}

func TestHandshakesAndSubscriptionsAreNotCalls(t *testing.T) {
	b := cb.Must(cb.New("cache", cb.Probes(1)))
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b))
	b.TripFor(0)
	sub := client.Subscribe(t.Context(), "news")
	defer sub.Close()
	cb.Must(sub.Receive(t.Context()))
	assert.Equal(t, cb.HalfOpen, b.State())
	assert.Equal(t, cb.Totals{Trips: 1}, b.Totals())
}

func TestCallersOwnEndings(t *testing.T) {
	b := cb.Must(cb.New("cache"))
	ctx, cancel := context.WithCancel(t.Context())
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b),
		during{name: "get", run: cancel}, during{name: "set", run: func() { panic("in a hook") }})

	require.ErrorIs(t, client.Get(ctx, "key").Err(), context.Canceled)
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	require.ErrorIs(t, client.Ping(expired).Err(), context.DeadlineExceeded)
	assert.Equal(t, cb.Totals{Ignored: 1}, b.Totals())

	assert.PanicsWithValue(t, "in a hook", func() { client.Set(t.Context(), "key", 1, 0) })
	require.NoError(t, client.Close())
	require.ErrorIs(t, client.Ping(t.Context()).Err(), redis.ErrClosed)
	assert.Equal(t, cb.Totals{Ignored: 2, Failures: 1}, b.Totals())
}

func TestClassify(t *testing.T) {
	b := cb.Must(cb.New("cache"))
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b, cbredis.Classify(func(err error) cb.Outcome {
		if errors.Is(err, redis.Nil) {
			return cb.Failure
		}
		return cbredis.Outcome(err)
	})))
	assert.Equal(t, redis.Nil, client.Get(t.Context(), "nothing").Err())
	client.Do(t.Context(), "nonsense")
	assert.Equal(t, cb.Totals{Successes: 1, Failures: 1}, b.Totals())
}

func TestAutoPipelining(t *testing.T) {
	ctx, b := t.Context(), cb.Must(cb.New("cache"))
	client := connect(t, options(rig.StartRedis(t).Addr()), cbredis.Hook(b))
	auto := cb.Must(client.AsyncAutoPipeline())
	send := func() (cmds []*redis.IntCmd) {
		for range 50 {
			cmds = append(cmds, auto.Incr(ctx, "n"))
		}
		return cmds
	}
	for _, cmd := range send() {
		require.NoError(t, cmd.Err())
	}
	assert.NotZero(t, b.Totals().Successes)
	b.SetMode(cb.ForcedOpen)
	for _, cmd := range send() {
		require.ErrorIs(t, cmd.Err(), cb.ErrOpen)
	}
	assert.Equal(t, "50", client.Get(cbredis.Exempt(ctx), "n").Val())
}
