//go:build quickbreak_explore

package atom

import (
	"unsafe"

	"go.uber.org/atomic"
)

// A scheduler sets these while no other goroutine uses the library. Each runs on
// the goroutine that makes the operation.
var (
	// Step runs before every load and every atomic write, with the address and
	// whether it is a write.
	Step = func(unsafe.Pointer, bool) {}
	// PlainStore is given the store of a Bump or a Clear, and has to Land it.
	PlainStore = (*Word).Land
	// Loaded is given what a Word holds, and returns what its loader sees, which
	// may be a plain store of its own that has not landed.
	Loaded = func(_ *Word, v uint64) uint64 { return v }
	// Swapped runs after a Pointer has been written.
	Swapped = func(unsafe.Pointer) {}
)

// Word is an atomic uint64.
type Word struct {
	_ aligned
	v atomic.Uint64
}

// Load returns the value.
func (w *Word) Load() uint64 {
	Step(unsafe.Pointer(w), false)
	return Loaded(w, w.v.Load())
}

// Store sets the value.
func (w *Word) Store(v uint64) {
	Step(unsafe.Pointer(w), true)
	w.v.Store(v)
}

// Add adds n and returns the sum.
func (w *Word) Add(n uint64) uint64 {
	Step(unsafe.Pointer(w), true)
	return w.v.Add(n)
}

// CompareAndSwap sets the value to next if it is old, and reports whether it did.
func (w *Word) CompareAndSwap(old, next uint64) bool {
	Step(unsafe.Pointer(w), true)
	return w.v.CompareAndSwap(old, next)
}

// Bump is two steps, as it is in hardware, so a second writer loses a count.
func (w *Word) Bump() uint64 {
	v := w.Load() + 1
	PlainStore(w, v)
	return v
}

// Clear is a plain store of zero.
func (w *Word) Clear() { PlainStore(w, 0) }

// Land makes a plain store visible.
func (w *Word) Land(v uint64) { w.v.Store(v) }

// Pointer is an atomic *T.
type Pointer[T any] struct {
	v atomic.Pointer[T]
}

// Load returns the value.
func (p *Pointer[T]) Load() *T {
	Step(unsafe.Pointer(p), false)
	return p.v.Load()
}

// Store sets the value.
func (p *Pointer[T]) Store(v *T) {
	Step(unsafe.Pointer(p), true)
	p.v.Store(v)
	Swapped(unsafe.Pointer(p))
}

// CompareAndSwap sets the value to next if it is old, and reports whether it did.
func (p *Pointer[T]) CompareAndSwap(old, next *T) bool {
	Step(unsafe.Pointer(p), true)
	won := p.v.CompareAndSwap(old, next)
	if won {
		Swapped(unsafe.Pointer(p))
	}
	return won
}
