package guard

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// Stack is a set of layers in their order. Make one with New.
type Stack struct {
	core *core
	// A view differs from its stack only in these.
	breaker *cb.Breaker
	manner
}

// manner is what a view says about its calls.
type manner struct{ once, untimed bool }

// core is what lasts for a stack's whole life.
type core struct {
	plan   atom.Pointer[plan]
	name   string
	now    func() time.Time
	clock  *clock.Clock
	random func() float64
	// changing keeps one Reconfigure at a time. No call takes it.
	changing sync.Mutex

	attempts  bucket.Counter
	timeouts  timeoutCounters
	fallbacks fallbackCounters
}

// A plan is one version of a stack's settings, and never changes. A call keeps
// the plan that it began with, so it gives back exactly the slots that it took.
//
// A layer is made when it is first turned on and is handed from plan to plan,
// on or off, which keeps its slots and its counters.
type plan struct {
	settings
	core *core

	bulkhead *bulkhead
	adaptive *adaptive
	rate     *rateLimit
	throttle *throttle
	retry    *retrier
	timeout  *timeoutError
}

// New returns a stack of the layers that opts turn on, or an error that wraps a
// *[cb.SettingError].
func New(name string, opts ...Option) (*Stack, error) {
	d := draft{settings: settings{Config: DefaultConfig()}}
	if err := d.apply(opts); err != nil {
		return nil, named(name, err)
	}
	c := &core{name: name, now: d.now, clock: clock.New(d.now), random: d.random}
	if c.random == nil {
		c.random = rand.Float64
	}
	c.install(plan{core: c, settings: d.settings})
	return &Stack{core: c}, nil
}

func named(name string, err error) error { return fmt.Errorf("guard: %q: %w", name, err) }

// install brings p's layers into line with its settings, and puts it in force.
func (c *core) install(p plan) {
	p.timeout = &timeoutError{name: c.name, limit: p.Timeout}
	p.bulkhead = tuned(p.bulkhead, p.Bulkhead > 0, &p)
	p.adaptive = tuned(p.adaptive, p.AdaptiveMin > 0, &p)
	p.rate = tuned(p.rate, p.RateLimit > 0, &p)
	p.throttle = tuned(p.throttle, p.ThrottleK > 0, &p)
	p.retry = tuned(p.retry, p.Attempts > 1, &p)
	c.plan.Store(&p)
}

// A layer's tune method sets up a zero layer, or adjusts one that is in use. It
// is called only while the layer is on, and before the plan is in force.
type layer[L any] interface {
	*L
	tune(*plan)
}

func tuned[L any, P layer[L]](l P, on bool, p *plan) P {
	if on {
		if l == nil {
			l = new(L)
		}
		l.tune(p)
	}
	return l
}

// Name returns the name that the stack was given.
func (s *Stack) Name() string { return s.core.name }

// Config returns the settings in force.
func (s *Stack) Config() Config { return s.core.plan.Load().Config }

// Pooled reports whether the stack has a [Pool].
func (s *Stack) Pooled() bool { return s.core.plan.Load().Pool }

// Breaker returns the breaker that the stack's calls go through, or nil.
func (s *Stack) Breaker() *cb.Breaker { return s.breakerIn(s.core.plan.Load()) }

func (s *Stack) breakerIn(p *plan) *cb.Breaker {
	if s.breaker != nil {
		return s.breaker
	}
	return p.breaker
}

// On returns a view of the stack whose calls go through b, or if b is nil
// through the stack's own breaker. A view shares all else with its stack, and
// one made for a single call is not allocated.
func (s *Stack) On(b *cb.Breaker) *Stack { return &Stack{s.core, b, s.manner} }

// Retryable returns a view of the stack whose calls are retried only if yes is
// true. Pass false for a call that is not safe to repeat.
func (s *Stack) Retryable(yes bool) *Stack {
	return &Stack{s.core, s.breaker, manner{!yes, s.untimed}}
}

// Timed returns a view of the stack whose calls have a [Timeout], and teach the
// adaptive limit, only if yes is true. Pass false for a call that is meant to
// take long, such as a stream or a blocking read.
func (s *Stack) Timed(yes bool) *Stack { return &Stack{s.core, s.breaker, manner{s.once, !yes}} }

// Check returns the settings that Reconfigure would put in force, or the error
// that it would return. It changes nothing.
func (s *Stack) Check(opts ...Option) (Config, error) {
	next, err := s.core.plan.Load().with(opts)
	return next.Config, err
}

// Reconfigure applies options on top of the present ones, all or none. It
// refuses Clock, Random and a new Pool.
//
// Slots in flight, places in the queue, counters and what the layers have learnt
// are kept; a throttle forgets its window if that changes length. Calls already
// begun keep their timeout and their attempts. A lower cap refuses calls until
// enough have finished.
func (s *Stack) Reconfigure(opts ...Option) error {
	c := s.core
	c.changing.Lock()
	defer c.changing.Unlock()
	next, err := c.plan.Load().with(opts)
	if err != nil {
		return err
	}
	c.install(next)
	if next.bulkhead != nil && next.Bulkhead == 0 {
		next.bulkhead.resize(MaxLimit)
	}
	return nil
}

func (p *plan) with(opts []Option) (plan, error) {
	d := draft{settings: p.settings}
	err := d.apply(opts)
	if err == nil {
		err = firstBroken(
			need(d.fixed == "", d.fixed, "cannot be reconfigured; give it to New"),
			need(p.Pool || !d.Pool, "Pool", "cannot be added to a stack in use, whose callers may not use Submit; give it to New"),
		)
	}
	if err != nil {
		return plan{}, named(p.core.name, err)
	}
	next := *p
	next.settings = d.settings
	return next, nil
}
