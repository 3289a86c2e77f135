package fuzz_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

var errGuarded = errors.New("the guarded call failed")

// crowd is the most callers that were ever inside at once.
type crowd struct{ now, most atomic.Int64 }

func (c *crowd) enter() (leave func()) {
	for n, most := c.now.Add(1), c.most.Load(); n > most && !c.most.CompareAndSwap(most, n); {
		most = c.most.Load()
	}
	return func() { c.now.Add(-1) }
}

// contend has 32 goroutines take so many steps each, on more processors than
// there may be cores, so that they are also stopped between instructions.
func contend(steps int, step func(*rand.Rand)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var callers sync.WaitGroup
	for i := range uint64(32) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(i, 5))
			for range steps {
				step(random)
			}
		})
	}
	callers.Wait()
}

func assertGuardIdle(t *testing.T, s *guard.Stack) {
	t.Helper()
	stats := s.Stats()
	assert.Equal(t, [4]int{}, [4]int{stats.Bulkhead.InFlight, stats.Bulkhead.Waiting, stats.Adaptive.InFlight, stats.Retry.Retrying})
}

func TestGuardCapsHold(t *testing.T) {
	const slots, steps = 3, 1000
	for name, opts := range map[string][]guard.Option{
		"bulkhead":    {guard.Bulkhead(slots)},
		"short queue": {guard.Bulkhead(slots), guard.Queue(4, 20*time.Microsecond)},
		// Nothing but a release wakes these waiters, so a lost wake-up hangs.
		"endless queue": {guard.Bulkhead(slots), guard.Queue(32, 0)},
		"adaptive":      {guard.AdaptiveRange(1, slots, slots)},
	} {
		t.Run(name, func(t *testing.T) {
			s := cb.Must(guard.New(name, opts...))
			var inside crowd
			var ran atomic.Uint64
			contend(steps, func(*rand.Rand) {
				_ = s.Do(context.Background(), func(context.Context) error {
					defer inside.enter()()
					ran.Add(1)
					runtime.Gosched()
					return nil
				})
			})
			stats := s.Stats()
			assert.LessOrEqual(t, inside.most.Load(), int64(slots))
			assert.Greater(t, inside.most.Load(), int64(1))
			assert.Equal(t, guard.AttemptStats{Successes: ran.Load(), Refused: 32*steps - ran.Load()}, stats.Attempts)
			assert.Equal(t, stats.Attempts.Refused, stats.Bulkhead.Refused+stats.Adaptive.Refused)
			assert.Equal(t, name == "endless queue", stats.Attempts.Refused == 0)
			assertGuardIdle(t, s)
		})
	}
}

// releasing is a context that frees a slot when a Timeout is derived from it,
// which a call does after finding the bulkhead full and before joining the queue.
type releasing struct {
	context.Context
	held *guard.Attempt
}

func (r releasing) Deadline() (time.Time, bool) {
	r.held.Finish(nil)
	return r.Context.Deadline()
}

func TestGuardWaiterSeesAReleaseJustBeforeItQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := cb.Must(guard.New("narrow", guard.Bulkhead(1), guard.Queue(1, 0), guard.Timeout(time.Second)))
		held := cb.Must(s.Acquire(context.Background()))
		require.NoError(t, s.Do(releasing{context.Background(), &held}, func(context.Context) error { return nil }))
		assert.Equal(t, guard.BulkheadStats{Queued: 1}, s.Stats().Bulkhead)
	})
}

func TestGuardRefusesNobodyWhileThereIsRoom(t *testing.T) {
	s := cb.Must(guard.New("roomy", guard.Bulkhead(32), guard.Throttle()))
	contend(5000, func(*rand.Rand) { _ = s.Do(context.Background(), func(context.Context) error { return nil }) })
	assert.Equal(t, guard.AttemptStats{Successes: 32 * 5000}, s.Stats().Attempts)
}

// Every duration is a whole millisecond of virtual time, so releases, timeouts,
// deadlines and cancellations keep falling on the same instant and racing.
func TestGuardLeaksNothingWhenEverythingRaces(t *testing.T) {
	const slots, ms = 4, time.Millisecond
	for _, limit := range []guard.Option{guard.Bulkhead(slots), guard.Pool(slots, 0)} {
		synctest.Test(t, func(t *testing.T) {
			b := cb.Must(cb.New("chaos"))
			b.SetMode(cb.MetricsOnly)
			s := cb.Must(guard.New("chaos", limit, guard.Queue(8, 2*ms), guard.Timeout(3*ms), guard.Breaker(b), guard.Adaptive(),
				guard.Retry(), guard.Backoff(0, 0), guard.MaxRetrying(2), guard.RetryBudget(1, 0)))
			var inside, retrying crowd
			var made, disposed atomic.Int64
			dispose := func(n int) { disposed.Add(int64(n)) }

			contend(300, func(r *rand.Rand) {
				if r.IntN(50) == 0 {
					assert.NoError(t, s.Reconfigure(guard.Bulkhead(1+r.IntN(slots))))
				}
				ctx, cancel := context.WithTimeout(context.Background(), time.Duration(1+r.IntN(8))*ms)
				defer cancel()
				// Never 0: a bubble runs a timer that is already due on its caller's
				// thread, and two at once crash the race detector.
				time.AfterFunc(time.Duration(1+r.IntN(16))*ms, cancel)
				work, fails, panics := time.Duration(r.IntN(5))*ms, r.IntN(3) == 0, r.IntN(10) == 0
				defer func() {
					if value := recover(); value != nil {
						assert.Contains(t, fmt.Sprint(value), "planned")
					}
					time.Sleep(ms)
				}()
				n, a, _ := guard.OpenPooled(ctx, s, func(_ context.Context, n int) (int, error) {
					defer inside.enter()()
					if n > 1 && !s.Pooled() {
						defer retrying.enter()()
					}
					if panics && !s.Pooled() {
						panic("planned")
					}
					time.Sleep(work)
					made.Add(1)
					if fails {
						return 1, errGuarded
					}
					return 1, nil
				}, dispose)
				dispose(n)
				var finishers sync.WaitGroup
				finishers.Go(a.Answered)
				finishers.Go(func() { a.Finish(errGuarded) })
				finishers.Go(func() { a.Settle(nil) })
				finishers.Wait()
			})
			time.Sleep(time.Second)

			stats, seen := s.Stats(), b.Totals()
			assert.EqualValues(t, slots, inside.most.Load())
			assert.LessOrEqual(t, retrying.most.Load(), int64(2))
			assert.Equal(t, made.Load(), disposed.Load(), "each result is returned or discarded once")
			attempts := stats.Attempts
			assert.Equal(t, attempts.Successes+attempts.Failures+attempts.Ignored+attempts.Refused, seen.Successes+seen.Failures+seen.Ignored)
			assert.Positive(t, stats.Retry.Retries)
			assert.Positive(t, stats.Timeout.Expired)
			assert.Equal(t, s.Pooled(), stats.Bulkhead.Abandoned > 0)
			assertGuardIdle(t, s)
		})
	}
}

func TestGuardAllowancesAreExact(t *testing.T) {
	stopped := guard.Clock(func() time.Time { return time.Unix(0, 0) })
	const calls = 32 * 200
	for name, c := range map[string]struct {
		opt         guard.Option
		least, most uint64
	}{
		"budget": {guard.RetryBudget(0.1, 0), calls + calls/10 - 1, calls + calls/10},
		"floor":  {guard.RetryBudget(0, 500), calls + 500, calls + 500},
		"tokens": {guard.RetryTokens(5000, 14, 5), calls + 5000/14, calls + 5000/14},
		"rate":   {guard.RateLimit(1, 1000), 1000, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			s := cb.Must(guard.New(name, stopped, guard.Retry(), guard.Backoff(0, 0), c.opt))
			contend(200, func(*rand.Rand) { _ = s.Do(context.Background(), func(context.Context) error { return errGuarded }) })
			made := s.Stats().Attempts.Failures
			assert.GreaterOrEqual(t, made, c.least)
			assert.LessOrEqual(t, made, c.most)
			assertGuardIdle(t, s)
		})
	}
}

func TestGuardTenantCapsHold(t *testing.T) {
	tenants, err := guard.NewTenants[int]("tenants", 2)
	require.NoError(t, err)
	var inside [4]crowd
	contend(1000, func(r *rand.Rand) {
		key := r.IntN(len(inside))
		if slot, err := tenants.Acquire(key); err == nil {
			defer slot.Release()
			defer inside[key].enter()()
			runtime.Gosched()
		}
	})
	for i := range inside {
		assert.EqualValues(t, 2, inside[i].most.Load())
	}
	assert.Zero(t, tenants.Stats().Active)
}
