// Package flight follows a call whose answer outlives the function that made it:
// a response body, a stream, or a handler that keeps writing.
//
// Such a call is settled when it ends. Two kinds never do, and a watch settles
// them instead. A probe on an endless stream would leave its breaker half-open
// for ever, and a body that nobody reads or closes would keep its slots.
package flight
