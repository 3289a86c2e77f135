// Package clock tells the time as one integer, and spares busy callers from
// reading it.
package clock

import "time"

// Forever is longer than any process runs, yet safe to add to any reading.
const Forever = time.Duration(1 << 62)

// Clock measures time from an arbitrary origin, so a reading may be negative.
// The nil Clock is the system's monotonic one.
type Clock struct {
	now    func() time.Time
	origin time.Time
}

// New returns a clock that follows now, or the system's if now is nil.
func New(now func() time.Time) *Clock {
	if now == nil {
		return nil
	}
	return &Clock{now: now, origin: now()}
}

// Now returns the time since the origin.
func (c *Clock) Now() time.Duration {
	if c == nil {
		return System()
	}
	return min(max(c.now().Sub(c.origin), 1-Forever), Forever-1)
}

// Date returns the date of a reading that has just been taken.
func (c *Clock) Date(now time.Duration) time.Time {
	if c == nil {
		// The wall clock may have been set since the origin.
		return time.Now()
	}
	return c.origin.Add(now)
}

// Timers reports whether the runtime's timers follow this clock.
func (c *Clock) Timers() bool { return c == nil }

// After returns the reading that comes d after now, without overflow.
func After(now, d time.Duration) time.Duration { return now + min(d, Forever) }
