package cbredis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
)

// The tests with real servers are in the module integration.

type reply string

func (r reply) Error() string { return string(r) }
func (reply) RedisError()     {}

func TestOutcome(t *testing.T) {
	for want, errs := range map[cb.Outcome][]error{
		cb.Success: {redis.Nil, redis.TxFailedErr, redis.ErrNoScript, reply("MOVED 1 a:1"), reply("BUSYKEY exists"), reply("NOAUTH no")},
		cb.Ignored: {redis.ErrClosed, redis.ErrPoolTimeout, redis.ErrPoolExhausted},
		cb.Failure: {
			io.EOF, context.DeadlineExceeded, errors.New("redis: all ring shards are down"),
			reply("LOADING wait"), reply("ERR LOADING wait"), reply("BUSY script"), reply("MISCONF disk"), reply("READONLY replica"),
			reply("MASTERDOWN link"), reply("CLUSTERDOWN"), reply("TRYAGAIN keys"), reply("ERR max number of clients reached"),
		},
	} {
		for _, err := range errs {
			assert.Equal(t, want, Outcome(err), err)
			assert.Equal(t, want, Outcome(fmt.Errorf("wrapped: %w", err)), err)
		}
	}
}

func command(text string) redis.Cmder {
	var args []any
	for word := range strings.FieldsSeq(text) {
		args = append(args, word)
	}
	return redis.NewCmd(context.Background(), args...)
}

func TestKindOf(t *testing.T) {
	for want, texts := range map[kind][]string{
		housekeeping: {"HELLO 3", "auth secret", "client SETINFO LIB-NAME x", "unwatch"},
		ordinary: {
			"", "get hello", "client", "client list", "xreadgroup", "xread streams block 0",
			"xreadgroup group block block streams a >", "ts.read block 0",
		},
		blocking: {
			"BLPOP a 0", "wait 1 0", "xread count 1 BLOCK 0 streams a $",
			"xreadgroup group streams streams block 0 streams a >", "TS.READ a 0 BLOCK 1 1",
		},
	} {
		for _, text := range texts {
			assert.Equal(t, want, kindOf(command(text)), text)
		}
	}
}

func TestExemptPassesEveryHook(t *testing.T) {
	type key struct{}
	b := cb.Must(cb.New("cache"))
	b.SetMode(cb.ForcedOpen)
	process := Hook(b).ProcessHook(Hook(b).ProcessHook(func(ctx context.Context, _ redis.Cmder) error {
		assert.Equal(t, "kept", ctx.Value(key{}))
		return redis.Nil
	}))
	assert.Equal(t, redis.Nil, process(Exempt(context.WithValue(t.Context(), key{}, "kept")), command("get a")))
	assert.Equal(t, cb.Totals{}, b.Totals())
}

func TestAProbeOfOneBreakerDoesNotPassAnother(t *testing.T) {
	outer, inner := cb.Must(cb.New("outer")), cb.Must(cb.New("inner"))
	outer.TripFor(0)
	inner.SetMode(cb.ForcedOpen)
	process := Hook(outer).ProcessHook(Hook(inner).ProcessHook(nil))
	assert.ErrorIs(t, process(t.Context(), command("get a")), cb.ErrOpen)
	assert.EqualValues(t, 1, outer.Totals().Ignored)
}

func TestTheBreakersClassifyMayForgive(t *testing.T) {
	b := cb.Must(cb.New("cache", cb.Classify(func(error) cb.Outcome { return cb.Success })))
	process := Hook(b).ProcessHook(func(context.Context, redis.Cmder) error { return io.EOF })
	assert.Equal(t, io.EOF, process(t.Context(), command("get a")))
	assert.Equal(t, cb.Totals{Successes: 1}, b.Totals())
}

func TestHealthyCallsDoNotAllocate(t *testing.T) {
	ctx, hook, cmds := t.Context(), Hook(cb.Must(cb.New("cache"))), []redis.Cmder{command("get a"), command("get b")}
	for _, answer := range []error{nil, redis.Nil} {
		process := hook.ProcessHook(func(context.Context, redis.Cmder) error { return answer })
		pipeline := hook.ProcessPipelineHook(func(context.Context, []redis.Cmder) error { return answer })
		assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = process(ctx, cmds[0]), pipeline(ctx, cmds) }), answer)
	}
}

func TestNilArgumentsFailAtOnce(t *testing.T) {
	assert.Panics(t, func() { Hook(nil) })
	assert.Panics(t, func() { GuardedHook(nil) })
	assert.Panics(t, func() { KeyedHook[string](nil, nil) })
}

// overdue is a context in the moment between its deadline and its timer.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestABlockingCommandThatTimesOut(t *testing.T) {
	// A dial that times out matches context.DeadlineExceeded. This one sends nothing.
	_, dial := (&net.Dialer{Deadline: time.Unix(1, 0)}).Dial("tcp", "127.0.0.1:0")
	assert.ErrorIs(t, dial, context.DeadlineExceeded)
	read := &net.OpError{Op: "read", Err: os.ErrDeadlineExceeded}

	for name, c := range map[string]struct {
		ctx  context.Context
		err  error
		want cb.Totals
	}{
		"dialling":                       {t.Context(), dial, cb.Totals{Failures: 1}},
		"dialling, at its deadline":      {overdue{t.Context()}, dial, cb.Totals{Failures: 1}},
		"waiting, by the client's limit": {t.Context(), read, cb.Totals{Failures: 1}},
		"waiting, at its deadline":       {overdue{t.Context()}, read, cb.Totals{Ignored: 1}},
	} {
		b := cb.Must(cb.New("queue"))
		process := Hook(b).ProcessHook(func(context.Context, redis.Cmder) error { return c.err })
		assert.Equal(t, c.err, process(c.ctx, command("blpop jobs 0")), name)
		assert.Equal(t, c.want, b.Totals(), name)
	}
}
