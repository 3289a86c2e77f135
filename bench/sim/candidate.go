package sim

import (
	"context"
	"errors"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Admission is a gate's answer to a call.
type Admission uint8

// A Probe is a call that a half-open breaker admits.
const (
	Refuse Admission = iota
	Admit
	Probe
)

// ErrFailed is the error of a simulated call that has failed, other than by a timeout.
var ErrFailed = errors.New("sim: the call failed")

// Gate is anything that admits or refuses one instance's calls, with permits of
// type P. Its methods must not block.
type Gate[P any] interface {
	// Allow asks for one call to a shard, and fills in the permit if it is admitted.
	Allow(permit *P, shard int) Admission
	// Done reports the call's error: nil, ErrFailed, context.DeadlineExceeded, or for
	// a recorded call that was cancelled, context.Canceled.
	Done(permit *P, err error)
}

// A retrier is a Gate that makes retries of its own, inside any of the caller's.
type retrier[P any] interface {
	// retry is asked after each failure. If it says yes, again follows after the pause.
	retry(permit *P) (pause time.Duration, yes bool)
	again(permit *P) Admission
}

// Candidate is a way to protect a dependency.
type Candidate struct {
	Name string
	// timeout cuts calls short, if it is above 0 and below the workload's own.
	timeout time.Duration
	play    func(context.Context, *run) error
}

// NewCandidate returns a Candidate whose gates come from build, one for each
// instance in each run. Compare may call it from several goroutines.
func NewCandidate[P any](name string, build func(Env) (Gate[P], error)) Candidate {
	return Candidate{Name: name, play: func(ctx context.Context, r *run) error {
		l := &loop[P]{run: r, gates: make([]Gate[P], r.instances)}
		for i := range l.gates {
			var err error
			if l.gates[i], err = build(Env{r}); err != nil {
				return err
			}
		}
		return l.play(ctx)
	}}
}

// Env is a gate's view of a run.
type Env struct{ run *run }

var epoch = time.Unix(1e9, 0)

// Elapsed returns the virtual time since the run began.
func (e Env) Elapsed() time.Duration { return e.run.now }

// Now is the virtual clock.
func (e Env) Now() time.Time { return epoch.Add(e.run.now) }

// Random returns a number in [0, 1) that follows from the run's seed.
func (e Env) Random() float64 { return e.run.gateRandom.Float64() }

// Transition tells the run that a breaker has changed state.
func (e Env) Transition(to cb.State) { e.run.transition(to) }

// Unprotected returns the Candidate that admits every call.
func Unprotected() Candidate {
	return NewCandidate("no breaker", func(Env) (Gate[struct{}], error) { return noGate{}, nil })
}

type noGate struct{}

func (noGate) Allow(*struct{}, int) Admission { return Admit }
func (noGate) Done(*struct{}, error)          {}
