package rig

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

const clusterSlots = 16384

// RedisCluster is the masters of a Redis Cluster, in the order of their slots.
type RedisCluster []*Redis

// StartRedisCluster starts n masters that share the slots evenly. Each goes on
// serving its own when another is down. Forming a cluster takes about two seconds.
func StartRedisCluster(t testing.TB, n int) RedisCluster {
	t.Helper()
	ctx := t.Context()
	var cluster RedisCluster
	var clients []*redis.Client
	for i := range n {
		bus := FreePort(t)
		node := StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-require-full-coverage", "no")
		client := redis.NewClient(&redis.Options{Addr: node.Addr()})
		defer client.Close()
		require.NoError(t, client.ClusterAddSlotsRange(ctx, i*clusterSlots/n, (i+1)*clusterSlots/n-1).Err())
		for _, earlier := range clients {
			require.NoError(t, earlier.Do(ctx, "cluster", "meet", loopback, node.port, bus).Err())
		}
		cluster, clients = append(cluster, node), append(clients, client)
	}
	for _, client := range clients {
		require.Eventually(t, func() bool {
			info := client.ClusterInfo(ctx).Val()
			return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_slots_ok:16384")
		}, startTimeout, 20*time.Millisecond, "the cluster did not form")
	}
	return cluster
}

// Addrs returns each master's host and port.
func (c RedisCluster) Addrs() []string {
	addrs := make([]string, len(c))
	for i, node := range c {
		addrs[i] = node.Addr()
	}
	return addrs
}
