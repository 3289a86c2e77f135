//go:build quickbreak_explore

package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// A Program is calls on one breaker. It holds no expectations: every program is
// judged by the same promises.
type Program struct {
	Name string
	// Options come on top of a wait of one second, with no jitter and no Streak.
	Options []cb.Option
	// Start runs alone, then the Actors race, and Then runs alone.
	Start  Script
	Actors []Script
	Then   Script
	// Listener is what the listener does on hearing the race's first event.
	Listener Script
	// Unheard leaves the breaker without a listener until a Watch.
	Unheard bool
	// Arbitrated gives the breaker an Arbiter, which accepts every verdict.
	Arbitrated bool
	// Unforgiving holds Buffered hardware to the second half of promise 5.
	Unforgiving bool
}

// A Script is what one actor does.
type Script []Op

// An Op is one or a few calls.
type Op func(*history)

func (s Script) play(h *history) {
	for _, op := range s {
		op(h)
	}
}

// Search returns a search of p's schedules.
func (p Program) Search(on Hardware) *Search {
	return &Search{Name: p.Name, Hardware: on, Trial: func(m *Machine) { p.run(m) }}
}

func (p Program) run(m *Machine) *history {
	h := newHistory(m, &p)
	p.Start.play(h)
	h.reaction = p.Listener
	actors := make([]func(), len(p.Actors))
	for i, script := range p.Actors {
		actors[i] = func() { script.play(h) }
	}
	if !m.Race(actors...) {
		return h
	}
	if m.hardware.Buffered && !p.Unforgiving && h.canFallShort() && h.unjudged() != "" {
		// A success may have reached MinCalls unseen. The next outcome must notice.
		Fail(h)
	}
	h.checkAtRest()
	for _, op := range p.Then {
		op(h)
		h.checkAtRest()
	}
	h.checkPeriods()
	h.checkCalls()
	h.checkEvents()
	return h
}

// Succeed, Fail and Ignore each ask for a permit, and report on it if they get one.
var (
	Succeed = Call(cb.Success)
	Fail    = Call(cb.Failure)
	Ignore  = Call(cb.Ignored)
)

// Call asks for a permit, and reports the outcome if it gets one.
func Call(outcome cb.Outcome) Op { return func(h *history) { h.report(h.allow(), outcome) } }

// Take asks for a permit and keeps it under a name.
func Take(name string) Op { return func(h *history) { h.kept[name] = h.allow() } }

// Report reports on the permit kept under a name, if there is one. Only one
// actor may use each name.
func Report(name string, outcome cb.Outcome) Op {
	return func(h *history) {
		if admission := h.kept[name]; admission != nil {
			delete(h.kept, name)
			h.report(admission, outcome)
		} else {
			h.m.Mark()
		}
	}
}

// Times repeats op.
func Times(n int, op Op) Op { return slices.Repeat(Script{op}, n).play }

// Burst makes n calls on the first two stripes in turn, and keeps one record of
// them all. It is for Start, and must cause no transition.
func Burst(n int, outcome cb.Outcome) Op { return func(h *history) { h.burst(n, outcome) } }

var (
	// Spread makes the counter striped, and leaves the window alone.
	Spread = Burst(256, cb.Ignored)
	// Arm follows Spread with enough calls for a bucket, wait or lease to get a timer.
	Arm = Burst(4*clock.WatchEvery, cb.Success)
)

// Pass moves the clock on, and then rings the timers that are due.
func Pass(d time.Duration) Op { return Script{Drift(d), Ring}.play }

// Drift moves the clock on, and leaves the timers late.
func Drift(d time.Duration) Op {
	return func(h *history) {
		h.m.Drift(d)
		h.m.Tell("the clock has moved on by %v", d)
	}
}

// Ring rings the timers that are due.
func Ring(h *history) { h.m.Ring() }

// State reads the state.
func State(h *history) {
	h.do(&call{name: "State"}, func(c *call) {
		state := h.b.State()
		c.needs = func(p *period) bool { return p.State == state }
	})
}

// Stats takes a reading.
func Stats(h *history) {
	h.do(&call{name: "Stats"}, func(c *call) { c.stats = new(h.b.Stats()) })
}

// Trip trips the breaker.
func Trip(h *history) {
	h.do(&call{name: "Trip", kind: tripping, needs: tripped}, func(*call) { h.b.Trip() })
}

func tripped(p *period) bool { return p.State == cb.Open || p.Mode == cb.Disabled }

// TripFor opens the breaker for a wait.
func TripFor(wait time.Duration) Op {
	return func(h *history) {
		h.do(&call{name: "TripFor " + wait.String(), kind: tripping, wait: wait, needs: tripped}, func(*call) { h.b.TripFor(wait) })
	}
}

// Reset resets the breaker.
func Reset(h *history) {
	h.do(&call{name: "Reset", kind: resetting}, func(c *call) {
		h.b.Reset()
		c.needs = func(p *period) bool { return p.by == c || p.Mode == cb.ForcedOpen || p.Mode == cb.Disabled }
	})
}

// SetMode sets the mode.
func SetMode(mode cb.Mode) Op {
	return func(h *history) {
		needs := func(p *period) bool { return p.Mode == mode }
		h.do(&call{name: fmt.Sprint("SetMode ", mode), kind: settingMode, needs: needs}, func(*call) { h.b.SetMode(mode) })
	}
}

// Reconfigure applies options. The checks do not follow a change to SlowCalls.
func Reconfigure(opts ...cb.Option) Op {
	return func(h *history) {
		h.do(&call{name: "Reconfigure", options: opts}, func(c *call) {
			if h.b.Reconfigure(opts...) == nil {
				c.needs = func(p *period) bool { return p.by == c }
			}
		})
	}
}

// Watch adds a listener.
func Watch(h *history) {
	l := h.newListener()
	l.added = h.do(&call{name: "Watch"}, func(*call) { h.b.Watch(l.hear) }).end
}
