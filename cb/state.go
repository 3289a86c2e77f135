package cb

import (
	"fmt"
	"slices"
	"strings"
)

// State is where a breaker stands.
type State uint8

const (
	// Closed admits calls and judges their outcomes.
	Closed State = iota
	// Open rejects every call until its wait is over.
	Open
	// HalfOpen admits a few probes.
	HalfOpen
)

// Mode is an operator's choice of how much say the breaker has.
type Mode uint8

const (
	// Auto lets the breaker's rules decide.
	Auto Mode = iota
	// ForcedOpen rejects every call, and reads as Open.
	ForcedOpen
	// Disabled admits every call, reads as Closed, and keeps only Total.
	Disabled
	// MetricsOnly runs the state machine, but admits the calls that it would
	// reject. Those count in WouldReject, and their outcomes only in Total.
	MetricsOnly
)

// Reason says why a breaker changed state or rejected a call.
type Reason string

// The reasons that the breaker itself gives. TripBecause takes any other.
const (
	ReasonFailureRate Reason = "failure-rate"
	ReasonSlowCalls   Reason = "slow-calls"
	ReasonStreak      Reason = "streak"
	ReasonStall       Reason = "stall"
	ReasonRetryAfter  Reason = "retry-after"
	ReasonProbeFailed Reason = "probe-failed"
	ReasonManual      Reason = "manual"
	ReasonForced      Reason = "forced"
	ReasonWaitOver    Reason = "wait-over"
	ReasonRecovered   Reason = "recovered"
	ReasonReset       Reason = "reset"
	ReasonModeChange  Reason = "mode-change"
	// ReasonProbing and ReasonRampUp are only ever reasons for a rejection.
	ReasonProbing Reason = "probing"
	ReasonRampUp  Reason = "ramp-up"
)

var (
	stateNames   = []string{"closed", "open", "half-open"}
	modeNames    = []string{"auto", "forced-open", "disabled", "metrics-only"}
	outcomeNames = []string{"success", "failure", "ignored"}
)

func (s State) String() string { return nameOf(s, stateNames) }

// MarshalText returns closed, open or half-open.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (s *State) UnmarshalText(text []byte) error { return parseName(s, "state", text, stateNames) }

func (m Mode) String() string { return nameOf(m, modeNames) }

// MarshalText returns auto, forced-open, disabled or metrics-only.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (m *Mode) UnmarshalText(text []byte) error { return parseName(m, "mode", text, modeNames) }

// overrides reports whether the mode sets the rules and the controls aside.
func (m Mode) overrides() bool { return m == ForcedOpen || m == Disabled }

func nameOf[T ~uint8](v T, names []string) string {
	if int(v) < len(names) {
		return names[v]
	}
	return fmt.Sprintf("%T(%d)", v, uint8(v))
}

func parseName[T ~uint8](v *T, what string, text []byte, names []string) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("cb: %s is %q, want one of %s", what, text, strings.Join(names, ", "))
	}
	*v = T(i)
	return nil
}
