package ring_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/ring"
)

func ExampleTime() {
	now := time.Now()
	window, _ := ring.NewTime(time.Minute, 6, func() time.Time { return now })
	window.Add(bucket.Failure)
	now = now.Add(30 * time.Second)
	window.Add(bucket.Success)
	fmt.Println(window.Counts().FailureRate())
	now = now.Add(30 * time.Second)
	fmt.Println(window.Counts().FailureRate())
	// Output:
	// 0.5
	// 0
}

func ExampleCount() {
	window, _ := ring.NewCount(3)
	for _, k := range []bucket.Kind{bucket.Failure, bucket.Failure, bucket.Success, bucket.SlowSuccess} {
		window.Add(k)
	}
	fmt.Printf("%+v\n", window.Counts())
	// Output: {Successes:2 Failures:1 Slow:1}
}

func TestBadShapesAreRefused(t *testing.T) {
	_, err := ring.NewTime(time.Second, 3601, nil)
	require.EqualError(t, err, "ring: time window has 3601 buckets, want 1 to 3600")
	_, err = ring.NewTime(0, 1, nil)
	require.ErrorContains(t, err, "spans 0s")
	_, err = ring.NewCount(0)
	require.EqualError(t, err, "ring: count window holds 0 outcomes, want 1 to 1000000")
	assert.Panics(t, func() { ring.NewSlider(bucket.New(), 0, time.Second, 0) })
	assert.Panics(t, func() { ring.CountOver(bucket.New(), ring.MaxCount+1) })
}

func TestAnUnevenSpanDoesNotDrift(t *testing.T) {
	counts := bucket.New()
	s := ring.NewSlider(counts, 0, time.Second, 3)
	const later = 10_000 * time.Hour
	s.Advance(later)
	counts.Add(bucket.Failure)
	assert.EqualValues(t, 1, s.CountsAt(later+time.Second-1).Failures)
	assert.Zero(t, s.CountsAt(later+time.Second))
}

func TestTheLongestSpanDoesNotOverflow(t *testing.T) {
	counts := bucket.New()
	s := ring.NewSlider(counts, time.Hour, math.MaxInt64, 1)
	view := s.Advance(2 * time.Hour)
	counts.Add(bucket.Success)
	assert.Same(t, view, s.Advance(1<<62))
	assert.EqualValues(t, 1, s.CountsAt(1<<62).Successes)
}

func TestAStalledWriterIsCountedAndTheWindowNeverTurnsBack(t *testing.T) {
	counts := bucket.New()
	s := ring.NewSlider(counts, 0, 2*time.Second, 2)
	s.Advance(0)
	view := s.Advance(time.Second)
	counts.Add(bucket.Success)
	assert.Same(t, view, s.Advance(time.Second-1), "the writer that read the time before the edge")
	counts.Add(bucket.Failure)
	assert.Equal(t, []bucket.Counts{{}, {Successes: 1, Failures: 1}}, s.BucketsAt(time.Second))
}

func TestABusyTimeWindowKeepsItsEdges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, err := ring.NewTime(3*time.Second, 3, nil)
		require.NoError(t, err)
		assert.Equal(t, make([]bucket.Counts, 3), w.Buckets())
		for _, n := range []int{5000, 1000, 2000, 7} {
			for range n {
				w.Add(bucket.Success)
			}
			time.Sleep(time.Second)
		}
		assert.Equal(t, []bucket.Counts{{Successes: 2000}, {Successes: 7}, {}}, w.Buckets())
		assert.EqualValues(t, 2007, w.Counts().Successes)
		assert.EqualValues(t, 8007, w.Totals().Successes)
	})
}

func TestACountWindowIsExactAfterContention(t *testing.T) {
	const size = 100
	w, err := ring.NewCount(size)
	require.NoError(t, err)
	var wg sync.WaitGroup
	for g := range 8 {
		wg.Go(func() {
			for i := range 10_000 {
				w.Add(bucket.Kind((g + i) % 4))
			}
		})
	}
	wg.Wait()
	assert.Equal(t, bucket.Totals{Successes: 40_000, Failures: 40_000}, w.Totals())
	for range size - 1 {
		w.Add(bucket.Success)
	}
	w.Add(bucket.SlowFailure)
	assert.Equal(t, bucket.Counts{Successes: size - 1, Failures: 1, Slow: 1}, w.Counts())
}
