// Package bucket counts the outcomes of calls, without locks and without ever
// losing a count.
//
// A [Counter] keeps totals that only grow. A [Bucket] is one slice of its life:
// what was added from one call of [Bucket.Next] to the following one. Nothing
// is cleared when a bucket ends, and an outcome added to a bucket that has ended
// reaches the totals but never a later bucket.
//
// A counter starts as one stripe of about 140 bytes. When two goroutines meet on
// it, or it counts more than about 10,000 outcomes a second, it spreads to one
// padded stripe for each processor, and from then on callers write no memory in
// common.
//
// A read sums the stripes one after another. It includes every add that
// finished before it began, and may include some that overlap it.
package bucket
