// Package gobreaker stands in for github.com/sony/gobreaker/v2. Change the
// import line, and [CircuitBreaker] and [TwoStepCircuitBreaker] keep their
// defaults, counts, errors and transitions.
//
// A successful call on a closed breaker and a rejection by an open one take no
// lock. Anything that may lead to ReadyToTrip or OnStateChange takes one, so
// those two never run concurrently, and a call that trips the breaker has done
// so by the time it returns. IsSuccessful and IsExcluded run outside that lock,
// so they must be safe for concurrent use.
//
// There is no DistributedCircuitBreaker. New code is better served by package cb.
package gobreaker
