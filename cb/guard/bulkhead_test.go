package guard_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func TestBulkheadBoundsAHang(t *testing.T) {
	for slots, want := range map[int]int{0: 200, 20: 20} {
		scene(t, fmt.Sprint(slots, " slots"), func(t *testing.T) {
			s := stack(t, guard.Bulkhead(slots))
			var calls sync.WaitGroup
			hung := make(chan struct{}, 200)
			for began := time.Now(); time.Since(began) < 400*time.Millisecond; time.Sleep(time.Second / 500) {
				calls.Go(func() {
					_ = s.Do(background, func(context.Context) error {
						hung <- struct{}{}
						time.Sleep(2 * time.Second)
						return nil
					})
				})
			}
			assert.Len(t, hung, want)
			assert.EqualValues(t, 200-want, s.Stats().Bulkhead.Refused)
			calls.Wait()
			assertIdle(t, s)
		})
	}
}

func TestQueue(t *testing.T) {
	scene(t, "serves in order, up to its length", func(t *testing.T) {
		s := stack(t, guard.Bulkhead(1), guard.Queue(4, time.Second))
		held := acquire(t, s)
		var served []int
		leaver, leave := context.WithCancel(background)
		for i, ctx := range []context.Context{background, leaver, background, background} {
			start(ctx, s, func(context.Context) error { served = append(served, i); return nil })
		}
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrBulkheadFull)
		leave()
		synctest.Wait()
		held.Finish(nil)
		synctest.Wait()
		assert.Equal(t, []int{0, 2, 3}, served)
		assert.Equal(t, guard.BulkheadStats{Queued: 4, Refused: 1}, s.Stats().Bulkhead)
	})
	for name, c := range map[string]struct {
		opt      guard.Option
		deadline time.Duration
		want     error
		counted  cb.Totals
	}{
		"its wait ends":        {guard.Queue(1, time.Second), time.Hour, guard.ErrBulkheadFull, cb.Totals{Failures: 1}},
		"the timeout ends":     {guard.Timeout(time.Second), time.Hour, guard.ErrBulkheadFull, cb.Totals{Failures: 1}},
		"the deadline comes":   {guard.Timeout(0), time.Second, context.DeadlineExceeded, cb.Totals{Failures: 1}},
		"a hopeless one comes": {guard.MinBudget(time.Minute), time.Second, context.DeadlineExceeded, cb.Totals{Ignored: 1}},
	} {
		scene(t, name, func(t *testing.T) {
			s, b := stack(t, guard.Bulkhead(1), guard.Queue(1, 0), guard.Retry(), c.opt), breaker()
			held, began := acquire(t, s), time.Now()
			assert.ErrorIs(t, s.On(b).Do(within(t, c.deadline), succeed), c.want)
			assert.Equal(t, time.Second, time.Since(began))
			assert.Equal(t, c.counted, b.Totals())
			held.Finish(nil)
			assertIdle(t, s)
		})
	}
	scene(t, "waiting uses up the timeout", func(t *testing.T) {
		s := stack(t, guard.Bulkhead(1), guard.Queue(1, 0), guard.Timeout(time.Second))
		held, began := acquire(t, s), time.Now()
		time.AfterFunc(600*time.Millisecond, func() { held.Finish(nil) })
		assert.ErrorIs(t, s.Do(background, hang), guard.ErrTimeout)
		assert.Equal(t, time.Second, time.Since(began))
	})
	scene(t, "a wake-up at the very moment of a timeout loses no slot", func(t *testing.T) {
		s := stack(t, guard.Bulkhead(1), guard.Queue(2, time.Second))
		for range 300 {
			held := acquire(t, s)
			byDeadline, byWait := start(within(t, time.Second), s, succeed), start(background, s, succeed)
			time.Sleep(time.Second)
			held.Finish(nil)
			for _, err := range []error{<-byDeadline, <-byWait} {
				require.True(t, err == nil || errors.Is(err, guard.ErrBulkheadFull) || errors.Is(err, context.DeadlineExceeded), err)
			}
			assertIdle(t, s)
		}
	})
}

func TestEnvoysCaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stack(t, guard.Bulkhead(4), guard.Queue(2, 0), guard.Retry(), guard.RetryBudget(0, 0), guard.MaxRetrying(3), always(0.5))
		ctx, cancel := context.WithCancel(background)
		for range 5 {
			start(ctx, s, fail)
		}
		for range 7 {
			start(ctx, s, hang)
		}
		assert.Equal(t, guard.RetryStats{Retrying: 3, OverCap: 2}, s.Stats().Retry)
		assert.Equal(t, guard.BulkheadStats{InFlight: 4, Waiting: 2, Queued: 2, Refused: 1}, s.Stats().Bulkhead)
		cancel()
		synctest.Wait()
		assertIdle(t, s)
	})
}

func TestTenants(t *testing.T) {
	_, err := guard.NewTenants[string]("api", 0)
	require.EqualError(t, err, `guard: "api": limit is 0, want 1 to 1000000000`)

	tenants := cb.Must(guard.NewTenants[string]("api", 2))
	a1, a2, b1 := cb.Must(tenants.Acquire("a")), cb.Must(tenants.Acquire("a")), cb.Must(tenants.Acquire("b"))
	none, err := tenants.Acquire("a")
	assert.ErrorIs(t, err, guard.ErrTenantLimit)
	assert.True(t, guard.Refused(err))
	none.Release()
	a1.Release()
	a1.Release()
	require.NoError(t, tenants.SetLimit(1))
	_, err = tenants.Acquire("a")
	assert.ErrorIs(t, err, guard.ErrTenantLimit)
	assert.Equal(t, guard.TenantStats{Limit: 1, Active: 2, Refused: 2}, tenants.Stats())
	a2.Release()
	b1.Release()
	assert.Zero(t, tenants.Stats().Active)
}
