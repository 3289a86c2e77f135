package harness

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/bench/locked"
	"github.com/quickbreak-go/quickbreak/cb"
)

// A Loop makes a goroutine's calls from and up to, not including, to. It returns
// how many were rejected. For State, that is how many readings were not closed.
type Loop func(from, to int) (rejected int)

// A Subject is one breaker, in its case's phase.
type Subject struct {
	Loop Loop
	// Closed reports whether the breaker is closed.
	Closed func() bool
	// Scrape reads its counts, as a metrics endpoint does.
	Scrape func()
}

// An Impl is an implementation of a breaker.
type Impl struct {
	Name string
	// Offers reports whether it can do what the case asks.
	Offers func(Case) bool
	// Build returns the case's hot breaker followed by its cold ones, and a
	// function that releases them.
	Build func(Case, *Script) (subjects []Subject, stop func())
}

// OneByOne makes an Impl's Build for breakers that need no release. prepare
// returns the function that makes each of them.
func OneByOne(prepare func(Case, *Script) func() Subject) func(Case, *Script) ([]Subject, func()) {
	return func(c Case, script *Script) ([]Subject, func()) {
		next := prepare(c, script)
		subjects := make([]Subject, 1+c.Cold)
		for i := range subjects {
			subjects[i] = next()
		}
		return subjects, func() {}
	}
}

// Repeat returns a loop around f. It is for operations so slow that an indirect
// call does not show.
func Repeat(f func()) Loop {
	return func(from, to int) int {
		for range to - from {
			f()
		}
		return 0
	}
}

// Builtin returns quickbreak and the two mutex designs.
func Builtin() []Impl {
	return []Impl{Quickbreak, lockedImpl("mutex", locked.Mutex), lockedImpl("rwmutex", locked.RWMutex)}
}

// Quickbreak is package cb.
var Quickbreak = Impl{
	Name:   "quickbreak",
	Offers: func(Case) bool { return true },
	Build: OneByOne(func(c Case, script *Script) func() Subject {
		return func() Subject {
			b := cb.Must(cb.New("bench", c.Options...))
			b.SetMode(c.Mode)
			enterPhase(c, b.TripFor, b.State, func(report bool) {
				if permit, _ := b.Allow(); report {
					permit.Done(nil)
				}
			})
			return Subject{
				Loop:   quickbreakLoop(b, c, script),
				Closed: func() bool { return b.State() == cb.Closed },
				Scrape: func() { b.Stats() },
			}
		}
	}),
}

// enterPhase takes a closed breaker to the case's phase.
func enterPhase(c Case, tripFor func(time.Duration), state func() cb.State, probe func(report bool)) {
	if c.Phase == Closed || c.Phase == Flapping {
		return
	}
	tripFor(c.Wait())
	if c.Phase == Open {
		return
	}
	for state() == cb.Open {
		runtime.Gosched()
	}
	for range c.Config().Probes {
		probe(c.Phase == Ramping)
	}
}

// quickbreakLoop must not be inlined: the compiler may inline nothing into the
// copy of a closure that inlining makes, which would put calls into the loops.
//
//go:noinline
func quickbreakLoop(b *cb.Breaker, c Case, script *Script) Loop {
	ctx := context.Background()
	switch c.API {
	case Do:
		return func(from, to int) (rejected int) {
			rejected = to - from
			for i := from; i < to; i++ {
				_ = b.Do(ctx, func(context.Context) error { rejected--; return script.At(i) })
			}
			return rejected
		}
	case Call:
		return func(from, to int) (rejected int) {
			rejected = to - from
			for i := from; i < to; i++ {
				admitted, _ := cb.Call(ctx, b, func(context.Context) (int, error) { return 1, script.At(i) })
				rejected -= admitted
			}
			return rejected
		}
	case State:
		return func(from, to int) (rejected int) {
			for range to - from {
				if b.State() != cb.Closed {
					rejected++
				}
			}
			return rejected
		}
	case Stats:
		return Repeat(func() { b.Stats() })
	case New:
		return Repeat(func() { Keep(cb.Must(cb.New("bench", c.Options...))) })
	default:
		return func(from, to int) (rejected int) {
			for i := from; i < to; i++ {
				if permit, err := b.Allow(); err == nil {
					permit.Done(script.At(i))
				} else {
					rejected++
				}
			}
			return rejected
		}
	}
}

// Keep makes v escape to the heap, as a breaker that is used does.
func Keep[T any](v *T) {
	if keeping.Load() {
		kept.Store(v)
	}
}

var (
	keeping atomic.Bool
	kept    atomic.Value
)

func lockedImpl(name string, lock locked.Lock) Impl {
	return Impl{
		Name:   name,
		Offers: Case.Plain,
		Build: OneByOne(func(c Case, script *Script) func() Subject {
			settings := c.Config()
			create := func() *locked.Breaker { return cb.Must(locked.New(lock, settings)) }
			return func() Subject {
				b := create()
				enterPhase(c, b.TripFor, b.State, func(bool) { _, _ = b.Allow() })
				return Subject{
					Loop:   lockedLoop(b, c.API, script, create),
					Closed: func() bool { return b.State() == cb.Closed },
					Scrape: func() { b.Stats() },
				}
			}
		}),
	}
}

// lockedLoop repeats quickbreakLoop because a type parameter would turn the
// methods into indirect calls.
//
//go:noinline
func lockedLoop(b *locked.Breaker, api API, script *Script, create func() *locked.Breaker) Loop {
	switch api {
	case Do, Call:
		return func(from, to int) int {
			admitted := 0
			for i := from; i < to; i++ {
				_ = b.Do(context.Background(), func(context.Context) error { admitted++; return script.At(i) })
			}
			return to - from - admitted
		}
	case State:
		return func(from, to int) (notClosed int) {
			for range to - from {
				if b.State() != cb.Closed {
					notClosed++
				}
			}
			return notClosed
		}
	case Stats:
		return Repeat(func() { b.Stats() })
	case New:
		return Repeat(func() { Keep(create()) })
	default:
		return func(from, to int) (rejected int) {
			for i := from; i < to; i++ {
				permit, err := b.Allow()
				if err != nil {
					rejected++
					continue
				}
				permit.Done(script.At(i))
			}
			return rejected
		}
	}
}
