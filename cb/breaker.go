package cb

import (
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
	"github.com/quickbreak-go/quickbreak/internal/stripe"
)

// Breaker is a circuit breaker. Make one with New.
type Breaker struct {
	period  atom.Pointer[period]
	hooks   *hooks
	counter bucket.Counter
	name    string
	queue   atom.Pointer[queue]
	// Whole cache lines keep other objects' writes away from period.
	_ [16]byte
}

// New returns a closed breaker, or an error that wraps a *SettingError.
func New(name string, opts ...Option) (*Breaker, error) {
	t, err := Template{}.With(opts...)
	if err != nil {
		return nil, named(name, err)
	}
	return t.New(name), nil
}

// New returns a closed breaker with t's settings.
func (t Template) New(name string) *Breaker { return t.NewIn(name, Auto) }

// NewIn is New for a breaker that starts in the given mode, with no event.
func (t Template) NewIn(name string, m Mode) *Breaker {
	t = t.orDefault()
	b := &Breaker{name: name, hooks: t.hooks}
	first := terms{b: b, rules: t.rules, classify: t.classify, bucket: b.counter.Bucket()}
	b.period.Store(first.closed(b.now()))
	b.SetMode(m)
	if t.hooks.listeners != nil {
		b.events().listeners.Store(t.hooks.listeners)
	}
	return b
}

// Must returns v, or panics if err is not nil. It suits settings that are
// written in the program.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func named(name string, err error) error { return fmt.Errorf("cb: breaker %q: %w", name, err) }

// Name returns the name that the breaker was given.
func (b *Breaker) Name() string { return b.name }

// Allow asks to make one call. It returns a permit, on which the caller reports
// the outcome, or an *OpenError. It never blocks, and allocates only for a
// probe or a transition.
func (b *Breaker) Allow() (Permit, error) { return b.allow((*period).admit) }

// allow takes its slow path as an argument, because the compiler charges less
// for calling one, and so inlines Allow.
func (b *Breaker) allow(admit func(*period) (Permit, error)) (permit Permit, err error) {
	if permit.period = b.period.Load(); !permit.period.express {
		permit, err = admit(permit.period)
	}
	return
}

// admit is Allow for a period that is not express.
func (p *period) admit() (permit Permit, err error) {
	b := p.b
	if alarm := p.shut(); alarm != nil && alarm.Armed() && p.mode != MetricsOnly {
		nth := b.counter.AddPinned(stripe.Pinned{Stripe: uint(stripe.Pin())}, bucket.Rejected)
		stripe.Unpin()
		if nth%clock.TrustFor == 0 {
			p.afterRejection(nth)
		}
		return Permit{}, &p.outage.rejection
	}
	if p.timed {
		return Permit{period: p, start: startAt(b.now())}, nil
	}
	// A period that gives neither a permit nor an error has been replaced.
	for ; permit.period == nil && err == nil; p = b.period.Load() {
		switch p.state {
		case Closed:
			permit, err = p.admitClosed()
		case Open:
			permit, err = p.admitOpen()
		case HalfOpen:
			permit, err = p.admitProbe()
		}
	}
	return permit, err
}

// State returns the state. It notices that a wait is over, but takes no probe.
// It never blocks.
func (b *Breaker) State() State { return b.current().state }

// current returns the period, having first ended a wait that is over.
func (b *Breaker) current() *period {
	for {
		p := b.period.Load()
		if !p.waiting() {
			return p
		}
		now := b.now()
		if now < p.outage.rejection.until {
			return p
		}
		p.endWait(now)
	}
}

func (b *Breaker) now() time.Duration { return b.hooks.clock.Now() }
