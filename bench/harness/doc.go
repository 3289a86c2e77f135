// Package harness runs the same loads through any circuit breaker, for the
// benchmarks and for the quickbreak bench command.
//
// A call through a breaker takes a few nanoseconds, about as long as a call
// through an interface. So each Impl brings a loop of its own, written as its
// users would write it, and the harness only hands each goroutine its share of
// the calls. Afterwards it checks that the breaker did what the Case claims to
// time.
//
// A Case is a load and settings. Prepare makes a Trial of a
// Case and an Impl, which measures throughput with Run and single calls with
// Time.
package harness
