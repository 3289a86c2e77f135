package sim

import (
	"context"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Gate is anything that admits or refuses calls, with permits of type P. Its
// methods must not block.
type Gate[P any] interface {
	// Allow asks for one call, and fills in the permit if it is admitted.
	Allow(permit *P) bool
	// Done reports the call's outcome.
	Done(permit *P, outcome cb.Outcome)
}

// Candidate is a way to protect a dependency.
type Candidate struct {
	Name string
	// PerShard gives each shard a gate of its own, as a keyed set does.
	PerShard bool
	// Timeout cuts calls short, if it is above 0 and below the workload's own.
	Timeout time.Duration

	play func(context.Context, *run) error
}

// NewCandidate returns a Candidate whose gates come from build, which Compare may
// call from several goroutines.
func NewCandidate[P any](name string, build func(*Env) (Gate[P], error)) Candidate {
	return Candidate{Name: name, play: func(ctx context.Context, r *run) error {
		l := &loop[P]{run: r, gates: make([]Gate[P], len(r.envs))}
		for i := range l.gates {
			var err error
			if l.gates[i], err = build(&r.envs[i]); err != nil {
				return err
			}
		}
		return l.play(ctx)
	}}
}

// Env is one gate's view of a run.
type Env struct {
	run   *run
	state cb.State
}

var epoch = time.Unix(1e9, 0)

// Elapsed returns the virtual time since the run began.
func (e *Env) Elapsed() time.Duration { return e.run.now }

// Now is the virtual clock.
func (e *Env) Now() time.Time { return epoch.Add(e.run.now) }

// Random returns a number in [0, 1) that follows from the run's seed.
func (e *Env) Random() float64 { return e.run.gateRandom.Float64() }

// Report tells the run what state the gate is in. Only a change counts.
func (e *Env) Report(state cb.State) {
	if state != e.state {
		e.run.transition(state)
		e.state = state
	}
}

// options ties a breaker to the run.
func (e *Env) options() []cb.Option {
	return []cb.Option{cb.Clock(e.Now), cb.Random(e.Random), cb.OnTransition(func(event cb.Event) { e.Report(event.To) })}
}

// Breaker returns a Candidate that is a cb.Breaker with these options. Any Clock
// or Random among them gives way to the run's.
func Breaker(name string, opts ...cb.Option) Candidate {
	return NewCandidate(name, func(env *Env) (Gate[cb.Permit], error) {
		b, err := cb.New(name, slices.Concat(opts, env.options())...)
		return breakerGate{b}, err
	})
}

type breakerGate struct{ breaker *cb.Breaker }

func (g breakerGate) Allow(permit *cb.Permit) bool {
	var err error
	*permit, err = g.breaker.Allow()
	return err == nil
}

func (breakerGate) Done(permit *cb.Permit, outcome cb.Outcome) { permit.Record(outcome) }

// Unprotected returns the Candidate that admits every call.
func Unprotected() Candidate {
	return NewCandidate("no breaker", func(*Env) (Gate[struct{}], error) { return noGate{}, nil })
}

type noGate struct{}

func (noGate) Allow(*struct{}) bool       { return true }
func (noGate) Done(*struct{}, cb.Outcome) {}
