package sim

import (
	"context"
	"time"
)

// A timeline has at most maxSteps, and fewer if it takes that for a step to hold
// about callsPerStep, so that a quiet caller's plot is not all noise.
const (
	maxSteps     = 360
	callsPerStep = 10
)

// Timeline is one run, step by step.
type Timeline struct {
	Candidate string
	// Step is how long each of Steps lasts.
	Step   time.Duration
	Steps  []Step
	Faults []Interval
}

// Step counts the calls that began in one step of a Timeline. Each is in one of
// the first four fields.
type Step struct {
	// Passed is the calls that were sent and not doomed.
	Passed, Doomed int64
	// Spared is the calls that were turned away and would not have succeeded.
	Spared, Refused int64
	// PeakInFlight is the most that were in flight when one of them was sent.
	PeakInFlight int64
}

// Trace is Run, but returns the run's timeline.
func Trace(ctx context.Context, w Workload, c Candidate, seed uint64) (*Timeline, error) {
	t := new(Timeline)
	result, err := runWith(ctx, w, c, seed, t, func(float64) {})
	if err != nil {
		return nil, err
	}
	for len(t.Steps)%2 == 0 && result.Requests < int64(callsPerStep*len(t.Steps)) {
		t.halve()
	}
	return t, nil
}

func (t *Timeline) begin(candidate string, l *layout) {
	*t = Timeline{Candidate: candidate, Step: l.length/maxSteps + 1, Steps: make([]Step, maxSteps), Faults: l.faults}
}

// at returns the step that holds now. Retries after the end go in the last.
func (t *Timeline) at(now time.Duration) *Step { return &t.Steps[min(now/t.Step, maxSteps-1)] }

func (t *Timeline) halve() {
	for i := range len(t.Steps) / 2 {
		a, b := t.Steps[2*i], t.Steps[2*i+1]
		t.Steps[i] = Step{a.Passed + b.Passed, a.Doomed + b.Doomed, a.Spared + b.Spared, a.Refused + b.Refused, max(a.PeakInFlight, b.PeakInFlight)}
	}
	t.Steps, t.Step = t.Steps[:len(t.Steps)/2], 2*t.Step
}

func (s *Step) admit(doomed bool, inFlight int64) {
	if doomed {
		s.Doomed++
	} else {
		s.Passed++
	}
	s.PeakInFlight = max(s.PeakInFlight, inFlight)
}

func (s *Step) refuse(harmful bool) {
	if harmful {
		s.Refused++
	} else {
		s.Spared++
	}
}
