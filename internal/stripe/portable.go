//go:build quickbreak_portable && !quickbreak_explore

package stripe

import "math/rand/v2"

// Exclusive reports whether a stripe is the caller's alone from Pin to Unpin.
const Exclusive = false

// Pin returns a stripe to try first.
func Pin() int { return int(rand.Uint32() >> 1) }

// Unpin does nothing.
func Unpin() {}
