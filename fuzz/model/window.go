package model

import (
	"math/big"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Window is the last Size outcomes, or those in the last Buckets parts of Span,
// counted from Start. With neither it holds nothing.
type Window struct {
	Size    int
	Span    time.Duration
	Buckets int
	Start   time.Time

	entries []entry
}

// An entry is one bucket of a time window, or one outcome of a count window.
type entry struct {
	bucket int64
	counts cb.Counts
}

// Add counts an outcome that came at the given time.
func (w *Window) Add(now time.Time, failed, slow bool) {
	one := cb.Counts{Successes: 1}
	if failed {
		one = cb.Counts{Failures: 1}
	}
	if slow {
		one.Slow = 1
	}
	switch last := len(w.entries) - 1; {
	case w.Span == 0:
		w.entries = append(w.entries, entry{counts: one})
		w.entries = w.entries[max(len(w.entries)-w.Size, 0):]
	case last >= 0 && w.entries[last].bucket == w.bucket(now):
		w.entries[last].counts = sum(w.entries[last].counts, one)
	default:
		w.entries = append(w.held(w.bucket(now)), entry{w.bucket(now), one})
	}
}

// Counts returns what the window holds at the given time.
func (w *Window) Counts(now time.Time) (all cb.Counts) {
	entries := w.entries
	if w.Span > 0 {
		entries = w.held(w.bucket(now))
	}
	for _, e := range entries {
		all = sum(all, e.counts)
	}
	return all
}

// ByBucket returns a time window's buckets, oldest first, and otherwise nil.
func (w *Window) ByBucket(now time.Time) []cb.Counts {
	if w.Span == 0 {
		return nil
	}
	buckets, current := make([]cb.Counts, w.Buckets), w.bucket(now)
	for _, e := range w.held(current) {
		buckets[w.Buckets-1-int(current-e.bucket)] = e.counts
	}
	return buckets
}

// bucket returns ⌊(now − Start) × Buckets ÷ Span⌋.
func (w *Window) bucket(now time.Time) int64 {
	n := big.NewInt(int64(now.Sub(w.Start)))
	n.Mul(n, big.NewInt(int64(w.Buckets)))
	return n.Quo(n, big.NewInt(int64(w.Span))).Int64()
}

func (w *Window) held(current int64) []entry {
	if i := slices.IndexFunc(w.entries, func(e entry) bool { return current-e.bucket < int64(w.Buckets) }); i >= 0 {
		return w.entries[i:]
	}
	return nil
}

func sum(a, b cb.Counts) cb.Counts {
	return cb.Counts{Successes: a.Successes + b.Successes, Failures: a.Failures + b.Failures, Slow: a.Slow + b.Slow}
}
