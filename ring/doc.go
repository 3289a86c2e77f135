// Package ring keeps sliding windows over the outcomes of calls, without locks.
//
// [Time] holds the outcomes of the last span of time, in buckets. [Count] holds
// exactly the last n outcomes. Both count in a [bucket.Bucket], so a success on
// a busy window writes only its own processor's stripe, and sliding clears
// nothing and cannot lose a write.
//
// [Slider] is Time without the clock, for an owner that reads the time itself
// and wants to know when the window moves.
package ring
