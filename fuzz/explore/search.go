//go:build quickbreak_explore

package explore

import (
	"math/bits"
	"slices"
)

// A Search runs one trial in many schedules, and stops at the first that fails.
// Its methods return nil or a *Story.
type Search struct {
	// Name is how a replay finds the trial.
	Name     string
	Trial    Trial
	Hardware Hardware
	// Unpruned makes Exhaust also run schedules that are equivalent to others.
	Unpruned bool
	// Runs counts the schedules that have been run.
	Runs int

	// preemptions are those of the schedule that Exhaust is running.
	preemptions []*preemption
}

// Run runs one schedule.
func (s *Search) Run(schedule Schedule) error {
	_, err := s.run(schedule, 0)
	return err
}

func (s *Search) run(schedule Schedule, expectedSteps int) ([]access, error) {
	s.Runs++
	m := Machine{hardware: s.Hardware, schedule: schedule, trace: make([]access, 0, expectedSteps)}
	if m.run(s.Trial); m.fault != nil {
		return nil, s.tell(schedule)
	}
	return m.trace, nil
}

// Freeze lets each of the actors go first in turn, and at each step of each of
// those runs stops the running actor until all the others have finished.
func (s *Search) Freeze(actors int) error {
	for first := range actors {
		start := Switch{Actor: first}
		trace, err := s.run(Schedule{start}, 0)
		for step := 1; step < len(trace) && err == nil; step++ {
			_, err = s.run(Schedule{start, {Step: step, Freeze: true}}, len(trace))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Exhaust covers every schedule with up to that many preemptions. A change of
// actor when one finishes is not a preemption.
func (s *Search) Exhaust(preemptions int) error { return s.extend(nil, preemptions, 0) }

// A preemption is a place where Exhaust pauses an actor.
//
// Pausing it one step sooner changes nothing unless that step conflicts with one
// that the others take during the pause. So Exhaust works backward through an
// actor's steps, and from each preemption skips to just before the latest step
// that had such a conflict in any of the runs with that preemption.
type preemption struct {
	step int
	// conflict is that latest step so far, or -1.
	conflict int
}

func (p *preemption) learn(trace []access) {
	paused := trace[p.step-1].actor
	pause := trace[p.step:]
	pause = pause[:slices.IndexFunc(pause, func(a access) bool { return a.actor == paused })]
	for i := p.step - 1; i > p.conflict && trace[i].actor == paused; i-- {
		if slices.ContainsFunc(pause, trace[i].conflicts) {
			p.conflict = i
		}
	}
}

// extend runs prefix, and every schedule that adds later switches to it.
func (s *Search) extend(prefix Schedule, budget, expectedSteps int) error {
	trace, err := s.run(prefix, expectedSteps)
	if err != nil {
		return err
	}
	for _, p := range s.preemptions {
		p.learn(trace)
	}
	first := 0
	if len(prefix) > 0 {
		first = prefix[len(prefix)-1].Step + 1
	}
	branch := func(step, budget int) error {
		others := trace[step].runnable &^ (1 << trace[step].actor)
		for ; others != 0; others &= others - 1 {
			next := append(slices.Clip(prefix), Switch{Step: step, Actor: bits.TrailingZeros8(others)})
			if err := s.extend(next, budget, len(trace)); err != nil {
				return err
			}
		}
		return nil
	}
	worthwhile := len(trace)
	for step := len(trace) - 1; step >= first && err == nil; step-- {
		switch {
		case step == 0 || trace[step-1].actor != trace[step].actor:
			err, worthwhile = branch(step, budget), step
		case budget > 0 && (step <= worthwhile || s.Unpruned):
			p := &preemption{step: step, conflict: -1}
			s.preemptions = append(s.preemptions, p)
			err = branch(step, budget-1)
			s.preemptions, worthwhile = s.preemptions[:len(s.preemptions)-1], p.conflict
		}
	}
	return err
}
