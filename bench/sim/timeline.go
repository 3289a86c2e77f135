package sim

import "time"

// A timeline has at most maxSteps, and fewer if it takes that for a step to hold
// about callsPerStep, so that a quiet caller's plot is not all noise.
const (
	maxSteps     = 360
	callsPerStep = 10
)

// Timeline is one run, step by step.
type Timeline struct {
	Scenario, Candidate string
	// Step is how long each of Steps lasts.
	Step   time.Duration
	Steps  []Step
	Faults []Interval

	reached int
}

// Step counts the calls that began in one step of a Timeline. Each is in one of
// the first four fields.
type Step struct {
	// Passed is the calls that were sent and not doomed.
	Passed, Doomed int64
	// Spared is the calls that were turned away and would not have succeeded.
	Spared, Refused int64
	// PeakInFlight is the most calls in flight at any moment of the step.
	PeakInFlight int64
}

func (t *Timeline) begin(scenario, candidate string, l *layout) {
	*t = Timeline{Scenario: printable(scenario), Candidate: printable(candidate), Step: l.length/maxSteps + 1, Steps: make([]Step, maxSteps), Faults: l.faults}
}

// at returns the step that holds now, or the last if now is past the end. inFlight
// calls have been in flight since it was last asked.
func (t *Timeline) at(now time.Duration, inFlight int64) *Step {
	for t.reached < int(min(now/t.Step, maxSteps-1)) {
		t.reached++
		t.Steps[t.reached].PeakInFlight = inFlight
	}
	return &t.Steps[t.reached]
}

// coarsen joins steps until each holds enough of the run's requests.
func (t *Timeline) coarsen(requests int64) {
	for len(t.Steps)%2 == 0 && requests < int64(callsPerStep*len(t.Steps)) {
		t.halve()
	}
}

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
