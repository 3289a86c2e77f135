package config

import (
	"weak"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// made is what a loader has made under one name. It tells the loader's own from
// the program's, and finds again what left the file while the program held it.
// The pointers are weak so that names which come and go leave nothing behind.
type made struct {
	breaker weak.Pointer[cb.Breaker]
	set     weak.Pointer[keyed.Set[string]]
	pool    weak.Pointer[keyed.Pool[string]]
	stack   weak.Pointer[guard.Stack]
}

// alive returns the breaker, the set or the pool, if it still exists.
func (m made) alive(kind Kind) (e registry.Entry) {
	if kind == Breaker {
		e.Breaker = m.breaker.Value()
	} else if s := m.set.Value(); kind == Set && s != nil {
		e.Set = s
	} else if p := m.pool.Value(); kind == Pool && p != nil {
		e.Set = p
	}
	return e
}

func (m made) gone() bool {
	return m.breaker.Value() == nil && m.set.Value() == nil && m.pool.Value() == nil && m.stack.Value() == nil
}

// with returns m with what e holds.
func (m made) with(e registry.Entry) made {
	if e.Breaker != nil {
		m.breaker = weak.Make(e.Breaker)
	}
	if e.Stack != nil {
		m.stack = weak.Make(e.Stack)
	}
	switch group := e.Set.(type) {
	case *keyed.Set[string]:
		m.set = weak.Make(group)
	case *keyed.Pool[string]:
		m.pool = weak.Make(group)
	}
	return m
}

func kindOf(e registry.Entry) Kind {
	switch {
	case e.Breaker != nil:
		return Breaker
	case e.Set == nil:
		return NoBreaker
	case e.Set.Config().Limit == 0:
		return Pool
	}
	return Set
}

// moded is a breaker, a set or a pool.
type moded interface {
	Mode() cb.Mode
	SetMode(cb.Mode)
}

func modeOf(e registry.Entry) moded {
	if e.Breaker != nil {
		return e.Breaker
	}
	return e.Set
}

// newBreakers makes an entry's breaker, set or pool.
func (l *Loader) newBreakers(e *Entry) (live registry.Entry, err error) {
	t, err := l.template(e.Name)
	if err != nil {
		return live, err
	}
	if e.Kind == Breaker {
		t, err = t.With(e.BreakerOptions()...)
		return registry.Entry{Breaker: t.NewIn(e.Name, e.Mode)}, err
	}
	opts := append([]keyed.Option{keyed.Each(l.breakers.of(e.Name)...)}, e.SetOptions()...)
	if e.Kind == Set {
		live.Set, err = keyed.New[string](e.Name, opts...)
	} else {
		live.Set, err = keyed.NewPool[string](e.Name, nil, opts...)
	}
	if err != nil {
		return registry.Entry{}, err
	}
	// The mode comes before the hosts, so that they start in it with no event.
	live.Set.SetMode(e.Mode)
	if pool, ok := live.Set.(*keyed.Pool[string]); ok {
		pool.SetHosts(e.Hosts...)
	}
	return live, nil
}

func (l *Loader) newStack(name string, fromFile []guard.Option) (*guard.Stack, error) {
	opts := l.stacks.of(name)
	if bare, err := guard.New(name, opts...); err != nil {
		return nil, err
	} else if bare.Config() != guard.DefaultConfig() {
		return nil, errFileSetting
	}
	return guard.New(name, append(opts, fromFile...)...)
}
