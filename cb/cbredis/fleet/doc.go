// Package fleet lets the instances of a service protect themselves together,
// through Redis or Valkey.
//
// An instance that makes a call every few seconds never fills a breaker's window.
// In a fleet each instance reports its windows in the background, and when their
// sum meets a breaker's rule, that breaker opens on all of them. The rule must
// also hold without the instance that is faring worst, so one sick instance
// cannot open the rest. Each breaker then recovers by its own probes.
//
//	f, err := fleet.New(rdb, "checkout", breakers)
//	...
//	go f.Run(ctx)
//
// A [Control] lets an operator set a breaker's mode on every instance.
//
// No call waits for Redis or does any work for the fleet. While Redis is slow,
// down or holds nonsense, each breaker carries on by its own rules, and overrides
// in force last their time. Instances never compare their clocks.
package fleet
