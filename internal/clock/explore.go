//go:build quickbreak_explore

package clock

import "time"

var origin = time.Now()

// A scheduler stands in for the runtime by setting these.
var (
	// System reads the monotonic clock.
	System = func() time.Duration { return time.Since(origin) }
	// SetTimer has ring called after d.
	SetTimer = func(d time.Duration, ring func()) { time.AfterFunc(d, ring) }
)

func setTimer(d time.Duration, ring func()) { SetTimer(d, ring) }
