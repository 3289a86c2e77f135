package guard_test

import (
	"bytes"
	"context"
	"log"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func stuck(context.Context) (int, error) {
	time.Sleep(time.Minute)
	return 1, nil
}

func logged(t *testing.T) *bytes.Buffer {
	text, before := new(bytes.Buffer), log.Writer()
	log.SetOutput(text)
	t.Cleanup(func() { log.SetOutput(before) })
	return text
}

func TestPool(t *testing.T) {
	scene(t, "frees the caller, and the stuck call keeps its slot", func(t *testing.T) {
		b := breaker()
		s := stack(t, guard.Pool(1, 1), guard.Timeout(time.Second), guard.Adaptive(), guard.Breaker(b))
		began := time.Now()
		n, err := guard.Submit(background, s, stuck)
		assert.Zero(t, n)
		assert.ErrorIs(t, err, guard.ErrTimeout)
		assert.Equal(t, time.Second, time.Since(began))
		assert.Equal(t, guard.BulkheadStats{InFlight: 1, Abandoned: 1}, s.Stats().Bulkhead)
		assert.EqualValues(t, 1, s.Stats().Adaptive.Drops)

		_, err = guard.Submit(background, s, stuck)
		assert.ErrorIs(t, err, guard.ErrBulkheadFull)

		time.Sleep(time.Minute)
		assertIdle(t, s)
		assert.Equal(t, cb.Totals{Failures: 2}, b.Totals(), "the late success counts for nothing")
		assert.Equal(t, 1, cb.Must(guard.Submit(background, s.Timed(false), stuck)))
		assertIdle(t, s)
	})
	scene(t, "frees a caller at its own deadline, for the fallback", func(t *testing.T) {
		n, err := guard.SubmitOr(within(t, time.Second), stack(t, guard.Pool(1, 0)), stuck, func(_ context.Context, why guard.Cause) (int, error) {
			assert.Equal(t, guard.Cause{Err: context.DeadlineExceeded, Attempts: 1}, why)
			return 7, nil
		})
		assert.NoError(t, err)
		assert.Equal(t, 7, n)
		time.Sleep(time.Minute)
	})
	scene(t, "discards each abandoned result once", func(t *testing.T) {
		s := stack(t, guard.Pool(3, 0), guard.Timeout(time.Second), guard.Retry())
		discarded := make(chan int, 6)
		n, a, err := guard.OpenPooled(background, s, func(_ context.Context, n int) (int, error) {
			if n < 3 {
				time.Sleep(time.Minute)
			}
			return n, nil
		}, func(n int) { discarded <- n })
		require.NoError(t, err)
		assert.Equal(t, 3, n)
		assert.Equal(t, 3, s.Stats().Bulkhead.InFlight)
		a.Finish(nil)
		time.Sleep(time.Minute)
		require.Len(t, discarded, 2)
		assert.Equal(t, []int{1, 2}, []int{<-discarded, <-discarded})
		assertIdle(t, s)
	})
	scene(t, "a panic reaches the caller", func(t *testing.T) {
		s := stack(t, guard.Pool(1, 0), guard.Retry())
		defer func() {
			p, ok := recover().(*guard.PanicError)
			require.True(t, ok)
			assert.ErrorIs(t, p, errDown)
			assert.ErrorContains(t, p, "pool_test.go")
			assert.Equal(t, guard.AttemptStats{Failures: 1}, s.Stats().Attempts)
			assertIdle(t, s)
		}()
		_, _ = guard.Submit(background, s, func(context.Context) (int, error) { panic(errDown) })
	})
	scene(t, "and so does Goexit", func(t *testing.T) {
		s := stack(t, guard.Pool(1, 0))
		go func() {
			_, _ = guard.Submit(background, s, func(context.Context) (int, error) { runtime.Goexit(); return 0, nil })
			t.Error("Submit returned")
		}()
		synctest.Wait()
		assert.Equal(t, guard.AttemptStats{Failures: 1}, s.Stats().Attempts)
		assertIdle(t, s)
	})
	scene(t, "a panic after the caller has gone is logged", func(t *testing.T) {
		s, text := stack(t, guard.Pool(1, 0)), logged(t)
		_, _ = guard.Submit(within(t, time.Second), s, func(context.Context) (int, error) { time.Sleep(time.Minute); panic("too late") })
		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Contains(t, text.String(), "too late")
		assert.Equal(t, guard.BulkheadStats{Abandoned: 1, LatePanics: 1}, s.Stats().Bulkhead)
	})
	scene(t, "Do will not pass for a pooled call", func(t *testing.T) {
		assert.Equal(t, guard.ErrPooled, stack(t, guard.Pool(1, 0)).Do(background, succeed))
	})
	scene(t, "Submit needs no pool", func(t *testing.T) {
		assert.Equal(t, 1, cb.Must(guard.Submit(background, stack(t, guard.Timeout(time.Second)), stuck)))
	})
}
