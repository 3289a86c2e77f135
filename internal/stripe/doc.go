// Package stripe tells a goroutine which stripe of a counter to write.
//
// Normally that is the stripe of the processor (the runtime's P) it runs on,
// and between Pin and Unpin no other goroutine can be given the same one. The
// build tag quickbreak_portable does without the runtime's help: Pin is then
// only a hint, and the caller has to claim the stripe.
package stripe
