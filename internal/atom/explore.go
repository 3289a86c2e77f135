//go:build quickbreak_explore

package atom

import (
	"unsafe"

	"go.uber.org/atomic"
)

// Op is a kind of operation on shared memory.
type Op uint8

// The operations. All but OpLoad may write.
const (
	OpLoad Op = iota
	OpStore
	OpAdd
	OpCAS
	OpBump
)

// Step runs before every operation, on the goroutine that is about to make it.
// A scheduler replaces it while no other goroutine uses the library.
var Step = func(Op, unsafe.Pointer) {}

// Word is an atomic uint64.
type Word struct {
	_ aligned
	v atomic.Uint64
}

// Load returns the value.
func (w *Word) Load() uint64 {
	Step(OpLoad, unsafe.Pointer(w))
	return w.v.Load()
}

// Store sets the value.
func (w *Word) Store(v uint64) {
	Step(OpStore, unsafe.Pointer(w))
	w.v.Store(v)
}

// Add adds n and returns the sum.
func (w *Word) Add(n uint64) uint64 {
	Step(OpAdd, unsafe.Pointer(w))
	return w.v.Add(n)
}

// CompareAndSwap sets the value to next if it is old, and reports whether it did.
func (w *Word) CompareAndSwap(old, next uint64) bool {
	Step(OpCAS, unsafe.Pointer(w))
	return w.v.CompareAndSwap(old, next)
}

// Bump is two steps, as it is in hardware, so a second writer loses a count.
func (w *Word) Bump() uint64 {
	v := w.Load() + 1
	Step(OpBump, unsafe.Pointer(w))
	w.v.Store(v)
	return v
}

// Pointer is an atomic *T.
type Pointer[T any] struct {
	v atomic.Pointer[T]
}

// Load returns the value.
func (p *Pointer[T]) Load() *T {
	Step(OpLoad, unsafe.Pointer(p))
	return p.v.Load()
}

// Store sets the value.
func (p *Pointer[T]) Store(v *T) {
	Step(OpStore, unsafe.Pointer(p))
	p.v.Store(v)
}

// CompareAndSwap sets the value to next if it is old, and reports whether it did.
func (p *Pointer[T]) CompareAndSwap(old, next *T) bool {
	Step(OpCAS, unsafe.Pointer(p))
	return p.v.CompareAndSwap(old, next)
}
