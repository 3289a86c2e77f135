//go:build quickbreak_explore

package explore

import (
	"errors"
	"fmt"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

const cacheLine = 64

var (
	stripeCounts = []int{2, 16, 256}
	windows      = map[string]cb.Option{"time": cb.Defaults(), "count": cb.CountWindow(100), "none": cb.Consecutive(5)}
)

// A meter counts the steps of calls on a busy breaker.
type meter struct {
	*Machine
	b *cb.Breaker
}

// metered gives use a breaker that has had some successes on every stripe.
func metered(t *testing.T, stripes int, settings cb.Option, use func(meter)) {
	m := &Machine{hardware: Hardware{Stripes: stripes}}
	m.run(func(*Machine) {
		mt := meter{m, cb.Must(cb.New("metered", settings))}
		mt.call(2*clock.TrustFor, 0, nil)
		for on := range stripes {
			mt.call(1, on, nil)
		}
		use(mt)
	})
	require.NoError(t, m.fault)
}

// enter takes a closed breaker to a state. In half-open every slot is taken.
func (m meter) enter(state cb.State) {
	switch state {
	case cb.Open:
		m.b.TripFor(second)
	case cb.HalfOpen:
		m.b.TripFor(0)
		for range m.b.Config().Probes {
			_, _ = m.b.Allow()
		}
	}
}

// call makes n calls on a stripe, and returns their steps.
func (m meter) call(n, stripe int, result error) int {
	before := m.steps
	m.running.stripe = stripe
	for range n {
		permit, _ := m.b.Allow()
		permit.Done(result)
		m.spent = 0
	}
	return m.steps - before
}

// A footprint is what calls on one stripe do to memory, and to the clock.
type footprint struct {
	steps, writes, clockReads int
	// lines has each cache line that they touch, and whether they write it.
	lines map[uintptr]bool
}

const sample = 4 * clock.TrustFor

func (m meter) footprint(stripe int) footprint {
	m.trace = nil
	m.Race(func() { m.call(sample, stripe, nil) })
	f := footprint{steps: len(m.trace), lines: map[uintptr]bool{}}
	for _, step := range m.trace {
		if step.at == unsafe.Pointer(&m.now) {
			f.clockReads++
			continue
		}
		if step.write {
			f.writes++
		}
		line := uintptr(step.at) / cacheLine
		f.lines[line] = f.lines[line] || step.write
	}
	return f
}

func TestCostOfABusyCall(t *testing.T) {
	for name, settings := range windows {
		for _, state := range []cb.State{cb.Closed, cb.Open, cb.HalfOpen} {
			t.Run(fmt.Sprint(name, "/", state), func(t *testing.T) {
				var steps []int
				for _, stripes := range stripeCounts {
					var first, last footprint
					metered(t, stripes, settings, func(m meter) {
						m.enter(state)
						m.call(clock.TrustFor, 0, nil)
						first, last = m.footprint(0), m.footprint(stripes-1)
					})
					for _, pair := range [][2]footprint{{first, last}, {last, first}} {
						assertKeepsToItself(t, pair[0], pair[1])
					}
					steps = append(steps, last.steps)
					t.Logf("%3d stripes: %.2f steps a call", stripes, float64(last.steps)/sample)
				}
				assert.Equal(t, steps[0], steps[len(steps)-1], "steps on the fewest and the most stripes")
			})
		}
	}
}

func assertKeepsToItself(t *testing.T, mine, other footprint) {
	assert.Equal(t, sample, mine.writes, "one write a call")
	assert.LessOrEqual(t, mine.clockReads, sample/clock.TrustFor)
	for line, written := range mine.lines {
		_, shared := other.lines[line]
		assert.False(t, written && shared, "a call writes a cache line that a call on another stripe touches")
	}
}

// failureCost returns the mean steps of a failure on a breaker that has seen
// history successes, when one call in ten fails.
func failureCost(t *testing.T, stripes int, settings cb.Option, history, failures int) float64 {
	steps, state := 0, cb.Open
	metered(t, stripes, settings, func(m meter) {
		errDown := errors.New("down")
		m.call(history, 0, nil)
		for i := range stripes + failures {
			// A stripe's very first failure always asks for a verdict.
			if i == stripes {
				steps = 0
			}
			on := i
			if i >= stripes {
				on = i % 2
			}
			steps += m.call(1, on, errDown)
			m.call(9, on, nil)
		}
		state = m.b.State()
	})
	require.Equal(t, cb.Closed, state)
	cost := float64(steps) / float64(failures)
	t.Logf("%3d stripes, %7d successes before: %.2f steps a failure", stripes, history, cost)
	return cost
}

func TestCostOfAFailure(t *testing.T) {
	// A verdict reads every stripe, and the window's spare failures say how rarely.
	t.Run("time", func(t *testing.T) {
		const history, failures = 2_500_000, 1 << 15
		few := failureCost(t, 2, windows["time"], history, failures)
		assert.InEpsilon(t, few, failureCost(t, 256, windows["time"], history, failures), 0.05)
	})
	t.Run("time, with little in the window", func(t *testing.T) {
		const history, failures = 25_000, 1 << 11
		few := failureCost(t, 2, windows["time"], history, failures)
		assert.Less(t, failureCost(t, 256, windows["time"], history, failures), 4*few)
	})
	t.Run("none", func(t *testing.T) {
		assert.InEpsilon(t, failureCost(t, 2, windows["none"], 0, 1000), failureCost(t, 256, windows["none"], 0, 1000), 0.01)
	})
	// To learn its place, a failure in a count window reads every stripe, once.
	t.Run("count", func(t *testing.T) {
		const loadsOfAStripe = 9
		few, many := failureCost(t, 2, windows["count"], 0, 1000), failureCost(t, 256, windows["count"], 0, 1000)
		assert.Less(t, (many-few)/(256-2), 1.1*loadsOfAStripe)
	})
}

// A timer that never rings misleads each stripe for a bounded number of calls.
func TestALateTimerIsTrustedOnlySoFar(t *testing.T) {
	rejected := func(s cb.Stats) uint64 { return s.Total.Rejected - sample }
	for state, misled := range map[cb.State]func(cb.Stats) uint64{
		cb.Closed:   func(s cb.Stats) uint64 { return sample - s.Window.Successes },
		cb.Open:     rejected,
		cb.HalfOpen: rejected,
	} {
		var stats cb.Stats
		metered(t, 2, cb.Defaults(), func(m meter) {
			m.enter(state)
			m.call(sample, 1, nil)
			m.Drift(time.Minute)
			m.call(sample, 1, nil)
			stats = m.b.Stats()
		})
		assert.Positive(t, misled(stats), "%v: no timer was trusted", state)
		assert.LessOrEqual(t, misled(stats), uint64(256), state)
	}
}
