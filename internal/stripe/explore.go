//go:build quickbreak_explore

package stripe

// A scheduler stands in for the runtime by setting these.
var (
	// Exclusive reports whether a stripe is the caller's alone from Pin to Unpin.
	Exclusive = false
	// Count is how many stripes a counter starts with.
	Count = 2
	// Pin returns the caller's stripe.
	Pin = func() int { return 0 }
	// Unpin gives the stripe back.
	Unpin = func() {}
)
