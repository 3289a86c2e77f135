package harness

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/loov/hrtime"
)

const (
	// TailCrowd is how many goroutines call for each core while calls are timed.
	TailCrowd = 8
	// TailCalls is the fewest calls from which to take a p99.99: 50 lie above it.
	TailCalls = 500_000
)

// A Quantile is a point of a distribution of times.
type Quantile struct {
	// Unit is its unit in benchmark output, such as "p99.9-ns".
	Unit  string
	Nanos float64
}

var quantiles = []struct {
	unit  string
	share float64
}{{"p50-ns", 0.5}, {"p90-ns", 0.9}, {"p99-ns", 0.99}, {"p99.9-ns", 0.999}, {"p99.99-ns", 0.9999}}

// ticks reads the finest timer that the processor has. RDTSCP, unlike RDTSC,
// waits for the instructions before it.
func ticks() int64 {
	if hrtime.TSCSupported() {
		return int64(hrtime.RDTSCP())
	}
	return int64(hrtime.Now())
}

// Time makes at least one call, times each on its own, and returns p50 to
// p99.99. The times include one reading of the timer, which None shows alone.
func (t *Trial) Time(calls int) ([]Quantile, error) {
	took := make([]uint32, calls)
	// Touching every page now keeps page faults out of the run.
	for i := range took {
		took[i] = 1
	}
	began, firstTick := time.Now(), ticks()
	err := t.share(calls, TailCrowd*runtime.GOMAXPROCS(0), func(before, n int) (rejected int) {
		own, call := took[before:before+n], t.loop
		for i := range own {
			start := ticks()
			rejected += call(i, i+1)
			own[i] = uint32(min(max(ticks()-start, 0), math.MaxUint32))
		}
		return rejected
	})
	// The whole run calibrates the timer better than hrtime's one short loop.
	nanosPerTick := float64(time.Since(began)) / float64(max(ticks()-firstTick, 1))

	slices.Sort(took)
	points := make([]Quantile, len(quantiles))
	for i, q := range quantiles {
		points[i] = Quantile{q.unit, float64(took[int(q.share*float64(calls))]) * nanosPerTick}
	}
	return points, err
}
