//go:build quickbreak_explore

package explore

import (
	"fmt"
	"iter"
	"math/bits"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"

	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
	"github.com/quickbreak-go/quickbreak/internal/stripe"
)

// patience is how many steps one call may take while no other actor moves. A
// call that takes more is waiting for one of them.
const patience = 50_000

// Hardware is how a Machine hands out stripes and treats plain stores.
type Hardware struct {
	Name string
	// Stripes is how many a counter spreads to at first.
	Stripes int
	// Portable offers every actor the same stripe, which it then has to claim.
	Portable bool
	// Migrating pins an actor to the lowest stripe that is free, and not to its own.
	Migrating bool
	// Buffered keeps a plain store from other actors for as long as a store
	// buffer could: until its maker's next fence, or the end of its call.
	Buffered bool
}

// The machines that programs run on.
var (
	Pinned    = Hardware{Name: "pinned", Stripes: 3}
	Growing   = Hardware{Name: "growing", Stripes: 1}
	Migrating = Hardware{Name: "migrating", Stripes: 2, Migrating: true}
	Portable  = Hardware{Name: "portable", Stripes: 1, Portable: true}
	Buffered  = Hardware{Name: "buffered", Stripes: 2, Buffered: true}

	AllHardware = []Hardware{Pinned, Growing, Migrating, Portable, Buffered}
)

// A Trial sets something up, calls Race once, and reports faults to Failf. Given
// the same schedule it must do the same thing.
type Trial func(*Machine)

// Machine stands in for the processors, the clock and the runtime's timers.
type Machine struct {
	hardware Hardware
	schedule Schedule
	fault    error
	story    *Story

	running *actor
	// runnable and frozen have a bit for each actor of the race.
	runnable, frozen uint
	// chosen is who is to run when the running actor yields.
	chosen int
	racing bool
	trace  []access
	// steps counts all steps, and spent those since a call or an actor last changed.
	steps, spent int
	peeking      bool

	// An access to one of these fields is a step, like one to the library's memory.
	now    time.Duration
	timers []*timer
	pins   uint
	marks  int

	// onSwap is told of each write to the pointer at watched.
	watched unsafe.Pointer
	onSwap  func()
}

// An access is one step of a race.
type access struct {
	at    unsafe.Pointer
	write bool
	// noted is set if the checks note when the step came, or it moves the clock.
	noted    bool
	actor    uint8
	runnable uint8
}

// conflicts reports whether the order of two steps can matter, to the library or
// to the checks.
func (a access) conflicts(b access) bool {
	return a.at == b.at && (a.write || b.write) || a.noted && b.noted
}

type actor struct {
	id     int
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stripe int
	pinned bool
	// began is the time of the actor's latest Mark, and read its latest clock reading.
	began, read time.Duration
	// buffer is the plain stores that have not landed, oldest first.
	buffer []store
}

type store struct {
	word  *atom.Word
	value uint64
}

type timer struct {
	due time.Duration
	// since is a time at which the deadline behind the timer was still to come.
	since time.Duration
	// ring is nil once it has been started.
	ring func()
}

func (m *Machine) install() {
	atom.Step, atom.PlainStore, atom.Loaded, atom.Swapped = m.access, m.plainStore, m.loaded, m.swapped
	clock.System, clock.SetTimer = m.readClock, m.setTimer
	stripe.Exclusive, stripe.Count = !m.hardware.Portable, m.hardware.Stripes
	stripe.Pin, stripe.Unpin = m.pin, m.unpin
}

// Failf records a fault, unless there is one already.
func (m *Machine) Failf(format string, args ...any) {
	if m.fault == nil {
		m.fault = fmt.Errorf(format, args...)
	}
}

// run plays a trial. It too is a coroutine, so that it can be abandoned if it spins.
func (m *Machine) run(trial Trial) {
	m.install()
	m.running = m.spawn(alone, func() { trial(m) })
	m.running.stripe = 0
	m.running.resume()
}

// alone is the id of the trial itself, before and after its race.
const alone = 7

func (m *Machine) spawn(id int, body func()) *actor {
	a := &actor{id: id, stripe: id}
	a.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if problem := recover(); problem != nil {
				m.Failf("panic: %v\n%s", problem, debug.Stack())
			}
		}()
		a.yield = yield
		body()
	})
	return a
}

// Race runs up to 7 actors as the schedule says, and reports whether all finished.
// Where the schedule is silent an actor runs to its end, and then the first that
// can. Each must begin and end with a Mark.
func (m *Machine) Race(bodies ...func()) bool {
	trial := m.running
	actors := make([]*actor, len(bodies))
	for id, body := range bodies {
		actors[id] = m.spawn(id, body)
	}
	m.racing, m.runnable = true, 1<<len(bodies)-1
	m.choose(nil)
	for m.runnable != 0 && m.spent <= patience {
		m.running, m.spent = actors[m.chosen], 0
		if _, paused := m.running.resume(); !paused {
			m.runnable &^= 1 << m.running.id
			m.choose(nil)
		}
	}
	m.racing, m.running = false, trial
	return m.runnable == 0
}

// choose settles who takes the next step. current is nil if it has finished.
func (m *Machine) choose(current *actor) {
	first := 0
	if m.switchDue() {
		next := m.schedule[0]
		m.schedule, first = m.schedule[1:], next.Actor
		if next.Freeze && current != nil {
			m.frozen |= 1 << current.id
		}
	}
	ready := m.runnable &^ m.frozen
	if ready == 0 {
		ready = m.runnable
	}
	if later := ready >> first << first; later != 0 {
		ready = later
	}
	m.chosen = bits.TrailingZeros(ready)
}

func (m *Machine) switchDue() bool { return len(m.schedule) > 0 && m.schedule[0].Step <= len(m.trace) }

// step comes before each thing that actors can see of one another.
func (m *Machine) step(at unsafe.Pointer, write bool) {
	a := m.running
	if m.spent++; m.spent > patience {
		m.Failf("promise 6: %s cannot finish while the others stand still, in %s", nameOf(a.id), site())
		a.yield(struct{}{})
	}
	if m.peeking {
		return
	}
	m.steps++
	if !m.racing {
		return
	}
	if m.switchDue() {
		if m.choose(a); m.chosen != a.id {
			if m.story != nil {
				m.Tell("  is paused in %s", site())
			}
			a.yield(struct{}{})
		}
	}
	noted := write && (at == unsafe.Pointer(&m.marks) || at == unsafe.Pointer(&m.now) || at == m.watched)
	m.trace = append(m.trace, access{at: at, write: write, noted: noted, actor: uint8(a.id), runnable: uint8(m.runnable)})
}

func (m *Machine) access(at unsafe.Pointer, write bool) {
	if write {
		m.drain()
	}
	m.step(at, write)
}

func (m *Machine) loaded(w *atom.Word, v uint64) uint64 {
	for _, s := range m.running.buffer {
		if s.word == w {
			v = s.value
		}
	}
	return v
}

func (m *Machine) swapped(at unsafe.Pointer) {
	if at == m.watched {
		m.onSwap()
	}
}

func (m *Machine) plainStore(w *atom.Word, v uint64) {
	m.running.buffer = append(m.running.buffer, store{w, v})
	if !m.hardware.Buffered {
		m.drain()
	}
}

func (m *Machine) drain() {
	a := m.running
	for _, s := range a.buffer {
		m.step(unsafe.Pointer(s.word), true)
		s.word.Land(s.value)
	}
	a.buffer = a.buffer[:0]
}

func (m *Machine) pin() int {
	a := m.running
	if m.hardware.Portable {
		return 0
	}
	if m.hardware.Migrating {
		m.step(unsafe.Pointer(&m.pins), true)
		a.stripe = bits.TrailingZeros(^m.pins)
		m.pins |= 1 << a.stripe
	}
	a.pinned = true
	return a.stripe
}

func (m *Machine) unpin() {
	if m.hardware.Migrating {
		m.step(unsafe.Pointer(&m.pins), true)
		m.pins &^= 1 << m.running.stripe
	}
	m.running.pinned = false
}

// Mark is the start or the end of a call. It returns a number that is greater
// than that of every earlier Mark.
func (m *Machine) Mark() int {
	a := m.running
	if a.pinned {
		m.Failf("%s is still pinned outside the library", nameOf(a.id))
	}
	m.drain()
	m.step(unsafe.Pointer(&m.marks), true)
	m.spent, a.began = 0, m.now
	m.marks++
	return m.marks
}

// Peek runs look as no actor's step, at a time before every deadline, so that
// reading a breaker cannot move it.
func (m *Machine) Peek(look func()) {
	m.peeking = true
	look()
	m.peeking = false
}

func (m *Machine) readClock() time.Duration {
	if m.peeking {
		return peekTime
	}
	m.step(unsafe.Pointer(&m.now), false)
	m.running.read = m.now
	return m.now
}

const peekTime time.Duration = -1

func (m *Machine) setTimer(d time.Duration, ring func()) {
	m.step(unsafe.Pointer(&m.now), true)
	m.timers = append(m.timers, &timer{due: m.now + d, since: m.running.began, ring: ring})
}

// Drift moves the clock on and rings no timer, so that those it passes are late.
func (m *Machine) Drift(d time.Duration) {
	m.step(unsafe.Pointer(&m.now), true)
	m.now += d
}

// Ring runs the timers that are due, on the calling actor.
func (m *Machine) Ring() {
	for {
		m.step(unsafe.Pointer(&m.now), true)
		i := slices.IndexFunc(m.timers, func(t *timer) bool { return t.ring != nil && t.due <= m.now })
		if i < 0 {
			return
		}
		t := m.timers[i]
		ring := t.ring
		t.ring = nil
		ring()
		m.Mark()
		m.timers = slices.DeleteFunc(m.timers, func(other *timer) bool { return other == t })
	}
}

// trusted returns the earliest time that a caller who relies on a timer may take
// for the present.
func (m *Machine) trusted() time.Duration {
	since := m.now
	for _, t := range m.timers {
		since = min(since, t.since)
	}
	return since
}
