package fleet_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/cb/registry"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

// memberEnv holds Redis's address, and makes the test binary a member of the fleet.
const memberEnv = "QUICKBREAK_TEST_FLEET_REDIS"

// interval is the fleet's default.
const interval = time.Second

type order struct{ Fail, Time int }

type reading struct {
	Payments, Geo   cb.Stats
	Syncs, Failures uint64
	Failing         bool
	// Median and P99 are the latencies of the calls that the order asked to time.
	Median, P99 time.Duration
}

// runMember answers each order on its input with a reading.
func runMember(addr string) {
	breakers := registry.New()
	named := func(name string) *cb.Breaker {
		b := cb.Must(cb.New(name, cb.OpenFor(time.Hour, time.Hour)))
		return cb.Must(b, breakers.AddBreaker(b))
	}
	payments, geo, search := named("payments"), named("geo"), named("search")
	f := cb.Must(fleet.New(redis.NewClient(&redis.Options{Addr: addr}), "shop", breakers))
	go f.Run(context.Background())

	orders, readings := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for o := (order{}); orders.Decode(&o) == nil; {
		record(payments, 0, o.Fail)
		took := make([]time.Duration, max(o.Time, 1))
		for i := range o.Time {
			start := time.Now()
			cb.Must(0, search.Do(context.Background(), func(context.Context) error { return nil }))
			took[i] = time.Since(start)
		}
		slices.Sort(took)
		s := f.Status()
		cb.Must(0, readings.Encode(reading{payments.Stats(), geo.Stats(), s.Syncs, s.Failures, s.Err != nil, took[len(took)/2], took[len(took)*99/100]}))
	}
}

type member func(order) reading

func startMember(t *testing.T, addr string) member {
	cmd := rig.Tie(exec.Command(os.Args[0]))
	cmd.Env, cmd.Stderr = append(os.Environ(), memberEnv+"="+addr), os.Stderr
	input, output := cb.Must(cmd.StdinPipe()), cb.Must(cmd.StdoutPipe())
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	orders, readings := json.NewEncoder(input), json.NewDecoder(output)
	return func(o order) (r reading) {
		require.NoError(t, orders.Encode(o))
		require.NoError(t, readings.Decode(&r))
		return r
	}
}

func TestTenProcesses(t *testing.T) {
	t.Parallel()
	server, client := startWarm(t)
	members := make([]member, 10)
	for i := range members {
		members[i] = startMember(t, server.Addr())
	}
	await := func(what string, holds func(reading) bool) {
		t.Helper()
		for _, m := range members {
			require.Eventually(t, func() bool { return holds(m(order{})) }, time.Minute, 10*time.Millisecond, what)
		}
	}
	timeCalls := func(when string) {
		var medians, tails []time.Duration
		for _, m := range members {
			r := m(order{Time: 10_000})
			medians, tails = append(medians, r.Median), append(tails, r.P99)
		}
		t.Logf("calls with Redis %s: worst median %v, worst p99 %v", when, slices.Max(medians), slices.Max(tails))
	}
	await("a first sync", func(r reading) bool { return r.Syncs > r.Failures })
	require.NoError(t, cb.Must(fleet.NewControl(client, "shop")).Override(t.Context(), "geo", cb.ForcedOpen, time.Hour))

	// Two failures each are the 20 calls that the rule needs.
	for _, m := range members {
		require.Equal(t, cb.Closed, m(order{Fail: 2}).Payments.State)
	}
	met := time.Now()
	var slowest time.Duration
	await("the pooled trip", func(r reading) bool {
		slowest = max(slowest, r.Payments.UnhealthySince.Sub(met))
		return r.Payments.Reason == fleet.Reason
	})
	t.Logf("the last process opened %v after the pooled rule was met", slowest)
	assert.LessOrEqual(t, slowest, 2*interval)

	await("the override", func(r reading) bool { return r.Geo.Mode == cb.ForcedOpen })
	var forcedSince []time.Time
	for _, m := range members {
		forcedSince = append(forcedSince, m(order{}).Geo.UnhealthySince)
	}
	timeCalls("up")

	server.Kill()
	await("a failed sync", func(r reading) bool { return r.Failing })
	timeCalls("killed")

	server.Restart()
	await("a sync with the new Redis", func(r reading) bool { return !r.Failing })
	timeCalls("restarted")
	for i, m := range members {
		geo := m(order{}).Geo
		assert.Equal(t, cb.ForcedOpen, geo.Mode)
		assert.True(t, forcedSince[i].Equal(geo.UnhealthySince), "forced open without a break")
	}

	members = []member{startMember(t, server.Addr())}
	await("the override in a newcomer", func(r reading) bool { return r.Geo.Mode == cb.ForcedOpen })
}
