package fleet_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// usage is what a server says that it has spent so far.
type usage struct{ cpu, bytes float64 }

func usageOf(b *testing.B, client *redis.Client) usage {
	info, err := client.InfoMap(b.Context()).Result()
	require.NoError(b, err)
	number := func(section, name string) float64 { return cb.Must(strconv.ParseFloat(info[section][name], 64)) }
	return usage{
		cpu:   number("CPU", "used_cpu_sys") + number("CPU", "used_cpu_user"),
		bytes: number("Stats", "total_net_input_bytes") + number("Stats", "total_net_output_bytes"),
	}
}

// BenchmarkSync measures one instance's sync as Redis feels it, with every
// breaker's window changed since the last and every instance in the pools.
func BenchmarkSync(b *testing.B) {
	for _, c := range []struct{ instances, breakers int }{{10, 0}, {10, 1}, {10, 10}, {10, 100}, {10_000, 1}, {10_000, 10}} {
		b.Run(fmt.Sprintf("instances=%d/breakers=%d/impl=quickbreak", c.instances, c.breakers), func(b *testing.B) {
			_, client := startWarm(b)
			breakers := registry.New()
			for i := range c.breakers {
				require.NoError(b, breakers.AddBreaker(cb.Must(cb.New(fmt.Sprint("dependency-", i)))))
			}
			sync := func(f *fleet.Fleet) {
				for breaker := range breakers.Breakers() {
					record(breaker, 1, 0)
				}
				require.NoError(b, f.Sync(b.Context()))
			}
			members := make([]*fleet.Fleet, c.instances)
			for i := range members {
				members[i] = cb.Must(fleet.New(client, "shop", breakers, fleet.Interval(time.Minute)))
				sync(members[i])
			}

			before := usageOf(b, client)
			for i := 0; b.Loop(); i++ {
				sync(members[i%len(members)])
			}
			after := usageOf(b, client)
			var memory int64
			for _, key := range client.Keys(b.Context(), "*").Val() {
				memory += client.MemoryUsage(b.Context(), key, 0).Val()
			}
			b.ReportMetric((after.cpu-before.cpu)*1e6/float64(b.N), "redis-µs/op")
			b.ReportMetric((after.bytes-before.bytes)/float64(b.N), "wire-B/op")
			b.ReportMetric(float64(memory)/float64(c.instances), "redis-B/instance")
			require.Zero(b, members[0].Status().Trips)
		})
	}
}

// BenchmarkAllow times a healthy call alone, and in a fleet that syncs a hundred times a second.
func BenchmarkAllow(b *testing.B) {
	for _, inFleet := range []bool{false, true} {
		b.Run(fmt.Sprintf("fleet=%v/impl=quickbreak", inFleet), func(b *testing.B) {
			_, client := startWarm(b)
			in := join(b, client, 1)[0]
			f := cb.Must(fleet.New(client, "shop", in.registry, fleet.Interval(10*time.Millisecond)))
			if inFleet {
				go f.Run(b.Context())
			}
			for b.Loop() {
				permit, _ := in.breaker.Allow()
				permit.Done(nil)
			}
			require.EqualValues(b, b.N, in.breaker.Totals().Successes)
		})
	}
}
