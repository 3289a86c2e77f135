// Package locked is the baseline that quickbreak is measured against: a breaker
// with the rules of package cb, built the usual way, around a lock.
//
// It is written to be as fast as that design allows. A closed breaker reads the
// monotonic clock once a call, outside the lock, and not at all if no rule needs
// it. The window keeps running sums, and no call allocates. With a
// sync.RWMutex, admissions, rejections and plain successes share the read lock.
//
// It has no modes, listeners, Stall, RampUp or HonorRetryAfter, and is not meant
// for use outside benchmarks.
package locked
