package fleet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func TestPooledRule(t *testing.T) {
	_, client := startWarm(t)
	type group struct{ instances, successes, failures int }
	for name, c := range map[string]struct {
		groups []group
		open   int
	}{
		"all failing":                       {[]group{{10, 0, 2}}, 10},
		"one call short":                    {[]group{{9, 0, 2}, {1, 0, 1}}, 0},
		"exactly at the rate":               {[]group{{10, 1, 1}}, 10},
		"under the rate":                    {[]group{{10, 3, 2}}, 0},
		"idle instances open too":           {[]group{{5, 0, 0}, {5, 0, 4}}, 10},
		"two are enough":                    {[]group{{2, 0, 10}}, 2},
		"one sick among the idle":           {[]group{{1, 0, 19}, {9, 0, 0}}, 0},
		"one sick among the healthy":        {[]group{{1, 0, 19}, {9, 2, 0}}, 0},
		"one sick cannot tip the balance":   {[]group{{1, 0, 19}, {9, 3, 2}}, 0},
		"one sick cannot make up the calls": {[]group{{1, 0, 19}, {2, 0, 1}}, 0},
		"one sick that tripped alone":       {[]group{{1, 20, 20}, {9, 2, 1}}, 1},
		"those that tripped alone count":    {[]group{{2, 5, 15}, {8, 0, 0}}, 10},
		"a busy healthy one stays closed":   {[]group{{9, 0, 9}, {1, 25, 0}}, 9},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, client.FlushAll(t.Context()).Err())
			var all instances
			for _, g := range c.groups {
				some := join(t, client, g.instances)
				some.record(g.successes, g.failures)
				all = append(all, some...)
			}
			all.sync(t, 1)
			warm(t, client)
			all.sync(t, 2)
			assert.Equal(t, c.open, all.open())
		})
	}
}

func TestOneSickInstanceNeverOpensAnother(t *testing.T) {
	_, client := startWarm(t)
	random := rand.New(rand.NewPCG(1, 2))
	all := join(t, client, 6)
	for range 500 {
		switch i := random.IntN(len(all)); {
		case random.IntN(20) == 0:
			all[i].breaker.Reset()
		case i == 0:
			record(all[i].breaker, random.IntN(3), random.IntN(100))
		default:
			record(all[i].breaker, 2+random.IntN(2), random.IntN(2))
		}
		all[random.IntN(len(all)):][:1].sync(t, 1)
	}
	assert.NotZero(t, all[0].breaker.Totals().Trips)
	assert.Zero(t, all[1:].count(func(b *cb.Breaker) bool { return b.Totals().Trips > 0 }))
}

func TestTwoRoundsOpenAllAndEvidenceIsUsedOnce(t *testing.T) {
	_, client := startWarm(t)
	all := join(t, client, 10)
	all.record(0, 2)
	all.sync(t, 2)
	for _, in := range all {
		assert.Equal(t, fleet.Reason, in.breaker.Stats().Reason)
		assert.EqualValues(t, 1, in.Status().Trips)
	}

	// One recovers while the rest still show their windows at the trip.
	require.NoError(t, client.Del(t.Context(), prefix+"trips").Err())
	all[0].breaker.Reset()
	all.sync(t, 3)
	assert.Equal(t, cb.Closed, all[0].breaker.State())

	for _, in := range all {
		in.breaker.Reset()
	}
	all.record(0, 2)
	all.sync(t, 2)
	assert.Equal(t, 10, all.open(), "a second outage")
}

func TestSlowCallsArePooled(t *testing.T) {
	_, client := startWarm(t)
	now := time.Now()
	all := join(t, client, 10, cb.SlowCalls(time.Second, 0.8), cb.Clock(func() time.Time { return now }))
	for _, in := range append(all, all...) {
		permit, _ := in.breaker.Allow()
		now = now.Add(2 * time.Second)
		permit.Done(nil)
	}
	all.sync(t, 2)
	assert.Equal(t, 10, all.open())
}

func TestClocksNeedNotAgree(t *testing.T) {
	_, client := startWarm(t)
	var all instances
	for i := range 10 {
		skew := time.Duration(i-5) * 1000 * time.Hour
		all = append(all, join(t, client, 1, cb.Clock(func() time.Time { return time.Now().Add(skew) }))...)
	}
	all.record(0, 2)
	all.sync(t, 2)
	assert.Equal(t, 10, all.open())
}

func TestNoVerdictFromTheFirstFewToReport(t *testing.T) {
	client := connect(t, rig.StartRedis(t).Addr())
	sick, healthy := join(t, client, 2), join(t, client, 8)
	sick.record(0, 15)
	healthy.record(15, 0)
	sick.sync(t, 2)
	healthy.sync(t, 1)
	warm(t, client)
	all := slices.Concat(sick, healthy)
	all.sync(t, 2)
	assert.Zero(t, all.open())
}

func TestReportsAreWithdrawnOrExpire(t *testing.T) {
	_, client := startWarm(t)
	gone, recovered, rest := join(t, client, 3), join(t, client, 3), join(t, client, 3)
	gone.record(0, 3)
	recovered.record(0, 3)
	append(gone, recovered...).sync(t, 1)
	sum := func() string { return strings.Fields(client.HGet(t.Context(), prefix+"pool:payments", "sum").Val())[0] }
	require.Equal(t, "18", sum())

	for _, in := range recovered {
		in.breaker.Reset()
	}
	recovered.sync(t, 1)
	assert.Equal(t, "9", sum())

	rest.record(0, 1)
	for _, want := range []string{"12", "3"} {
		require.NoError(t, client.Del(t.Context(), prefix+"pool:payments").Err()) // as its expiry does
		rest.sync(t, 1)
		assert.Equal(t, want, sum())
	}
}

func TestSetsPoolByKeyAndAnyNameIsText(t *testing.T) {
	_, client := startWarm(t)
	const bad = "}{ \r\n'\"*%s\x00\xff"
	all := join(t, client, 4)
	var sets []*keyed.Set[string]
	for _, in := range all {
		set := cb.Must(keyed.New[string]("orders", keyed.Each(cb.OpenFor(time.Hour, time.Hour))))
		require.NoError(t, in.registry.AddSet(set))
		for i := range 250 { // several batches
			record(set.Get(fmt.Sprint(i)), 5, 0)
		}
		record(set.Get(bad), 0, 5)
		sets = append(sets, set)
	}
	all.sync(t, 2)
	for _, set := range sets {
		for key, b := range set.All() {
			assert.Equal(t, key == bad, b.State() == cb.Open, "%q", key)
		}
	}
}

func TestFleetsAreApart(t *testing.T) {
	_, client := startWarm(t)
	all, other := join(t, client, 4), join(t, client, 1)
	other[0].Fleet = cb.Must(fleet.New(client, "shop}:", other[0].registry))
	all.record(0, 5)
	append(all, other...).sync(t, 2)
	assert.Equal(t, 4, all.open())
	require.NoError(t, all[0].Override(t.Context(), "payments", cb.ForcedOpen, time.Hour))
	other.sync(t, 1)
	assert.Zero(t, other.open())
}

func TestAPoolKeepsItsCapOnEjections(t *testing.T) {
	_, client := startWarm(t)
	all := join(t, client, 4)
	var pool *keyed.Pool[string]
	for _, in := range all {
		pool = cb.Must(keyed.NewPool("hosts", []string{"a", "b"}))
		require.NoError(t, in.registry.AddSet(pool))
		for b := range pool.Breakers() {
			record(b, 1, 4)
		}
	}
	all.sync(t, 2)
	assert.Zero(t, pool.Totals().Trips)
}

func TestEveryKeyExpiresAndHasTheVersion(t *testing.T) {
	_, client := startWarm(t)
	all := join(t, client, 4)
	all.record(0, 5)
	all.sync(t, 2)
	all[0].breaker.Reset()
	all.record(1, 0)
	all.sync(t, 1)
	require.NoError(t, all[0].Override(t.Context(), "geo", cb.Disabled, time.Minute))

	keys := client.Keys(t.Context(), "*").Val()
	assert.ElementsMatch(t, fleetKeys(), keys)
	for _, key := range keys {
		assert.Positive(t, client.PTTL(t.Context(), key).Val(), key)
	}
}

func fleetKeys() []string {
	return []string{prefix + "overrides", prefix + "trips", prefix + "since", prefix + "pool:payments", prefix + "next:payments"}
}

func TestGarbageTripsNothingAndIsMended(t *testing.T) {
	_, client := startWarm(t)
	ctx := t.Context()
	hash := func(value string) func(string) error {
		return func(key string) error {
			return client.HSet(ctx, key, "sum", value, "most", value, "payments", value, "", value).Err()
		}
	}
	for name, spoil := range map[string]func(key string) error{
		"string":         func(key string) error { return client.Set(ctx, key, "\xff\x00junk", 0).Err() },
		"huge number":    func(key string) error { return client.Set(ctx, key, strings.Repeat("9", 400), 0).Err() },
		"list":           func(key string) error { return client.RPush(ctx, key, "payments").Err() },
		"future score":   func(key string) error { return client.ZAdd(ctx, key, redis.Z{Member: "payments", Score: 1e300}).Err() },
		"hash of words":  hash("nan inf forced-open"),
		"hash of blanks": hash(""),
		"hash of floats": hash("1e99 1e99 1e99"),
		"hash of digits": hash(strings.Repeat(" "+strings.Repeat("9", 400), 3)[1:]),
		"ancient record": hash("1 1 forced-open"),
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, client.FlushAll(ctx).Err())
			all := join(t, client, 5)
			require.NoError(t, all[0].Override(ctx, "geo", cb.Disabled, time.Hour))
			all.sync(t, 1)
			require.NoError(t, client.FlushAll(ctx).Err())
			for _, key := range fleetKeys() {
				require.NoError(t, spoil(key))
			}

			all.record(4, 0)
			all.sync(t, 1)
			warm(t, client)
			all.sync(t, 2)
			assert.Zero(t, all.open())
			overrides, err := all[0].Overrides(ctx)
			require.NoError(t, err)
			require.Len(t, overrides, 1)
			assert.Equal(t, "geo", overrides[0].Name)

			all.record(0, 5)
			all.sync(t, 2)
			assert.Equal(t, 5, all.open())
		})
	}
}

func TestOnACluster(t *testing.T) {
	t.Parallel()
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: rig.StartRedisCluster(t, 2).Addrs()})
	defer client.Close()
	warm(t, client)
	all := join(t, client, 4)
	all.record(0, 5)
	all.sync(t, 2)
	assert.Equal(t, 4, all.open())
}
