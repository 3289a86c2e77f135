package harness

import (
	"errors"
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// API is the part of a breaker's interface that a case times.
type API uint8

// The first three make calls. A library that has only some of them uses its
// fastest for all three.
const (
	Allow API = iota
	Do
	Call
	State
	Stats
	New
)

// Phase is where a breaker stands while it is timed.
type Phase uint8

const (
	// Closed admits every call.
	Closed Phase = iota
	// Open is in a wait that outlasts the run.
	Open
	// Probing is half-open with every probe taken.
	Probing
	// Ramping has begun a RampUp that outlasts the run.
	Ramping
	// Flapping trips and recovers again and again.
	Flapping
)

// Forever outlasts any run.
const Forever = 24 * time.Hour

// A Case is one thing to time.
type Case struct {
	// Name is the key=value parts of the benchmark's name.
	Name    string
	API     API
	Phase   Phase
	Mode    cb.Mode
	Options []cb.Option
	// Unmatched says that Options has a feature that Config does not show, and
	// that the other implementations are not given.
	Unmatched bool

	// Failing is the share of calls that fail, evenly spaced.
	Failing float64
	// Wrapped puts each failure inside two layers of fmt.Errorf.
	Wrapped bool
	// Goroutines is how many callers there are: with 0, one for each core.
	Goroutines int
	// Work is the length of a computation before each call, in multiplications.
	Work int
	// Cold is a number of further breakers, which share every other call.
	Cold int
	// Scraper reads the breaker's counts without pause from another goroutine.
	Scraper bool
}

// Config returns the case's settings as plain data.
func (c Case) Config() cb.Config { return cb.Must(cb.Template{}.With(c.Options...)).Config() }

// Plain reports whether the case needs only what most breakers have: a window
// or a streak, a wait and probes.
func (c Case) Plain() bool {
	s := c.Config()
	return c.Mode == cb.Auto && !c.Unmatched && s.Stall == 0 && s.RampUp == 0 && s.HonorRetryAfter == 0
}

// Wait returns how long a breaker must stay open after a trip to be in the
// case's phase.
func (c Case) Wait() time.Duration {
	switch c.Phase {
	case Open:
		return Forever
	case Probing, Ramping:
		return time.Nanosecond
	default:
		return c.Config().OpenFirst
	}
}

// ErrDown is the failure of a dependency.
var ErrDown = errors.New("the dependency is down")

// A Script is what the dependency answers, over and over.
type Script [1024]error

// At returns the result of a goroutine's ith call.
func (s *Script) At(i int) error { return s[uint(i)%uint(len(s))] }

// Script returns the case's answers. No run of them from the start has more than
// the Failing share of failures, so a rate above that never trips.
func (c Case) Script() *Script {
	failure := ErrDown
	if c.Wrapped {
		failure = fmt.Errorf("get user: %w", fmt.Errorf("query: %w", failure))
	}
	s := new(Script)
	failures := int(c.Failing * float64(len(s)))
	for i := range s {
		if (i+1)*failures/len(s) > i*failures/len(s) || c.Phase == Flapping && i%flapEvery < flapStreak {
			s[i] = failure
		}
	}
	return s
}

// A flapping dependency fails flapStreak calls in a row out of every flapEvery.
const flapStreak, flapEvery = 5, 32
