package cb_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

// hammer makes n calls that end with result, and returns how many were admitted.
func hammer(b *cb.Breaker, n int, result error) (admitted int) {
	for range n {
		if permit, err := b.Allow(); err == nil {
			permit.Done(result)
			admitted++
		}
	}
	return admitted
}

func TestABusyBreakerIsExactInVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := cb.Must(cb.New("dep", cb.Jitter(0), cb.TimeWindow(2*time.Second, 2)))
		hammer(b, 9000, nil)
		time.Sleep(time.Second)
		hammer(b, 5000, nil)
		time.Sleep(time.Second)
		assert.Equal(t, 5000, hammer(b, 9000, errDown))
		time.Sleep(500*ms - 1)
		assert.Zero(t, hammer(b, 1000, nil))
		time.Sleep(time.Nanosecond)
		assert.Equal(t, 1000, hammer(b, 1000, nil))
		assert.Equal(t, cb.Totals{Successes: 15_000, Failures: 5000, Rejected: 5000, Trips: 1}, b.Totals())
	})
}

func TestATimerThatNeverFiresDelaysRecoveryByFewCalls(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var b *cb.Breaker
	synctest.Test(t, func(*testing.T) {
		b = cb.Must(cb.New("dep"))
		b.Trip()
		hammer(b, 1000, nil)
	})
	// The bubble's clock stood years ago, so out here the wait is long over.
	assert.GreaterOrEqual(t, hammer(b, 1000, nil), 1000-256)
}

func TestNobodyGetsInOnAnOldDeadlineWhenAProbeFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := cb.Must(cb.New("dep", cb.Probes(1)))
		b.Trip()
		for range 50 {
			time.Sleep(time.Minute)
			var admitted atomic.Int64
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() { admitted.Add(int64(hammer(b, 100, errDown))) })
			}
			wg.Wait()
			require.EqualValues(t, 1, admitted.Load())
		}
	})
}

func TestACallerPausedAfterFindingTheWaitOverDoesNotReopen(t *testing.T) {
	var whilePaused func()
	now := time.Now()
	b := cb.Must(cb.New("dep", cb.Clock(func() time.Time {
		if other := whilePaused; other != nil {
			whilePaused = nil
			other()
		}
		return now
	})))
	b.Trip()
	now = now.Add(time.Minute)
	whilePaused = func() { assert.Equal(t, 3, hammer(b, 3, nil)) }
	permit, err := b.Allow()
	require.NoError(t, err)
	assert.False(t, permit.Probe())
	assert.Equal(t, cb.Closed, b.State())
}

func TestSteadyCallsDoNotAllocate(t *testing.T) {
	wrapped := []error{fmt.Errorf("a: %w", errDown), fmt.Errorf("b: %w", errDown)}
	for name, opt := range map[string]cb.Option{
		"default": cb.Defaults(), "count": cb.CountWindow(100), "consecutive": cb.Consecutive(5),
		"slow": cb.SlowCalls(time.Second, 1), "stall": cb.Stall(time.Second), "retry-after": cb.HonorRetryAfter(time.Second),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, ctx := cb.Must(cb.New("dep", opt)), t.Context()
				calls := func() {
					for i := range 1000 {
						hammer(b, 8, nil)
						_, _ = cb.Call(ctx, b, func(context.Context) (int, error) { return i, nil })
						_ = b.Do(ctx, func(context.Context) error { return wrapped[i%2] })
						b.Stats()
					}
				}
				assert.Zero(t, testing.AllocsPerRun(3, calls))
				require.Equal(t, cb.Closed, b.State())
				b.Trip()
				assert.Zero(t, testing.AllocsPerRun(3, calls))
			})
		})
	}
}

func TestFootprint(t *testing.T) {
	breakers := make([]*cb.Breaker, 10_000)
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc) / len(breakers)
	}
	before := heap()
	for i := range breakers {
		breakers[i] = cb.Must(cb.New("dep"))
	}
	idle := heap() - before
	for _, b := range breakers {
		hammer(b, 1, errDown)
	}
	used := heap() - before
	runtime.KeepAlive(breakers)
	t.Logf("%d bytes idle, %d after a call", idle, used)
	assert.LessOrEqual(t, idle, 512)
	assert.LessOrEqual(t, used, 768)
}
