package cb

import (
	"fmt"
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/ring"
)

// MaxProbes is the largest value of Probes.
const MaxProbes = 10_000

// Config is the settings in force, as plain data. Each field is an argument of
// the option that it is named after. A feature that is off has zeros.
type Config struct {
	FailureRate float64 `json:"failure_rate"`
	MinCalls    int     `json:"min_calls"`

	TimeWindow  time.Duration `json:"time_window"`
	Buckets     int           `json:"buckets"`
	CountWindow int           `json:"count_window"`

	Streak     int           `json:"streak"`
	StreakOver time.Duration `json:"streak_over"`
	SlowOver   time.Duration `json:"slow_over"`
	SlowRate   float64       `json:"slow_rate"`
	Stall      time.Duration `json:"stall"`

	OpenFirst       time.Duration `json:"open_first"`
	OpenMax         time.Duration `json:"open_max"`
	Growth          float64       `json:"growth"`
	Jitter          float64       `json:"jitter"`
	HonorRetryAfter time.Duration `json:"honor_retry_after"`

	Probes        int           `json:"probes"`
	ProbeFailures int           `json:"probe_failures"`
	ProbeLease    time.Duration `json:"probe_lease"`
	RampUp        time.Duration `json:"ramp_up"`
}

var defaults = Config{
	FailureRate: 0.5,
	MinCalls:    20,
	TimeWindow:  10 * time.Second,
	Buckets:     10,
	Streak:      20,
	StreakOver:  250 * time.Millisecond,
	OpenFirst:   500 * time.Millisecond,
	OpenMax:     4 * time.Second,
	Growth:      2,
	Jitter:      0.2,
	Probes:      3,
	ProbeLease:  5 * time.Second,
}

// SettingError says which option is out of range or contradicts another.
type SettingError struct {
	// Option is the name of the function that set it, such as "FailureRate".
	Option string
	// Problem completes a sentence about it: "is 50, want …".
	Problem string
}

func (e *SettingError) Error() string { return e.Option + " " + e.Problem }

func badSetting(option, format string, args ...any) error {
	return &SettingError{Option: option, Problem: fmt.Sprintf(format, args...)}
}

type windowKind uint8

const (
	byTime windowKind = iota
	byCount
	noWindow
)

// rules is a Config, and what must be remembered to apply more options to it.
type rules struct {
	Config
	window windowKind
	// MinCalls and Streak follow the window until they are set.
	minCallsSet, streakSet bool
}

func (r *rules) setWindow(kind windowKind, span time.Duration, buckets, count int) {
	r.window, r.TimeWindow, r.Buckets, r.CountWindow = kind, span, buckets, count
}

func (r *rules) sameWindow(other *rules) bool {
	return r.TimeWindow == other.TimeWindow && r.Buckets == other.Buckets && r.CountWindow == other.CountWindow
}

func (r *rules) sameProbing(other *rules) bool {
	return r.Probes == other.Probes && r.ProbeFailures == other.ProbeFailures && r.ProbeLease == other.ProbeLease
}

func (r *rules) fillDefaults() {
	if !r.minCallsSet {
		r.MinCalls = defaults.MinCalls
		if r.window == byCount {
			r.MinCalls = min(r.MinCalls, r.CountWindow)
		}
	}
	if !r.streakSet {
		r.Streak, r.StreakOver = defaults.Streak, defaults.StreakOver
		if r.window == byCount {
			r.Streak, r.StreakOver = 0, 0
		}
	}
}

func (r *rules) check() error {
	if err := r.checkWindow(); err != nil {
		return err
	}
	if err := r.checkTripping(); err != nil {
		return err
	}
	return r.checkRecovery()
}

func (r *rules) checkWindow() error {
	switch r.window {
	case byTime:
		if err := ring.CheckTime(r.TimeWindow, r.Buckets); err != nil {
			return badSetting("TimeWindow", "%v", err)
		}
	case byCount:
		if err := ring.CheckCount(r.CountWindow); err != nil {
			return badSetting("CountWindow", "%v", err)
		}
		if r.MinCalls > r.CountWindow {
			return badSetting("MinCalls", "is %d, want at most the %d that CountWindow holds", r.MinCalls, r.CountWindow)
		}
	case noWindow:
		if r.Streak < 1 {
			return badSetting("Consecutive", "is %d, want at least 1: with no window the Streak is the only rule", r.Streak)
		}
		if r.SlowOver != 0 {
			return badSetting("SlowCalls", "needs a window and Consecutive has none; add TimeWindow or CountWindow")
		}
	}
	return nil
}

// The comparisons here and in checkRecovery are written so that NaN fails them.
func (r *rules) checkTripping() error {
	switch {
	case !isShare(r.FailureRate):
		return badSetting("FailureRate", "is %v, want a fraction above 0 and at most 1", r.FailureRate)
	case r.MinCalls < 1:
		return badSetting("MinCalls", "is %d, want at least 1", r.MinCalls)
	case r.Streak < 0 || r.StreakOver < 0:
		return badSetting("Streak", "is %d over %v, want neither below 0", r.Streak, r.StreakOver)
	case (r.SlowOver != 0 || r.SlowRate != 0) && (r.SlowOver <= 0 || !isShare(r.SlowRate)):
		return badSetting("SlowCalls", "is %v at a rate of %v, want a time above 0 and a fraction above 0 and at most 1, or both 0", r.SlowOver, r.SlowRate)
	case r.Stall < 0:
		return badSetting("Stall", "is %v, want at least 0", r.Stall)
	}
	return nil
}

func (r *rules) checkRecovery() error {
	switch {
	case r.OpenFirst <= 0 || r.OpenMax < r.OpenFirst:
		return badSetting("OpenFor", "is %v up to %v, want a first wait above 0 and a max no shorter", r.OpenFirst, r.OpenMax)
	case !(r.Growth >= 1) || math.IsInf(r.Growth, 1):
		return badSetting("Growth", "is %v, want a finite factor of at least 1", r.Growth)
	case r.Jitter != 0 && !isShare(r.Jitter) || r.Jitter == 1:
		return badSetting("Jitter", "is %v, want a fraction of at least 0 and below 1", r.Jitter)
	case r.HonorRetryAfter < 0:
		return badSetting("HonorRetryAfter", "is %v, want at least 0", r.HonorRetryAfter)
	case r.Probes < 1 || r.Probes > MaxProbes:
		return badSetting("Probes", "is %d, want 1 to %d", r.Probes, MaxProbes)
	case r.ProbeFailures < 0 || r.ProbeFailures >= r.Probes:
		return badSetting("ProbeFailures", "is %d, want at least 0 and fewer than the %d Probes", r.ProbeFailures, r.Probes)
	case r.ProbeLease <= 0:
		return badSetting("ProbeLease", "is %v, want a time above 0", r.ProbeLease)
	case r.RampUp < 0:
		return badSetting("RampUp", "is %v, want at least 0", r.RampUp)
	}
	return nil
}

func isShare(f float64) bool { return f > 0 && f <= 1 }
