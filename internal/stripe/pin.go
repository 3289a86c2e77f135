//go:build !quickbreak_portable && !quickbreak_explore

package stripe

import _ "unsafe" // for go:linkname

// Exclusive reports whether a stripe is the caller's alone from Pin to Unpin.
const Exclusive = true

// Pin returns the caller's stripe. Until Unpin the caller must not block or panic.
//
//go:linkname Pin runtime.procPin
func Pin() int

// Unpin gives the stripe back.
//
//go:linkname Unpin runtime.procUnpin
func Unpin()
