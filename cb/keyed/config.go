package keyed

import (
	"fmt"
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Config is the settings in force, as plain data. A Set has zeros for those of a
// Pool, and a Pool for those of a Set.
type Config struct {
	// Each is the settings of a key with no override.
	Each cb.Config `json:"each"`
	// Overrides has the whole settings of each key with an override, by its Text.
	Overrides map[string]cb.Config `json:"overrides,omitempty"`

	Limit     int           `json:"limit,omitempty"`
	IdleAfter time.Duration `json:"idle_after,omitempty"`

	MaxEjected  float64       `json:"max_ejected,omitempty"`
	Interval    time.Duration `json:"interval,omitempty"`
	Deviations  float64       `json:"deviations,omitempty"`
	Margin      float64       `json:"margin,omitempty"`
	QuorumHosts int           `json:"quorum_hosts,omitempty"`
	QuorumCalls int           `json:"quorum_calls,omitempty"`
}

// A kind is how the settings of a Set and a Pool differ.
type kind struct {
	noun     string
	defaults Config
	// each comes before the user's options for a breaker.
	each  []cb.Option
	check func(*draft) error
}

var (
	setKind = kind{
		noun:     "set",
		defaults: Config{Limit: 10_000, IdleAfter: 10 * time.Minute},
		check:    checkSet,
	}
	poolKind = kind{
		noun: "pool",
		defaults: Config{
			MaxEjected: 0.1, Interval: 10 * time.Second,
			Deviations: 1.9, Margin: 0.05, QuorumHosts: 5, QuorumCalls: 100,
		},
		each:  []cb.Option{cb.Consecutive(5), cb.OpenFor(30*time.Second, 300*time.Second), cb.Jitter(0.1), cb.Probes(1)},
		check: checkPool,
	}
)

func checkSet(d *draft) error {
	switch {
	case d.poolOnly != "":
		return badSetting(d.poolOnly, "is for a Pool, and this is a Set")
	case d.Limit < 1:
		return badSetting("Limit", "is %d, want at least 1", d.Limit)
	case d.IdleAfter < 0:
		return badSetting("IdleAfter", "is %v, want at least 0", d.IdleAfter)
	}
	return nil
}

// The comparisons are written so that NaN fails them.
func checkPool(d *draft) error {
	switch {
	case d.setOnly != "":
		return badSetting(d.setOnly, "is for a Set; a Pool holds exactly the hosts that it is given")
	case !isFraction(d.MaxEjected):
		return badSetting("MaxEjected", "is %v, want a fraction from 0 to 1", d.MaxEjected)
	case d.Interval <= 0:
		return badSetting("Interval", "is %v, want a time above 0", d.Interval)
	case !(d.Deviations >= 0) || math.IsInf(d.Deviations, 1) || !isFraction(d.Margin):
		return badSetting("SuccessRate", "is %v deviations with a margin of %v, want a finite number of at least 0 and a fraction from 0 to 1", d.Deviations, d.Margin)
	case d.QuorumHosts < 2 || d.QuorumCalls < 1:
		return badSetting("Quorum", "is %d hosts of %d calls, want at least 2 hosts and 1 call", d.QuorumHosts, d.QuorumCalls)
	}
	return nil
}

func isFraction(f float64) bool { return f >= 0 && f <= 1 }

func badSetting(option, format string, args ...any) error {
	return &cb.SettingError{Option: option, Problem: fmt.Sprintf(format, args...)}
}
