package redis_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func nodeSet(clock *rig.Clock) *keyed.Set[string] {
	return cb.Must(keyed.New[string]("cache", keyed.Each(cb.Consecutive(2), cb.Probes(1), cb.Clock(clock.Now))))
}

// keyOn returns a key that lives on the server at addr.
func keyOn(addr string, owner func(key string) (*redis.Client, error)) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint("key", i); cb.Must(owner(key)).Options().Addr == addr {
			return key
		}
	}
}

// oneNodeDown kills the server that holds the key lost, and checks that the key kept is unharmed.
func oneNodeDown(t *testing.T, client redis.UniversalClient, server *rig.Redis, b *cb.Breaker, clock *rig.Clock, lost, kept string) {
	ctx := t.Context()
	server.Kill()
	for i := 0; b.State() == cb.Closed; i++ {
		require.Less(t, i, 10, "it never opens")
		require.Error(t, client.Incr(ctx, lost).Err())
	}
	assert.ErrorIs(t, client.Incr(ctx, lost).Err(), cb.ErrOpen)
	assert.NoError(t, client.Incr(ctx, kept).Err())

	cmds, err := pipelined(ctx, client.Pipeline(), []any{"incr", kept}, []any{"incr", lost})
	assert.ErrorIs(t, err, cb.ErrOpen)
	assert.NoError(t, cmds[0].Err())
	assert.ErrorIs(t, cmds[1].Err(), cb.ErrOpen)
	cmds, _ = pipelined(ctx, client.TxPipeline(), []any{"incr", lost})
	assert.ErrorIs(t, cmds[0].Err(), cb.ErrOpen)

	// A cluster's node answers CLUSTERDOWN for its first two seconds.
	server.Restart()
	require.Eventually(t, func() bool {
		clock.Advance(time.Minute)
		return client.Incr(ctx, lost).Err() == nil
	}, time.Minute, 50*time.Millisecond)
	assert.Equal(t, cb.Closed, b.State())
}

func TestCluster(t *testing.T) {
	t.Parallel()
	nodes, clock := rig.StartRedisCluster(t, 2), new(rig.Clock)
	set := nodeSet(clock)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: nodes.Addrs(), DialerRetries: 1})
	defer client.Close()
	cbredis.PerClusterNode(client, set)

	owner := func(key string) (*redis.Client, error) { return client.MasterForKey(t.Context(), key) }
	lost, kept := nodes[0].Addr(), nodes[1].Addr()
	oneNodeDown(t, client, nodes[0], set.Get(lost), clock, keyOn(lost, owner), keyOn(kept, owner))
	assert.Zero(t, set.Get(kept).Totals().Failures)
}

func TestRing(t *testing.T) {
	t.Parallel()
	first, later, clock := rig.StartRedis(t), rig.StartRedis(t), new(rig.Clock)
	set := nodeSet(clock)
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": first.Addr()}, HeartbeatFrequency: time.Hour, DialerRetries: 1})
	defer ring.Close()
	cbredis.PerRingShard(ring, set)
	ring.SetAddrs(map[string]string{"a": first.Addr(), "b": later.Addr()})

	onFirst, onLater := keyOn(first.Addr(), ring.GetShardClientForKey), keyOn(later.Addr(), ring.GetShardClientForKey)
	oneNodeDown(t, ring, first, set.Get(first.Addr()), clock, onFirst, onLater)
	oneNodeDown(t, ring, later, set.Get(later.Addr()), clock, onLater, onFirst)
}

func TestAnOpenBreakerMovesNoKeyInARing(t *testing.T) {
	set, addr := nodeSet(new(rig.Clock)), rig.StartRedis(t).Addr()
	var beats atomic.Int32
	ring := redis.NewRing(&redis.RingOptions{
		Addrs: map[string]string{"a": addr}, HeartbeatFrequency: time.Millisecond,
		HeartbeatFn: func(ctx context.Context, shard *redis.Client) bool {
			defer beats.Add(1)
			return shard.Ping(ctx).Err() == nil
		},
	})
	defer ring.Close()
	cbredis.PerRingShard(ring, set)
	set.SetMode(cb.ForcedOpen)
	beats.Store(0)
	require.Eventually(t, func() bool { return beats.Load() > 5 }, time.Minute, time.Millisecond)
	assert.Equal(t, 1, ring.Len())
	assert.ErrorIs(t, ring.Get(t.Context(), "key").Err(), cb.ErrOpen)
}
