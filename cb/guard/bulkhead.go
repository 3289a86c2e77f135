package guard

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// A bulkhead is a gate with a queue. The lock is taken only while a call waits.
//
// Under the lock a waiter is either in the queue, and counted as waiting, or has
// had its channel closed and holds a slot. A waiter that gives up takes the lock
// to learn which, so a wake-up that races a timeout cannot lose the slot.
type bulkhead struct {
	gate
	full    *RefusedError
	refused refusals

	mu    sync.Mutex
	queue list.List // of chan struct{}

	queued, abandoned, latePanics atom.Word
}

func (b *bulkhead) tune(p *plan) {
	if b.full == nil {
		b.full = refusal(p.core.name, ErrBulkheadFull, cb.Failure)
	}
	b.resize(p.Bulkhead)
}

func (b *bulkhead) resize(slots int) {
	b.limit.Store(uint64(slots))
	b.wake()
}

func (b *bulkhead) release() {
	if b.remove(oneInFlight).waiting() > 0 {
		b.wake()
	}
}

// wake hands the free slots to the oldest waiters.
func (b *bulkhead) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.queue.Len() > 0 && b.promote() {
		close(b.queue.Remove(b.queue.Front()).(chan struct{}))
	}
}

// await queues for a slot, and reports whether the caller has one.
func (b *bulkhead) await(ctx context.Context, places int, longest time.Duration) bool {
	place, granted := b.join(places)
	if place == nil {
		return false
	}
	// A slot may have come free before the gate showed a waiter.
	b.wake()

	var expired <-chan time.Time
	if longest > 0 {
		timer := time.NewTimer(longest)
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case <-granted:
	case <-expired:
	case <-ctx.Done():
	}
	if b.leave(place, granted) {
		return false
	}
	if ctx.Err() != nil {
		b.release()
		return false
	}
	return true
}

func (b *bulkhead) join(places int) (*list.Element, chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queue.Len() >= places {
		return nil, nil
	}
	granted := make(chan struct{})
	b.add(oneWaiting)
	b.queued.Add(1)
	return b.queue.PushBack(granted), granted
}

// leave gives up a place in the queue. It reports false if it has become a slot.
func (b *bulkhead) leave(place *list.Element, granted chan struct{}) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-granted:
		return false
	default:
		b.queue.Remove(place)
		b.remove(oneWaiting)
		return true
	}
}
