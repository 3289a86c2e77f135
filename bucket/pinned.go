package bucket

import "github.com/quickbreak-go/quickbreak/internal/stripe"

// AddPinned counts k with the plain write that AddSuccess uses. It is small enough
// to inline, for this module's own hot paths. It returns 0 if it has counted nothing.
func (b Bucket) AddPinned(on stripe.Pinned, k Kind) uint64 {
	if t := b.counter.stripes.Load(); stripe.Exclusive && t != nil && on.Stripe < uint(len(t.cells)) {
		if c := &t.cells[on.Stripe]; c.gen.Load() == b.gen {
			return c.count[k].Bump()
		}
	}
	return 0
}

// AddPinned is Bucket.AddPinned for a Tally.
func (c *Counter) AddPinned(on stripe.Pinned, tally Tally) uint64 {
	if t := c.stripes.Load(); stripe.Exclusive && t != nil && on.Stripe < uint(len(t.cells)) {
		return t.cells[on.Stripe].tally[tally].Bump()
	}
	return 0
}
