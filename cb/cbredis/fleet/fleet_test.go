package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// scripted is a server whose every reply is the test's.
type scripted struct {
	redis.Scripter
	reply func() (any, error)
}

func (s scripted) EvalSha(context.Context, string, []string, ...any) *redis.Cmd {
	return redis.NewCmdResult(s.reply())
}

func TestBadSettings(t *testing.T) {
	refused := func(want string, client redis.Scripter, name string, breakers *registry.Registry, opts ...fleet.Option) {
		_, err := fleet.New(client, name, breakers, opts...)
		assert.ErrorContains(t, err, want)
	}
	refused("client is nil", nil, "shop", registry.New())
	refused("name is empty", scripted{}, "", registry.New())
	refused("registry is nil", scripted{}, "shop", nil)
	refused("Logger is nil", scripted{}, "shop", registry.New(), fleet.Logger(nil))
	refused("Interval is 5ns, want from 10ms to 1h", scripted{}, "shop", registry.New(), fleet.Interval(5))

	control := cb.Must(fleet.NewControl(scripted{}, "shop"))
	assert.ErrorContains(t, control.Override(t.Context(), "a", cb.Auto, time.Hour), "the mode is auto")
	assert.ErrorContains(t, control.Override(t.Context(), "a", cb.ForcedOpen, 0), "the duration is 0s")
	assert.ErrorContains(t, control.Override(t.Context(), "a", cb.ForcedOpen, fleet.MaxDuration+1), "at most 168h")
	assert.ErrorContains(t, control.Release(t.Context(), ""), "name is empty")
}

func TestNonsenseRepliesAreErrors(t *testing.T) {
	for _, reply := range []any{"OK", int64(1), []any{}, []any{"noon", ""}, []any{"1", "", "geo", "1 1 sideways"}} {
		f := cb.Must(fleet.New(scripted{reply: func() (any, error) { return reply, nil }}, "shop", registry.New(),
			fleet.Logger(slog.New(slog.DiscardHandler))))
		assert.Error(t, f.Sync(t.Context()), reply)
	}
}

func TestRunKeepsItsIntervalAndLogsAnOutageOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		last := start
		server := scripted{reply: func() (any, error) {
			assert.Less(t, time.Since(last), time.Second)
			if last = time.Now(); last.Sub(start) > 10*time.Second && last.Sub(start) < 90*time.Second {
				return nil, errors.New("down")
			}
			return []any{"1", ""}, nil
		}}
		var log bytes.Buffer
		f := cb.Must(fleet.New(server, "shop", registry.New(), fleet.Logger(slog.New(slog.NewTextHandler(&log, nil)))))
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
		defer cancel()
		f.Run(ctx)

		status := f.Status()
		assert.InDelta(t, 122, status.Syncs, 12)
		assert.InDelta(t, 97, status.Failures, 10)
		assert.Equal(t, last, status.LastSync)
		assert.Equal(t, 2, strings.Count(log.String(), "\n"), log.String())
	})
}

func TestOnlyAFailingInstanceSyncsTwiceAsOften(t *testing.T) {
	for outcome, want := range map[cb.Outcome]float64{cb.Success: 10, cb.Failure: 20} {
		synctest.Test(t, func(t *testing.T) {
			b, breakers := cb.Must(cb.New("payments")), registry.New()
			assert.NoError(t, breakers.AddBreaker(b))
			permit, _ := b.Allow()
			permit.Record(outcome)
			f := cb.Must(fleet.New(scripted{reply: func() (any, error) { return []any{"1", ""}, nil }}, "shop", breakers))
			ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
			defer cancel()
			f.Run(ctx)
			assert.InDelta(t, want, f.Status().Syncs, 2, outcome)
		})
	}
}
