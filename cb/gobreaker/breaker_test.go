package gobreaker_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb/gobreaker"
)

var errDown = errors.New("down")

func fail() (int, error)    { return 0, errDown }
func succeed() (int, error) { return 1, nil }

func Example() {
	b := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{Name: "payments"})
	for range 6 {
		_, _ = b.Execute(fail)
	}
	_, err := b.Execute(succeed)
	fmt.Println(b.State(), "/", err)
	// Output: open / circuit breaker is open
}

func TestFromTripToRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var story []string
		b := gobreaker.NewTwoStepCircuitBreaker[int](gobreaker.Settings{
			Name: "dep",
			OnStateChange: func(name string, from, to gobreaker.State) {
				story = append(story, fmt.Sprint(name, " ", from, ">", to))
			},
		})
		for range 6 {
			done, err := b.Allow()
			require.NoError(t, err)
			done(errDown)
		}
		time.Sleep(time.Minute)
		done, err := b.Allow()
		assert.Nil(t, done)
		assert.Equal(t, gobreaker.ErrOpenState, err)

		time.Sleep(time.Nanosecond)
		done, err = b.Allow()
		require.NoError(t, err)
		_, err = b.Allow()
		assert.Equal(t, gobreaker.ErrTooManyRequests, err)
		assert.Equal(t, gobreaker.Counts{Requests: 1}, b.Counts())
		done(nil)
		assert.Equal(t, []string{"dep closed>open", "dep open>half-open", "dep half-open>closed"}, story)
	})
}

func TestContendedCountsAreExact(t *testing.T) {
	b := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{
		Interval: time.Hour, BucketPeriod: time.Millisecond * 50,
		ReadyToTrip: func(gobreaker.Counts) bool { return false },
	})
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			for range 2000 {
				for range 9 {
					_, _ = b.Execute(succeed)
				}
				_, _ = b.Execute(fail)
			}
		})
	}
	wg.Wait()
	c := b.Counts()
	assert.Equal(t, []uint32{320_000, 288_000, 32_000}, []uint32{c.Requests, c.TotalSuccesses, c.TotalFailures})
}

func TestCallbacksNeverOverlap(t *testing.T) {
	var inside, overlaps atomic.Int32
	enter := func() {
		if inside.Add(1) > 1 {
			overlaps.Add(1)
		}
		runtime.Gosched()
		inside.Add(-1)
	}
	last, changes := gobreaker.StateClosed, 0
	b := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{
		Timeout:     time.Nanosecond,
		ReadyToTrip: func(c gobreaker.Counts) bool { enter(); return c.TotalFailures > 2 },
		OnStateChange: func(_ string, from, to gobreaker.State) {
			enter()
			assert.Equal(t, last, from)
			last, changes = to, changes+1
		},
	})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 2000 {
				_, _ = b.Execute(fail)
				_, _ = b.Execute(succeed)
			}
		})
	}
	wg.Wait()
	assert.Positive(t, changes)
	assert.Zero(t, overlaps.Load())
}
