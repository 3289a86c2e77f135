package bucket_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/bucket"
)

func Example() {
	morning := bucket.New()
	morning.Add(bucket.Success)
	morning.Add(bucket.SlowFailure)
	fmt.Printf("%+v\n", morning.Counts())

	evening := morning.Next()
	evening.Add(bucket.Success)
	morning.Add(bucket.Failure) // too late for either bucket
	fmt.Printf("%+v\n", evening.Counts())
	fmt.Println(evening.Counter().Totals().Failures, "failures in all")
	// Output:
	// {Successes:1 Failures:1 Slow:1}
	// {Successes:1 Failures:0 Slow:0}
	// 2 failures in all
}

func TestEachKindAndTallyHasItsPlace(t *testing.T) {
	b := bucket.New()
	for kind, n := range map[bucket.Kind]int{bucket.Success: 1, bucket.Failure: 2, bucket.SlowSuccess: 4, bucket.SlowFailure: 8} {
		for range n {
			b.Add(kind)
		}
	}
	for tally, n := range map[bucket.Tally]int{bucket.LateSuccess: 16, bucket.LateFailure: 32, bucket.Ignored: 3, bucket.Rejected: 5, bucket.WouldReject: 7} {
		for range n {
			b.Counter().Add(tally)
		}
	}
	counts := b.Counts()
	assert.Equal(t, bucket.Counts{Successes: 5, Failures: 10, Slow: 12}, counts)
	assert.InDelta(t, 10.0/15, counts.FailureRate(), 1e-12)
	assert.InDelta(t, 12.0/15, counts.SlowRate(), 1e-12)
	assert.Equal(t, bucket.Totals{Successes: 21, Failures: 42, Ignored: 3, Rejected: 5, WouldReject: 7}, b.Counter().Totals())
	assert.Zero(t, b.Next().Counts().FailureRate())
}

func TestUnknownKindsPanicAndCountNothing(t *testing.T) {
	b := bucket.New()
	assert.Panics(t, func() { b.Add(4) })
	assert.Panics(t, func() { b.Counter().Add(5) })
	assert.Zero(t, b.Counter().Totals())
}

func TestOnlyABusyCounterSpreads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bucket.New()
		for range 2000 {
			b.AddSuccess()
			time.Sleep(time.Millisecond)
		}
		assert.Equal(t, 1, b.Counter().Stripes())
		for range 2000 {
			b.AddSuccess()
		}
		assert.Greater(t, b.Counter().Stripes(), 1)
		assert.Equal(t, bucket.Counts{Successes: 4000}, b.Counts())
	})
}

func TestNoCountIsLostOnMoreProcessorsThanStripes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 6))
	const goroutines, each = 32, 10_000
	b := bucket.New()
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for range each {
				b.AddSuccess()
				b.Add(bucket.Failure)
				b.Counter().Add(bucket.Rejected)
			}
		})
	}
	wg.Wait()
	const n = goroutines * each
	assert.Equal(t, bucket.Counts{Successes: n, Failures: n}, b.Counts())
	assert.Equal(t, bucket.Totals{Successes: n, Failures: n, Rejected: n}, b.Counter().Totals())
}

func TestALateAddNeverReachesALaterBucket(t *testing.T) {
	const each = 50_000
	old := bucket.New()
	next := old.Next()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range each {
				old.AddSuccess()
				next.Add(bucket.Failure)
			}
		})
	}
	wg.Wait()
	assert.Equal(t, bucket.Counts{Failures: 4 * each}, next.Counts())
	assert.Equal(t, bucket.Totals{Successes: 4 * each, Failures: 4 * each}, next.Counter().Totals())
}
