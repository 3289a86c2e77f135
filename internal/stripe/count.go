//go:build !quickbreak_explore

package stripe

import "runtime"

// Count is how many stripes a counter starts with. It is read once because
// GOMAXPROCS takes the scheduler's lock; a counter that meets a processor
// beyond it adds stripes.
var Count = runtime.GOMAXPROCS(0)
