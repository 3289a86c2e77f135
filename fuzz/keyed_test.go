package fuzz_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

const keyedRacers = 8

// raceKeyed starts the racers together and waits for them. alongside, if there is
// one, runs again and again meanwhile.
func raceKeyed(racer func(n int, dice *rand.Rand), alongside func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var racers sync.WaitGroup
	var running atomic.Int32
	running.Store(keyedRacers)
	start := make(chan struct{})
	for n := range keyedRacers {
		racers.Go(func() {
			defer running.Add(-1)
			<-start
			racer(n, rand.New(rand.NewPCG(uint64(n), 4)))
		})
	}
	close(start)
	for alongside != nil && running.Load() > 0 {
		alongside()
		runtime.Gosched()
	}
	racers.Wait()
}

func recordKeyed(b *cb.Breaker, outcome cb.Outcome) {
	permit, _ := b.Allow()
	permit.Record(outcome)
}

// yieldingClock ticks once for each reading, and lets other goroutines in at the
// points where the library reads it.
func yieldingClock(tick time.Duration) keyed.Option {
	var ticks atomic.Int64
	return keyed.Clock(func() time.Time {
		n := ticks.Add(1)
		if n%3 == 0 {
			runtime.Gosched()
		}
		return time.Unix(0, n*int64(tick))
	})
}

func TestKeyedRacersGetOneBreakerPerKey(t *testing.T) {
	type key struct{ shard, replica int }
	const keys = 2000
	set := cb.Must(keyed.New[key]("s", yieldingClock(1)))
	var got [keyedRacers][keys]*cb.Breaker
	raceKeyed(func(n int, _ *rand.Rand) {
		for i := range keys {
			got[n][i] = set.Get(key{i / 3, i % 3})
			recordKeyed(got[n][i], cb.Success)
		}
	}, nil)
	for n := range got {
		for i, b := range got[n] {
			require.Same(t, got[0][i], b)
		}
	}
	assert.Equal(t, keys, set.Len())
	assert.EqualValues(t, keyedRacers*keys, set.Totals().Successes)
}

func TestKeyedBoundAndTotalsHoldUnderChurn(t *testing.T) {
	const limit, calls = 64, 4000
	set := cb.Must(keyed.New[int]("s", keyed.Limit(limit), keyed.IdleAfter(time.Millisecond),
		yieldingClock(time.Microsecond), keyed.Each(cb.Consecutive(3), cb.OpenFor(time.Microsecond, time.Microsecond))))
	set.Watch(func(e cb.Event) { set.Get(-2 - len(e.Name)) })
	sick := set.Get(-1)
	sick.SetMode(cb.ForcedOpen)

	var last cb.Totals
	raceKeyed(func(_ int, dice *rand.Rand) {
		for range calls {
			key := dice.IntN(1 << dice.IntN(20))
			recordKeyed(set.Get(key), cb.Outcome(dice.IntN(3)))
			if dice.IntN(20) == 0 {
				set.Remove(key)
			}
		}
	}, func() {
		names := map[string]bool{}
		for b := range set.Breakers() {
			assert.False(t, names[b.Name()], "%s comes twice", b.Name())
			names[b.Name()] = true
		}
		assert.LessOrEqual(t, max(set.Len(), len(names)), limit)
		now := set.Totals()
		assert.True(t, now.Successes >= last.Successes && now.Failures >= last.Failures && now.Ignored >= last.Ignored &&
			now.Rejected >= last.Rejected && now.Trips >= last.Trips, "totals fell from %+v to %+v", last, now)
		last = now
	})
	stats := set.Stats()
	assert.Same(t, sick, set.Get(-1))
	assert.Greater(t, stats.Evicted, uint64(calls))
	assert.LessOrEqual(t, stats.Total.Successes+stats.Total.Failures+stats.Total.Ignored+stats.Total.Rejected, uint64(keyedRacers*calls))
}

func TestKeyedLosesNoCallThatRacesAnEviction(t *testing.T) {
	for range 20 {
		set := cb.Must(keyed.New[int]("s", keyed.Limit(2), yieldingClock(1)))
		raceKeyed(func(_ int, dice *rand.Rand) {
			for range 100 {
				recordKeyed(set.Get(dice.IntN(50)), cb.Success)
			}
		}, nil)
		require.EqualValues(t, keyedRacers*100, set.Totals().Successes)
	}
}

func TestKeyedControlsReachKeysThatAreBeingMade(t *testing.T) {
	for range 20 {
		set := cb.Must(keyed.New[int]("s", yieldingClock(1)))
		raceKeyed(func(n int, dice *rand.Rand) {
			for i := range 100 {
				set.Get(n*100 + i)
				if i == 50 {
					set.SetMode(cb.Mode(dice.IntN(4)))
					assert.NoError(t, set.Reconfigure(keyed.Each(cb.Probes(n+10))))
				}
			}
		}, nil)
		for b := range set.Breakers() {
			require.Equal(t, set.Mode(), b.Mode())
			require.Equal(t, set.Config().Each, b.Config())
		}
	}
}

func keyedPool(hosts int, opts ...keyed.Option) *keyed.Pool[int] {
	return cb.Must(keyed.NewPool("p", rand.New(rand.NewPCG(1, 1)).Perm(hosts), opts...))
}

// Nobody comes back within a heat, so the count at its end is the most that were
// ever out. It must be the cap: no more, and no place wasted.
func TestKeyedCapIsExactWhenAllFailAtOnce(t *testing.T) {
	for heat := range 300 {
		hosts := 8 + heat%50
		pool := keyedPool(hosts, yieldingClock(1), keyed.Each(cb.Consecutive(1)))
		raceKeyed(func(_ int, dice *rand.Rand) {
			for _, host := range dice.Perm(hosts) {
				b, _ := pool.Lookup(host)
				recordKeyed(b, cb.Failure)
			}
		}, nil)
		require.Equal(t, max(hosts/10, 1), pool.Stats().Open, "of %d hosts", hosts)
	}
}

// Hosts come and go all the time here. A host counts as out from its ejection's
// event until the racer that brings it back takes it off, so the count is never
// above the truth.
func TestKeyedCapHoldsWhileHostsComeAndGo(t *testing.T) {
	const hosts, places = 30, 3
	pool := keyedPool(hosts, yieldingClock(1), keyed.Each(cb.Consecutive(1)))
	out := make(chan string, hosts)
	var count atomic.Int32
	pool.Watch(func(e cb.Event) {
		if e.To == cb.Open {
			assert.LessOrEqual(t, count.Add(1), int32(places))
			out <- e.Name[len("p/"):]
		}
	})
	raceKeyed(func(_ int, dice *rand.Rand) {
		for range 10_000 {
			_, permit, err := pool.Pick()
			assert.NoError(t, err, "most hosts are in")
			permit.Record(cb.Failure)
			if dice.IntN(4) > 0 {
				continue
			}
			select {
			case host := <-out:
				count.Add(-1)
				b, _ := pool.Find(host)
				b.Reset()
			default:
			}
		}
	}, nil)
	stats := pool.Stats()
	assert.Greater(t, stats.Total.Trips, uint64(1000))
	assert.Positive(t, stats.Spared)
	assert.EqualValues(t, count.Load(), stats.Open)
}

func TestKeyedPickerFindsTheOnlyHostThatIsIn(t *testing.T) {
	pool := keyedPool(4)
	for host, b := range pool.All() {
		if host != 2 {
			b.SetMode(cb.ForcedOpen)
		}
	}
	raceKeyed(func(int, *rand.Rand) {
		for range 20_000 {
			host, permit, err := pool.Pick()
			permit.Done(nil)
			if (host != 2 || err != nil) && !assert.Fail(t, "wrong pick", "host %d, error %v", host, err) {
				return
			}
		}
	}, nil)
}
