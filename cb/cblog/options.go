package cblog

import (
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Option is one setting of Watch.
type Option func(*settings)

type settings struct {
	burst    int
	interval time.Duration
}

// Burst is how many of a group's changes get a line each before the rest are
// folded: 5 by default, and none with 0. The count starts again once the group
// has had no change for 30 intervals.
func Burst(lines int) Option { return func(s *settings) { s.burst = lines } }

// Interval is how often summaries are considered, 10 seconds by default. A folded
// change is summarised after an interval with no other, or within 30 at the latest.
func Interval(every time.Duration) Option { return func(s *settings) { s.interval = every } }

func newSettings(opts []Option) (settings, error) {
	s := settings{burst: 5, interval: 10 * time.Second}
	for _, apply := range opts {
		if apply != nil {
			apply(&s)
		}
	}
	switch {
	case s.burst < 0:
		return s, &cb.SettingError{Option: "Burst", Problem: fmt.Sprintf("is %d, want 0 or more", s.burst)}
	case s.interval <= 0:
		return s, &cb.SettingError{Option: "Interval", Problem: fmt.Sprintf("is %v, want more than 0", s.interval)}
	}
	return s, nil
}
