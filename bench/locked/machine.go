package locked

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A machine is the state machine. Its owner holds the lock.
type machine struct {
	state cb.State
	// period numbers the stays in a state.
	period uint64
	window window
	total  cb.Totals

	streak      int
	streakBegan time.Duration

	closedAt, openUntil time.Duration
	reopenings          int

	leases            []lease
	issued            uint64
	results, failures int

	config cb.Config
}

type lease struct {
	probe uint64
	until time.Duration
}

func (m *machine) enter(state cb.State) {
	m.state, m.streak = state, 0
	m.leases, m.results, m.failures = m.leases[:0], 0, 0
	m.period++
}

func (m *machine) close(now time.Duration) {
	m.enter(cb.Closed)
	m.closedAt = now
	m.window.empty(now)
}

func (m *machine) open(until time.Duration) {
	m.enter(cb.Open)
	m.openUntil = until
	m.total.Trips++
}

func (m *machine) trip(now time.Duration) {
	c := &m.config
	if m.state == cb.Closed && now-m.closedAt >= c.OpenMax {
		m.reopenings = 0
	}
	wait := min(float64(c.OpenFirst)*math.Pow(c.Growth, float64(m.reopenings)), float64(c.OpenMax))
	m.reopenings++
	m.open(now + time.Duration(math.Round(wait*(1+c.Jitter*(2*rand.Float64()-1)))))
}

func (m *machine) waiting(now time.Duration) bool { return m.state == cb.Open && now < m.openUntil }

// endWait turns an open machine half-open if its wait is over.
func (m *machine) endWait(now time.Duration) {
	if m.state == cb.Open && !m.waiting(now) {
		m.enter(cb.HalfOpen)
	}
}

// admitProbe decides on a call that has found the machine not closed.
func (m *machine) admitProbe(now time.Duration) (probe uint64, admitted bool) {
	m.endWait(now)
	if m.state == cb.HalfOpen {
		m.leases = slices.DeleteFunc(m.leases, func(l lease) bool { return now >= l.until })
		if len(m.leases)+m.results < m.config.Probes {
			m.issued++
			m.leases = append(m.leases, lease{m.issued, now + m.config.ProbeLease})
			return m.issued, true
		}
	}
	m.total.Rejected++
	return 0, false
}

func (m *machine) freeSlot(probe uint64) {
	m.leases = slices.DeleteFunc(m.leases, func(l lease) bool { return l.probe == probe })
}

func (m *machine) recordProbe(o outcome, now *instant) {
	m.results++
	if o.failed || o.slow {
		m.failures++
	}
	switch {
	case m.failures > m.config.ProbeFailures:
		m.trip(now.get())
	case m.results >= m.config.Probes:
		m.close(now.get())
	}
}

func (m *machine) record(o outcome, now *instant) {
	if m.window.timed() {
		m.window.slide(now.get())
	}
	m.window.add(o)
	if !o.failed {
		m.streak = 0
	}
	if o.failed && m.extendStreak(now) || m.rateMet() {
		m.trip(now.get())
	}
}

// extendStreak adds a failure, and reports whether the streak's rule is met.
func (m *machine) extendStreak(now *instant) bool {
	c := &m.config
	if c.Streak == 0 {
		return false
	}
	m.streak++
	if c.StreakOver == 0 {
		return m.streak >= c.Streak
	}
	if m.streak == 1 {
		m.streakBegan = now.get()
	}
	return m.streak >= c.Streak && now.get()-m.streakBegan >= c.StreakOver
}

func (m *machine) rateMet() bool {
	c, sum := &m.config, m.window.sum
	if sum.Calls() < uint64(c.MinCalls) || sum.Failures+sum.Slow == 0 {
		return false
	}
	calls := float64(sum.Calls())
	return float64(sum.Failures)/calls >= c.FailureRate || c.SlowOver > 0 && float64(sum.Slow)/calls >= c.SlowRate
}
