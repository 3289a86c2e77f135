package rig

import (
	"sync/atomic"
	"time"
)

// Clock is a time that moves only when told to. With real sockets about, which
// testing/synctest cannot wait for, it lets a breaker's wait pass without a sleep.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the time, as cb.Clock wants it.
func (c *Clock) Now() time.Time { return time.Unix(1e9, c.elapsed.Load()) }

// Advance moves the time on.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
