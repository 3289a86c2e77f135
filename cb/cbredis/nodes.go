package cbredis

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// PerClusterNode gives each node of a cluster the breaker of its address in set,
// so that one node's outage rejects only the keys on that node. Call it before
// the client's first command, which is when go-redis makes the nodes.
func PerClusterNode(cluster *redis.ClusterClient, set *keyed.Set[string], opts ...Option) {
	cluster.OnNewNode(nodeHooker(set, opts))
}

// PerRingShard is PerClusterNode for a ring's shards, those that SetAddrs adds
// later included. Call it straight after redis.NewRing. The ring's heartbeat
// passes the breakers, so an open one moves no key to another shard.
func PerRingShard(ring *redis.Ring, set *keyed.Set[string], opts ...Option) {
	addHook := nodeHooker(set, opts)
	// OnNewNode misses the shards that the ring was made with.
	for _, shard := range ring.GetShardClients() {
		addHook(shard)
	}
	ring.OnNewNode(addHook)
}

func nodeHooker(set *keyed.Set[string], opts []Option) func(*redis.Client) {
	if set == nil {
		panic("cbredis: a hook per node with a nil set")
	}
	return func(node *redis.Client) {
		addr := node.Options().Addr
		h := newHook(func(context.Context, redis.Cmder) *cb.Breaker { return set.Get(addr) }, opts)
		h.node = true
		node.AddHook(h)
	}
}
