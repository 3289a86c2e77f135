package gobreaker

import (
	"errors"
	"strconv"
	"time"
)

// State is where a breaker stands.
type State int

// The states.
const (
	StateClosed State = iota
	StateHalfOpen
	StateOpen
)

func (s State) String() string {
	if names := [...]string{"closed", "half-open", "open"}; s >= 0 && int(s) < len(names) {
		return names[s]
	}
	return "unknown state: " + strconv.Itoa(int(s))
}

// Rejections come back unwrapped, so == works on them.
var (
	// ErrOpenState is an open breaker's rejection.
	ErrOpenState = errors.New("circuit breaker is open")
	// ErrTooManyRequests is the rejection of a half-open breaker that has admitted MaxRequests.
	ErrTooManyRequests = errors.New("too many requests")
)

// Settings configures a breaker. The zero value of each field is its default.
type Settings struct {
	Name string
	// MaxRequests is how many calls a half-open breaker admits, and how many
	// successes close it. The default is 1.
	MaxRequests uint32
	// Interval is how long a closed breaker keeps its Counts; by default, for good.
	Interval time.Duration
	// BucketPeriod makes the Counts leave one bucket of this length at a time,
	// and not all at once. Interval is then rounded up to whole buckets.
	BucketPeriod time.Duration
	// Timeout is how long the breaker stays open. The default is 60 seconds.
	Timeout time.Duration
	// ReadyToTrip is asked after each failure while closed. The default trips on
	// the sixth failure in a row.
	ReadyToTrip func(counts Counts) bool
	// OnStateChange hears of each transition.
	OnStateChange func(name string, from State, to State)
	// IsSuccessful judges a call's error, nil included. By default only nil is a success.
	IsSuccessful func(err error) bool
	// IsExcluded is asked first, and picks out calls that are neither a success
	// nor a failure. By default there are none.
	IsExcluded func(err error) bool
}

func (s Settings) withDefaults() Settings {
	s.MaxRequests = max(s.MaxRequests, 1)
	if s.Timeout <= 0 {
		s.Timeout = time.Minute
	}
	if s.ReadyToTrip == nil {
		s.ReadyToTrip = func(c Counts) bool { return c.ConsecutiveFailures >= 6 }
	}
	return s
}

// buckets returns how a closed breaker's counts are divided in time. A length
// of 0 is one bucket that never ends.
func (s Settings) buckets() (n int, length time.Duration) {
	switch {
	case s.Interval <= 0:
		return 1, 0
	case s.BucketPeriod <= 0:
		return 1, s.Interval
	}
	return int((s.Interval-1)/s.BucketPeriod) + 1, s.BucketPeriod
}
