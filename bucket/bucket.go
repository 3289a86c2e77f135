package bucket

import "github.com/quickbreak-go/quickbreak/internal/stripe"

// Bucket is one slice of a Counter's life. It is a small handle: copies name
// the same bucket.
type Bucket struct {
	counter *Counter
	gen     uint64
}

// New returns the first bucket of a new Counter.
func New() Bucket { return new(Counter).Bucket() }

// Counter returns the counter that b is a slice of.
func (b Bucket) Counter() *Counter { return b.counter }

// Next returns the empty bucket that follows b. The first add to it ends b:
// from then on b's Counts mean nothing, so read them before.
func (b Bucket) Next() Bucket { return Bucket{b.counter, b.gen + 1} }

// Add counts k. It returns how often the caller's stripe has counted k in all
// buckets, which suits doing something once in so many adds, or 0 if the stripe
// has moved on to a later bucket. Of two goroutines that each Add and then
// read, at least one sees the other's add.
//
// Add never blocks, and allocates only when the counter spreads.
func (b Bucket) Add(k Kind) uint64 {
	if k >= kinds {
		panic("bucket: unknown Kind")
	}
	return b.counter.add(b.gen, lane(k))
}

// AddSuccess is Add(Success) without the promise to goroutines that add and
// read at the same moment. On a busy counter that makes it a plain write to the
// caller's stripe. It loses no count, and the caller's own reads include it.
func (b Bucket) AddSuccess() uint64 {
	n := b.AddPinned(stripe.Pinned{Stripe: uint(stripe.Pin())}, Success)
	stripe.Unpin()
	if n == 0 {
		return b.Add(Success)
	}
	return n
}

// Counts returns what the bucket holds. It never blocks or allocates.
func (b Bucket) Counts() Counts {
	var sum Counts
	b.counter.first.addShare(b.gen, &sum)
	for t := b.counter.stripes.Load(); t != nil; t = t.older {
		for i := range t.cells {
			t.cells[i].addShare(b.gen, &sum)
		}
	}
	return sum
}
