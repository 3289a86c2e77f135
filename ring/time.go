package ring

import (
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// Time holds the outcomes of the last span of time: the current bucket and
// those before it. It has no goroutine, and takes memory only for buckets that
// had a call.
//
// A busy window learns of a bucket's edge from a timer and not from the clock.
// If the runtime delays that timer, up to 256 successes for each stripe land in
// the previous bucket.
type Time struct {
	slider Slider
	counts bucket.Bucket
	clock  *clock.Clock
}

// NewTime returns an empty window that covers span in the given number of
// buckets, the first of which begins now. A nil now means the system's
// monotonic clock; with any other, no timer is used.
func NewTime(span time.Duration, buckets int, now func() time.Time) (*Time, error) {
	if err := CheckTime(span, buckets); err != nil {
		return nil, fmt.Errorf("ring: time window %w", err)
	}
	w := &Time{counts: bucket.New(), clock: clock.New(now)}
	w.slider.Init(w.counts, w.clock.Now(), span, buckets)
	return w, nil
}

// Add counts k in the current bucket. It never blocks, and allocates only at a
// bucket's edge.
func (w *Time) Add(k bucket.Kind) {
	if k == bucket.Success && w.slider.View().Fresh() {
		if w.counts.AddSuccess()%clock.TrustFor == 0 {
			w.slider.Advance(w.clock.Now())
		}
		return
	}
	now := w.clock.Now()
	v := w.slider.Advance(now)
	if w.counts.Add(k)%clock.WatchEvery == 0 && w.clock.Timers() {
		v.Watch(now)
	}
}

// Counts returns what the window holds now. It never blocks or allocates.
func (w *Time) Counts() bucket.Counts { return w.slider.CountsAt(w.clock.Now()) }

// Buckets returns what each bucket holds now, oldest first.
func (w *Time) Buckets() []bucket.Counts { return w.slider.BucketsAt(w.clock.Now()) }

// Totals returns all that was ever added.
func (w *Time) Totals() bucket.Totals { return w.counts.Counter().Totals() }
