package guard

import (
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/ring"
)

const (
	budgetSpan    = 10 * time.Second
	budgetBuckets = 10
)

// A budget holds retries to a share of recent calls. In its window a success is
// a first attempt, whatever came of it, and a failure is a retry.
type budget struct {
	window *ring.Time
	// spending makes the test and the charge one step. First attempts never take it.
	spending sync.Mutex
}

func (b *budget) start(now func() time.Time) {
	if b.window == nil {
		b.window = cb.Must(ring.NewTime(budgetSpan, budgetBuckets, now))
	}
}

func (b *budget) earn() { b.window.Add(bucket.Success) }

func (b *budget) spend(share float64, floor int) bool {
	b.spending.Lock()
	defer b.spending.Unlock()
	recent := b.window.Counts()
	if float64(recent.Failures+1) > max(share*float64(recent.Successes), float64(floor)) {
		return false
	}
	b.window.Add(bucket.Failure)
	return true
}

// tokens is the AWS SDK's retry quota. It counts the tokens that are missing, so
// a success on a full bucket writes nothing.
type tokens struct {
	size, missing atom.Word
}

func (t *tokens) resize(size int) {
	t.size.Store(uint64(size))
	if missing := t.missing.Load(); missing > uint64(size) {
		t.give(int(missing) - size)
	}
}

func (t *tokens) take(n int) bool {
	for {
		missing := t.missing.Load()
		if missing+uint64(n) > t.size.Load() {
			return false
		}
		if t.missing.CompareAndSwap(missing, missing+uint64(n)) {
			return true
		}
	}
}

func (t *tokens) give(n int) {
	for {
		missing := t.missing.Load()
		if missing == 0 || t.missing.CompareAndSwap(missing, missing-min(missing, uint64(n))) {
			return
		}
	}
}

func (t *tokens) left() int { return max(0, int(t.size.Load())-int(t.missing.Load())) }
