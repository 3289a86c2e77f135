package admin

import "sync/atomic"

// A journal keeps the latest values that it is given. It has no lock, so a reader
// never holds up the call that trips a breaker.
//
// A writer takes the next number and stores its value, so numbered, in that
// number's slot. A reader skips a slot with any other number than the one it
// expects: its writer has not finished, or has been lapped.
type journal[T any] struct {
	next  atomic.Uint64
	slots []atomic.Pointer[numbered[T]]
}

type numbered[T any] struct {
	n     uint64
	value T
}

func newJournal[T any](size int) *journal[T] {
	return &journal[T]{slots: make([]atomic.Pointer[numbered[T]], size)}
}

func (j *journal[T]) add(value T) {
	n := j.next.Add(1) - 1
	j.slots[n%uint64(len(j.slots))].Store(&numbered[T]{n, value})
}

// latest returns at most limit values that match, newest first.
func (j *journal[T]) latest(limit int, match func(*T) bool) []T {
	found := []T{}
	end, size := j.next.Load(), uint64(len(j.slots))
	for back := uint64(1); back <= min(end, size) && len(found) < limit; back++ {
		n := end - back
		if entry := j.slots[n%size].Load(); entry != nil && entry.n == n && match(&entry.value) {
			found = append(found, entry.value)
		}
	}
	return found
}
