// Package sim runs real breakers through outages in virtual time, and counts the
// harm that they let through or do.
//
// A breaker harms a call in two ways. It admits one that is doomed, which then
// fails because the dependency is in trouble; or it refuses one that would have
// succeeded. Harm is the sum of the two.
//
// A [Workload] is what happens: a [Scenario], built in or read from YAML, or a
// [Replay] of recorded calls. A [Candidate] is what stands in the way: a breaker,
// a guard stack, or anything that can be wrapped in a [Gate]. [Run] puts one
// through the other on the calling goroutine, and [Compare] does that for several
// candidates and seeds.
//
// A seed fixes the result. With the same seed every candidate meets the same calls
// and the same faults, so that a difference between two is not one of luck.
package sim
