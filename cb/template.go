package cb

import (
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// Template is checked settings from which breakers are made cheaply and without
// error. It never changes. The zero Template has the defaults.
type Template struct {
	rules    *rules
	classify func(error) Outcome
	hooks    *hooks
}

// hooks are the settings that last for a breaker's whole life.
type hooks struct {
	clock     *clock.Clock
	random    func() float64
	arbiter   func(Verdict)
	listeners *listeners
}

func (h *hooks) draw() float64 {
	if h.random != nil {
		return h.random()
	}
	return rand.Float64()
}

var defaultTemplate = Template{rules: &rules{Config: defaults}, hooks: new(hooks)}

func (t Template) orDefault() Template {
	if t.rules == nil {
		return defaultTemplate
	}
	return t
}

// With returns t with more options applied, or a *SettingError.
func (t Template) With(opts ...Option) (Template, error) { return t.apply(opts, true) }

// Reconfigure is With, but refuses the options that Breaker.Reconfigure refuses.
func (t Template) Reconfigure(opts ...Option) (Template, error) { return t.apply(opts, false) }

// Config returns the settings that t gives a breaker.
func (t Template) Config() Config { return t.orDefault().rules.Config }

// Clock returns the clock that t's breakers follow, or nil for the system's.
func (t Template) Clock() func() time.Time {
	c := t.orDefault().hooks.clock
	if c == nil {
		return nil
	}
	return func() time.Time { return c.Date(c.Now()) }
}

// Draw returns the next number in [0, 1) from the source that t's breakers use.
func (t Template) Draw() float64 { return t.orDefault().hooks.draw() }

func (t Template) apply(opts []Option, forNew bool) (Template, error) {
	t = t.orDefault()
	if len(opts) == 0 {
		return t, nil
	}
	d := draft{rules: *t.rules, classify: t.classify, hooks: *t.hooks}
	for _, opt := range opts {
		if opt == nil {
			return Template{}, errors.New("an Option is nil")
		}
		opt(&d)
	}
	if d.fixed != "" {
		if !forNew {
			return Template{}, badSetting(d.fixed, "cannot be reconfigured; give it to New")
		}
		t.hooks = new(d.hooks)
	}
	d.fillDefaults()
	if err := d.check(); err != nil {
		return Template{}, err
	}
	t.rules, t.classify = share(&d.rules), d.classify
	return t, nil
}

// shared lets breakers with equal rules use one copy. It is a cache of fixed
// size: a collision costs a copy, and nothing accumulates.
var (
	shared     [64]atomic.Pointer[rules]
	sharedSeed = maphash.MakeSeed()
)

func share(r *rules) *rules {
	slot := &shared[maphash.Comparable(sharedSeed, *r)%uint64(len(shared))]
	known := slot.Load()
	if known == nil || *known != *r {
		known = new(*r)
		slot.Store(known)
	}
	return known
}
