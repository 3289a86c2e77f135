//go:build !quickbreak_explore

package atom

import (
	"math/bits"
	"unsafe"

	"go.uber.org/atomic"
)

// Word is an atomic uint64.
type Word struct {
	_ aligned
	atomic.Uint64
}

// Pointer is an atomic *T.
type Pointer[T any] = atomic.Pointer[T]

// Bump adds one to a word that only the caller may write just now, and returns
// the sum. Readers see the old value or the new. Unlike Add, it does not keep
// the caller's later loads behind it.
//
// It is a plain store, because sync/atomic's cheapest one locks the cache line
// and costs more than all the rest of a call. The memory model promises a reader
// of one machine word some value that was written to it, and every other access
// to the word is atomic. The race detector cannot see that a pinned processor
// has one writer at a time, so it is told to look away.
//
//go:norace
func (w *Word) Bump() uint64 {
	if bits.UintSize < 64 {
		return w.Add(1)
	}
	*(*uint64)(unsafe.Pointer(w))++
	return *(*uint64)(unsafe.Pointer(w))
}

// Clear sets the word to zero, with a plain store like Bump's.
//
//go:norace
func (w *Word) Clear() {
	if bits.UintSize < 64 {
		w.Store(0)
	} else {
		*(*uint64)(unsafe.Pointer(w)) = 0
	}
}

// A Word is its value and nothing else, or this does not compile.
var _ [8]byte = [unsafe.Sizeof(Word{})]byte{}
