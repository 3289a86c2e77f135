//go:build !quickbreak_explore

package clock

import "time"

var origin = time.Now()

// System reads the monotonic clock, or a synctest bubble's inside one.
func System() time.Duration { return time.Since(origin) }

func setTimer(d time.Duration, ring func()) { time.AfterFunc(d, ring) }
