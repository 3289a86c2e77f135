package ring

import (
	"fmt"

	"github.com/quickbreak-go/quickbreak/bucket"
)

// MaxCount is the largest size of a count window.
const MaxCount = 1_000_000

// Count holds exactly the last n outcomes.
//
// It keeps no record of a plain success beyond counting it, so a success writes
// only its own stripe. A failure or a slow call reads every stripe to learn its
// place among the outcomes, and logs that place. Each of the two logs takes 8
// bytes for each outcome that the window holds, from its first entry on.
type Count struct {
	counts   bucket.Bucket
	size     uint64
	failures places
	slow     places
}

// CheckCount returns an error if a window cannot hold n outcomes.
func CheckCount(n int) error {
	if n < 1 || n > MaxCount {
		return fmt.Errorf("holds %d outcomes, want 1 to %d", n, MaxCount)
	}
	return nil
}

// NewCount returns an empty window of n outcomes.
func NewCount(n int) (*Count, error) {
	if err := CheckCount(n); err != nil {
		return nil, fmt.Errorf("ring: count window %w", err)
	}
	return CountOver(bucket.New(), n), nil
}

// CountOver returns a window of n outcomes that counts in an empty Bucket of
// the caller's, who may add plain successes to it directly. It panics if
// CheckCount refuses n.
func CountOver(counts bucket.Bucket, n int) *Count {
	if err := CheckCount(n); err != nil {
		panic("ring: count window " + err.Error())
	}
	return &Count{counts: counts, size: uint64(n)}
}

// Add counts k as the newest outcome. If k is a failure it returns how many the
// window has ever been given, and otherwise 0. It never blocks, and allocates
// only for the first failure and the first slow call.
func (w *Count) Add(k bucket.Kind) (nth uint64) {
	w.counts.Add(k)
	// Counts relies on a slow failure being logged as a failure first.
	if k.Failed() {
		nth = w.failures.log(w.size, func() uint64 { return w.counts.Counts().Successes })
	}
	if k.Slow() {
		w.slow.log(w.size, func() uint64 { return prompt(w.counts.Counts()) })
	}
	return nth
}

func prompt(c bucket.Counts) uint64 { return c.Calls() - c.Slow }

// Counts returns what the window holds. It never blocks or allocates, and takes
// time logarithmic in the window's size.
func (w *Count) Counts() bucket.Counts {
	for {
		// The logs are read first: outcomes that slip in before the counts are
		// read can then push entries out of the window, but never stay in it.
		slowLogged, failuresLogged := w.slow.length.Load(), w.failures.length.Load()
		all := w.counts.Counts()
		calls := min(all.Successes+failuresLogged, w.size)
		failures, ok := w.failures.recent(failuresLogged, all.Successes, w.size)
		slow, slowOK := w.slow.recent(slowLogged, prompt(all), w.size)
		if ok && slowOK {
			return bucket.Counts{Successes: calls - min(failures, calls), Failures: failures, Slow: slow}
		}
	}
}

// Totals returns all that the window's counter has counted.
func (w *Count) Totals() bucket.Totals { return w.counts.Counter().Totals() }
