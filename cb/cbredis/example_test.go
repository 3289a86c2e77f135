package cbredis_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func ExampleHook() {
	b := cb.Must(cb.New("cache"))
	rdb := redis.NewClient(&redis.Options{Addr: "cache.invalid:6379"})
	defer rdb.Close()
	rdb.AddHook(cbredis.Hook(b))

	b.SetMode(cb.ForcedOpen)
	err := rdb.Get(context.Background(), "user:7").Err()
	fmt.Println(errors.Is(err, cb.ErrOpen))
	// Output: true
}

func ExampleGuardedHook() {
	stack := cb.Must(guard.New("cache", guard.Breaker(cb.Must(cb.New("cache"))), guard.Timeout(50*time.Millisecond), guard.Retry()))
	rdb := redis.NewClient(&redis.Options{Addr: "cache.invalid:6379", MaxRetries: -1, ContextTimeoutEnabled: true})
	defer rdb.Close()
	rdb.AddHook(cbredis.GuardedHook(stack))
}

func ExamplePerClusterNode() {
	nodes := cb.Must(keyed.New[string]("cache"))
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{"cache.invalid:6379"}})
	defer cluster.Close()
	cbredis.PerClusterNode(cluster, nodes)
}
