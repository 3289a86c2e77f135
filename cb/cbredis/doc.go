// Package cbredis protects a go-redis v9 client with a circuit breaker.
//
//	rdb.AddHook(cbredis.Hook(b))
//
// Each command or pipeline is one call. Replies and errors reach the caller
// unchanged, and a rejected command's error matches cb.ErrOpen. A miss is a
// success and a broken connection a failure; see [Outcome]. A blocking command
// is never slow, and a connection's handshake is not a call.
//
// [KeyedHook] chooses a breaker for each command, [GuardedHook] sends commands
// through a guard stack, and [PerClusterNode] and [PerRingShard] give each server
// a breaker of its own.
package cbredis
