package keyed

import (
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Config returns the settings in force.
func (s *Set[K]) Config() Config { return s.settings.Load().config() }

// Check returns the error that Reconfigure would, and changes nothing.
func (s *Set[K]) Check(opts ...Option) error {
	_, err := s.try(opts)
	return err
}

func (s *Set[K]) try(opts []Option) (*settings[K], error) {
	old := s.settings.Load()
	next, err := old.with(opts, false)
	if err != nil {
		return nil, old.kind.named(s.name, err)
	}
	return next, nil
}

// Reconfigure applies options on top of the present ones, all or none; start with
// Defaults to replace them. It refuses what Breaker.Reconfigure refuses, and each
// breaker keeps what that keeps. A lower Limit evicts at once.
//
// A breaker whose Each or override has changed takes the set's settings whole,
// in place of any that it was given directly.
func (s *Set[K]) Reconfigure(opts ...Option) error {
	if err := s.replaceSettings(opts); err != nil {
		return err
	}
	now := s.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scheduleSweep(now)
	s.reviews = len(s.members)
	for s.holds(1) {
		s.evictStep(now, 1)
	}
	return nil
}

// holds reports whether the set has at least so many members beyond its limit.
func (s *Set[K]) holds(surplus int) bool {
	limit := s.settings.Load().Limit
	return limit > 0 && len(s.members)-limit >= surplus
}

func (s *Set[K]) replaceSettings(opts []Option) error {
	s.reconfiguring.Lock()
	defer s.reconfiguring.Unlock()
	next, err := s.try(opts)
	if err != nil {
		return err
	}
	s.mu.Lock()
	old, members := s.settings.Swap(next), slices.Clone(s.members)
	if next.IdleAfter != old.IdleAfter {
		s.scheduled = false
	}
	s.mu.Unlock()

	for _, m := range members {
		text := s.textIn(m.breaker.Name())[:m.textLen]
		if t := next.template(m.key, text); t != old.template(m.key, text) {
			// A template has been checked, and is all that the breaker is left with.
			_ = m.breaker.Reconfigure(cb.WithTemplate(*t))
		}
	}
	return nil
}

// Mode returns the mode that new breakers start in.
func (s *Set[K]) Mode() cb.Mode { return cb.Mode(s.mode.Load()) }

// SetMode sets the mode of every breaker, and of those made later. It panics if m
// is not one of the four modes.
func (s *Set[K]) SetMode(m cb.Mode) {
	s.SetNewMode(m)
	for b := range s.Breakers() {
		// If another SetMode has come in meanwhile, this one must not undo it.
		for b.SetMode(m); s.Mode() != m; b.SetMode(m) {
			m = s.Mode()
		}
	}
}

// SetNewMode is SetMode for the breakers made later alone. Those that the set holds
// keep their modes.
func (s *Set[K]) SetNewMode(m cb.Mode) {
	if m > cb.MetricsOnly {
		panic("keyed: SetMode with unknown mode " + m.String())
	}
	s.mu.Lock()
	s.mode.Store(uint32(m))
	s.mu.Unlock()
}

// Reset resets every breaker.
func (s *Set[K]) Reset() {
	for b := range s.Breakers() {
		b.Reset()
	}
}

// Watch adds a listener for the events of every breaker in the set, now or later,
// and returns a function that removes it. One breaker's events come in order and
// one at a time, but those of different breakers may overlap. The listener may
// call the set.
func (s *Set[K]) Watch(listen func(cb.Event)) (stop func()) {
	if listen == nil {
		return func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners.CompareAndSwap(nil, new([]*func(cb.Event))) {
		// A set that nobody has watched pays nothing for it.
		for _, m := range s.members {
			s.relay(m)
		}
	}
	s.listeners.Store(new(append(slices.Clip(*s.listeners.Load()), &listen)))
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		rest := slices.DeleteFunc(slices.Clone(*s.listeners.Load()), func(l *func(cb.Event)) bool { return l == &listen })
		s.listeners.Store(&rest)
	}
}

// relay passes m's events on for as long as it is a member. After that its name
// may be another breaker's.
func (s *Set[K]) relay(m *member[K]) {
	m.breaker.Watch(func(e cb.Event) {
		if m.gone.Load() {
			return
		}
		// Deferred, each is called even if one before it panics; the breaker logs that.
		for _, listen := range slices.Backward(*s.listeners.Load()) {
			defer (*listen)(e)
		}
	})
}
