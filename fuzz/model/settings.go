package model

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Settings is what options have set so far.
type Settings struct {
	cb.Config
	// MinCalls and Streak follow the window until they are set.
	MinCallsSet, StreakSet bool
}

// Defaults returns the settings before any option.
func Defaults() Settings {
	return Settings{Config: cb.Config{
		FailureRate: 0.5, TimeWindow: 10 * time.Second, Buckets: 10,
		OpenFirst: 500 * time.Millisecond, OpenMax: 4 * time.Second, Growth: 2, Jitter: 0.2,
		Probes: 3, ProbeLease: 5 * time.Second,
	}}
}

// InForce fills in the defaults that depend on the window. Given settings that
// are each in range, it reports false if one contradicts another.
func (s Settings) InForce() (c cb.Config, ok bool) {
	c = s.Config
	counted, windowless := c.CountWindow > 0, c.CountWindow == 0 && c.TimeWindow == 0
	if !s.MinCallsSet {
		c.MinCalls = 20
		if counted {
			c.MinCalls = min(20, c.CountWindow)
		}
	}
	if !s.StreakSet && !counted {
		c.Streak, c.StreakOver = 20, 250*time.Millisecond
	}
	contradicts := counted && c.MinCalls > c.CountWindow ||
		windowless && (c.Streak == 0 || c.SlowOver > 0) ||
		c.ProbeFailures >= c.Probes || c.OpenMax < c.OpenFirst
	return c, !contradicts
}
