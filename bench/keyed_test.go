package bench

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func shardName(i int) string { return "shard-" + strconv.Itoa(i) }

func callShard(b *cb.Breaker, outcome cb.Outcome) {
	permit, _ := b.Allow()
	permit.Record(outcome)
}

func heapInUse() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// BenchmarkKeyedSize times Get, Allow and Done on known keys, taken in a shuffled
// order. B/key is the memory of a key that has had one call.
func BenchmarkKeyedSize(b *testing.B) {
	for _, n := range []int{1, 64, 10_000, 1_000_000} {
		benchmarkKnownKeys(b, "string", n, shardName)
	}
	type route struct {
		host string
		port int
	}
	benchmarkKnownKeys(b, "int", 64, func(i int) int { return i })
	benchmarkKnownKeys(b, "struct", 64, func(i int) route { return route{shardName(i), 443} })
}

func benchmarkKnownKeys[K comparable](b *testing.B, kind string, n int, key func(int) K) {
	var (
		set    *keyed.Set[K]
		keys   []K
		perKey float64
	)
	b.Run(fmt.Sprintf("key=%s/keys=%d/impl=quickbreak", kind, n), func(b *testing.B) {
		if set == nil {
			set = cb.Must(keyed.New[K]("s", keyed.Limit(n)))
			for i := range n {
				keys = append(keys, key(i))
			}
			before := heapInUse()
			for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
				callShard(set.Get(keys[i]), cb.Success)
			}
			perKey = (heapInUse() - before) / float64(n)
		}
		b.ReportAllocs()
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for i := rand.IntN(n); pb.Next(); i++ {
				if i == n {
					i = 0
				}
				permit, _ := set.Get(keys[i]).Allow()
				permit.Done(nil)
			}
		})
		b.StopTimer()
		if n >= 10_000 {
			b.ReportMetric(perKey, "B/key")
		}
		require.Equal(b, n, set.Len())
		require.Zero(b, set.Totals().Rejected)
	})
}

// BenchmarkKeyedChurn times a call on a new key in a full set, so that each evicts
// another. The cost should not grow with the limit, beyond missing the caches.
func BenchmarkKeyedChurn(b *testing.B) {
	for _, outcome := range []cb.Outcome{cb.Success, cb.Failure} {
		for _, limit := range []int{100, 10_000, 1_000_000} {
			var last atomic.Int64
			churn := func(set *keyed.Set[int64]) { callShard(set.Get(last.Add(1)), outcome) }
			full := sync.OnceValue(func() *keyed.Set[int64] {
				set := cb.Must(keyed.New[int64]("s", keyed.Limit(limit)))
				// The first eviction sorts out all the failures that came before.
				for range limit + 1 {
					churn(set)
				}
				runtime.GC()
				return set
			})
			b.Run(fmt.Sprintf("calls=%v/limit=%d/impl=quickbreak", outcome, limit), func(b *testing.B) {
				set := full()
				b.ReportAllocs()
				b.ResetTimer()
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						churn(set)
					}
				})
				b.StopTimer()
				require.Equal(b, limit, set.Len())
			})
		}
	}
}

// BenchmarkKeyedPick times Pick and Done, with every host in and with a tenth out.
func BenchmarkKeyedPick(b *testing.B) {
	for _, tc := range []struct{ hosts, out int }{{10, 0}, {10, 1}, {1000, 0}, {1000, 100}} {
		b.Run(fmt.Sprintf("hosts=%d/out=%d/impl=quickbreak", tc.hosts, tc.out), func(b *testing.B) {
			pool := cb.Must(keyed.NewPool("p", rand.Perm(tc.hosts)))
			for host := range tc.out {
				sick, _ := pool.Lookup(host)
				for range 5 {
					callShard(sick, cb.Failure)
				}
			}
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					_, permit, _ := pool.Pick()
					permit.Done(nil)
				}
			})
			b.StopTimer()
			stats := pool.Stats()
			require.Equal(b, tc.out, stats.Open)
			require.EqualValues(b, b.N, stats.Total.Successes)
		})
	}
}
