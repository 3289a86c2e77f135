// Package fleet_test runs fleets on a real redis-server.
package fleet_test

import (
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/cb/registry"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

const prefix = "quickbreak:v1:{shop}:"

var errDown = errors.New("down")

func TestMain(m *testing.M) {
	logging.Disable()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if addr := os.Getenv(memberEnv); addr != "" {
		runMember(addr)
		return
	}
	os.Exit(m.Run())
}

func connect(t testing.TB, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr, MaxRetries: -1, DialerRetries: 1})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// warm makes the fleet look long established, to spare a test its warm-up.
func warm(t testing.TB, client redis.Cmdable) {
	require.NoError(t, client.Set(t.Context(), prefix+"since", 1, time.Minute).Err())
}

func startWarm(t testing.TB) (*rig.Redis, *redis.Client) {
	server := rig.StartRedis(t)
	client := connect(t, server.Addr())
	warm(t, client)
	return server, client
}

// An instance has one breaker, and syncs only when told to.
type instance struct {
	*fleet.Fleet
	registry *registry.Registry
	breaker  *cb.Breaker
}

type instances []*instance

func join(t testing.TB, client redis.Scripter, n int, opts ...cb.Option) instances {
	all := make(instances, n)
	for i := range all {
		in := &instance{registry: registry.New()}
		in.breaker = cb.Must(cb.New("payments", append([]cb.Option{cb.OpenFor(time.Hour, time.Hour), cb.TimeWindow(time.Hour, 10)}, opts...)...))
		require.NoError(t, in.registry.AddBreaker(in.breaker))
		in.Fleet = cb.Must(fleet.New(client, "shop", in.registry, fleet.Interval(time.Minute)))
		all[i] = in
	}
	return all
}

func record(b *cb.Breaker, successes, failures int) {
	for i := range successes + failures {
		permit, _ := b.Allow()
		if i < successes {
			permit.Done(nil)
		} else {
			permit.Done(errDown)
		}
	}
}

func (all instances) record(successes, failures int) {
	for _, in := range all {
		record(in.breaker, successes, failures)
	}
}

// sync has every instance sync, so many times over.
func (all instances) sync(t testing.TB, rounds int) {
	t.Helper()
	for range rounds {
		for _, in := range all {
			require.NoError(t, in.Sync(t.Context()))
		}
	}
}

func (all instances) count(is func(*cb.Breaker) bool) (n int) {
	for _, in := range all {
		if is(in.breaker) {
			n++
		}
	}
	return n
}

func (all instances) open() int {
	return all.count(func(b *cb.Breaker) bool { return b.State() == cb.Open })
}

func (all instances) in(mode cb.Mode) int {
	return all.count(func(b *cb.Breaker) bool { return b.Mode() == mode })
}
