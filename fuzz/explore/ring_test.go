//go:build quickbreak_explore

package explore

import (
	"testing"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/ring"
)

// trials use bucket and ring without a breaker.
var trials = map[string]Trial{
	"bucket-ends-under-writers": func(m *Machine) {
		old := bucket.New()
		repeat(m, 300, func() { old.AddSuccess() })
		next := old.Next()
		var seen bucket.Counts
		m.Race(
			calls(m, func() { old.AddSuccess() }, func() { old.Add(bucket.Failure) }),
			calls(m, func() { next.AddSuccess() }, func() { seen = next.Counts() }),
		)
		want := bucket.Counts{Successes: 1}
		expect(m, "the new bucket, read in the race", seen, want)
		expect(m, "the new bucket", next.Counts(), want)
		expect(m, "Totals", old.Counter().Totals(), bucket.Totals{Successes: 302, Failures: 1})
	},
	"time-window-rotates-under-writers": func(m *Machine) {
		w := cb.Must(ring.NewTime(2*second, 2, nil))
		repeat(m, 400, func() { w.Add(bucket.Success) })
		var seen []bucket.Counts
		m.Race(
			calls(m, func() { w.Add(bucket.Success) }, func() { seen = w.Buckets() }),
			calls(m, func() { m.Drift(second) }, func() { w.Add(bucket.Failure) }),
		)
		expect(m, "the successes read in the race", seen[0].Successes+seen[1].Successes, 401)
		expect(m, "the window", w.Counts(), bucket.Counts{Successes: 401, Failures: 1})
		expect(m, "the new bucket's failures", w.Buckets()[1].Failures, 1)
	},
	"count-window-laps-a-reader": func(m *Machine) {
		w := cb.Must(ring.NewCount(2))
		pair := func() { w.Add(bucket.Failure); w.Add(bucket.Success) }
		repeat(m, 2, pair)
		var seen bucket.Counts
		m.Race(calls(m, func() { seen = w.Counts() }), calls(m, pair, pair, pair))
		// Failures and successes alternate, so there are never two failures.
		expect(m, "the calls read in the race", seen.Calls(), 2)
		expect(m, "whether at most one of them failed", seen.Failures <= 1, true)
		expect(m, "the window", w.Counts(), bucket.Counts{Successes: 1, Failures: 1})
	},
}

// calls returns an actor that makes the calls in order.
func calls(m *Machine, each ...func()) func() {
	return func() {
		for _, call := range each {
			m.Mark()
			call()
		}
		m.Mark()
	}
}

func repeat(m *Machine, n int, call func()) {
	for range n {
		call()
		m.Mark()
	}
}

func expect[T comparable](m *Machine, what string, got, want T) {
	if got != want {
		m.Failf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestBucketAndRingAlone(t *testing.T) {
	for name, trial := range trials {
		for _, on := range AllHardware {
			t.Run(name+"/"+on.Name, func(t *testing.T) {
				s := Search{Name: name, Trial: trial, Hardware: on}
				pass(t, s.Exhaust(preemptions(2)))
				pass(t, s.Freeze(2))
			})
		}
	}
}
