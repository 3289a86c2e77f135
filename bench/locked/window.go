package locked

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// An outcome is a success or a failure as a window holds it.
type outcome struct{ failed, slow bool }

func (o outcome) counts() cb.Counts {
	c := cb.Counts{Successes: 1}
	if o.failed {
		c = cb.Counts{Failures: 1}
	}
	if o.slow {
		c.Slow = 1
	}
	return c
}

func plus(a, b cb.Counts) cb.Counts {
	return cb.Counts{Successes: a.Successes + b.Successes, Failures: a.Failures + b.Failures, Slow: a.Slow + b.Slow}
}

// A window slides by time if it has buckets and by count if it has outcomes.
// With neither it holds nothing.
type window struct {
	sum cb.Counts
	// head is the current bucket, or the place for the next outcome.
	head     int
	outcomes []outcome
	buckets  []cb.Counts
	// The current bucket ends at edge.
	width, edge time.Duration
}

func newWindow(c *cb.Config) window {
	w := window{outcomes: make([]outcome, c.CountWindow), buckets: make([]cb.Counts, c.Buckets)}
	if w.timed() {
		w.width = c.TimeWindow / time.Duration(c.Buckets)
	}
	return w
}

func (w *window) timed() bool { return len(w.buckets) > 0 }

func (w *window) empty(now time.Duration) {
	clear(w.buckets)
	w.sum, w.head, w.edge = cb.Counts{}, 0, now+w.width
}

func (w *window) slide(now time.Duration) {
	if !w.timed() || now < w.edge {
		return
	}
	passed := int64((now-w.edge)/w.width) + 1
	w.edge += time.Duration(passed) * w.width
	for range min(passed, int64(len(w.buckets))) {
		w.head = (w.head + 1) % len(w.buckets)
		w.sum = w.sum.Sub(w.buckets[w.head])
		w.buckets[w.head] = cb.Counts{}
	}
}

func (w *window) add(o outcome) {
	switch {
	case w.timed():
		w.addToBucket(o.counts())
	case len(w.outcomes) > 0:
		if w.sum.Calls() == uint64(len(w.outcomes)) {
			w.sum = w.sum.Sub(w.outcomes[w.head].counts())
		}
		w.outcomes[w.head], w.sum = o, plus(w.sum, o.counts())
		if w.head++; w.head == len(w.outcomes) {
			w.head = 0
		}
	}
}

func (w *window) addToBucket(c cb.Counts) {
	w.buckets[w.head], w.sum = plus(w.buckets[w.head], c), plus(w.sum, c)
}

// absorbs reports whether a plain success can be counted without a verdict and
// without regard to its order.
func (w *window) absorbs(now time.Duration, minCalls int) bool {
	if w.timed() {
		return now < w.edge && w.sum.Calls() >= uint64(minCalls)
	}
	return w.sum == cb.Counts{Successes: uint64(len(w.outcomes))}
}
