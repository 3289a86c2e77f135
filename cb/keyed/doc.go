// Package keyed keeps a breaker for each host, shard or method, so that one sick
// part of a dependency neither hides among the healthy nor takes them down.
//
// A [Set] makes breakers on demand, for keys of any comparable type:
//
//	shards, err := keyed.New[string]("orders", keyed.Each(cb.Consecutive(5)))
//	permit, err := shards.Get("shard-3").Allow()
//
// It is bounded by [Limit] and drops idle keys. When it is full it forgets clean
// breakers first, and open or forced ones last.
//
// A [Pool] is for hosts that can stand in for one another. It ejects those that
// fail repeatedly or do far worse than their fellows, never more than
// [MaxEjected] of them, and picks among the rest:
//
//	pool, err := keyed.NewPool("search", hosts)
//	host, permit, err := pool.Pick()
//
// Both are a [Group], and both are safe for concurrent use.
package keyed
