package fleet_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func TestOverrideAndRelease(t *testing.T) {
	_, client := startWarm(t)
	all := join(t, client, 3)
	all[2].breaker.SetMode(cb.MetricsOnly)
	control := cb.Must(fleet.NewControl(client, "shop"))

	require.NoError(t, control.Override(t.Context(), "payments", cb.ForcedOpen, time.Hour))
	all = append(all, join(t, client, 1)...)
	all.sync(t, 1)
	for _, in := range all {
		assert.ErrorIs(t, in.breaker.Do(t.Context(), func(context.Context) error { return nil }), cb.ErrOpen)
	}
	overrides, err := control.Overrides(t.Context())
	require.NoError(t, err)
	require.Len(t, overrides, 1)
	assert.Equal(t, cb.ForcedOpen, overrides[0].Mode)
	assert.InDelta(t, time.Hour, overrides[0].Left, float64(time.Minute))

	require.NoError(t, control.Release(t.Context(), "payments"))
	all.sync(t, 1)
	assert.Equal(t, 3, all.in(cb.Auto))
	assert.Equal(t, cb.MetricsOnly, all[2].breaker.Mode())
	overrides, err = control.Overrides(t.Context())
	require.NoError(t, err)
	assert.Empty(t, overrides)
}

func TestRestartLosesNeitherAnOverrideNorItsRelease(t *testing.T) {
	server, client := startWarm(t)
	all := join(t, client, 3)
	require.NoError(t, all[0].Override(t.Context(), "payments", cb.ForcedOpen, time.Hour))
	all.sync(t, 1)

	server.Kill()
	require.Error(t, all[0].Sync(t.Context()))
	assert.Error(t, all[0].Status().Err)
	assert.EqualValues(t, 1, all[0].Status().Failures)

	server.Restart()
	all = append(all, join(t, client, 1)...)
	all.sync(t, 1)
	assert.Equal(t, 4, all.in(cb.ForcedOpen), "the newcomer gets what the others put back")
	assert.NoError(t, all[0].Status().Err)

	// The first instance misses the release, and is the first to reach an empty Redis.
	require.NoError(t, all[1].Release(t.Context(), "payments"))
	all[1:].sync(t, 1)
	server.Restart()
	all.sync(t, 1)
	assert.Equal(t, 3, all[1:].in(cb.Auto))
	all.sync(t, 1)
	assert.Equal(t, 4, all.in(cb.Auto))
}

func TestBreakersCarryOnWhileRedisHangs(t *testing.T) {
	server, _ := startWarm(t)
	proxy := rig.StartProxy(t, server.Addr())
	in := join(t, connect(t, proxy.Addr()), 1)[0]
	require.NoError(t, in.Sync(t.Context()))

	proxy.BlackHole()
	hung := make(chan error, 1)
	go func() { hung <- in.Sync(t.Context()) }()
	record(in.breaker, 10, 10)
	assert.Equal(t, cb.ReasonFailureRate, in.breaker.Stats().Reason)
	assert.EqualValues(t, 1, in.Status().Syncs)
	assert.Empty(t, hung)

	server.Kill()
	assert.Error(t, <-hung)
}

func TestALateReplyIsNotActedOn(t *testing.T) {
	server, client := startWarm(t)
	proxy := rig.StartProxy(t, server.Addr())
	all, late := join(t, client, 4), join(t, client, 1)
	late[0].Fleet = cb.Must(fleet.New(connect(t, proxy.Addr()), "shop", late[0].registry))
	late.sync(t, 1)
	all.record(0, 5)
	all.sync(t, 1)

	proxy.Latency(100 * time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, late[0].Sync(ctx), context.DeadlineExceeded)
	assert.Zero(t, late.open())

	proxy.Mend()
	late.sync(t, 1)
	assert.Equal(t, 1, late.open(), "the trip is told again")
}

func TestForcingOpenTheFleetsOwnClientCanBeUndone(t *testing.T) {
	_, client := startWarm(t)
	all := join(t, client, 1)
	client.AddHook(cbredis.Hook(all[0].breaker))
	require.NoError(t, all[0].Override(t.Context(), "payments", cb.ForcedOpen, time.Hour))
	all.sync(t, 1)
	require.ErrorIs(t, client.Ping(t.Context()).Err(), cb.ErrOpen)

	require.NoError(t, all[0].Release(t.Context(), "payments"))
	all.sync(t, 1)
	assert.NoError(t, client.Ping(t.Context()).Err())
}

func TestTooManyOverridesAreRefused(t *testing.T) {
	_, client := startWarm(t)
	issued := client.Time(t.Context()).Val().UnixMicro()
	records := map[string]any{}
	for i := range fleet.MaxOverrides {
		records[fmt.Sprint(i)] = fmt.Sprint(issued, " 60000000 disabled")
	}
	require.NoError(t, client.HSet(t.Context(), prefix+"overrides", records).Err())

	control := cb.Must(fleet.NewControl(client, "shop"))
	assert.ErrorContains(t, control.Override(t.Context(), "one more", cb.ForcedOpen, time.Hour), "1000 names have overrides")
	assert.NoError(t, control.Release(t.Context(), "7"))
	overrides, err := control.Overrides(t.Context())
	require.NoError(t, err)
	assert.Len(t, overrides, fleet.MaxOverrides-1)
}
