package keyed

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// Set makes a breaker for each key on demand, and holds a bounded number of
// them. Make one with New. It has no goroutine and no Close.
type Set[K comparable] struct {
	byKey *xsync.Map[K, *member[K]]
	// byText has the members whose name does not end in their very key.
	byText   *xsync.Map[string, *member[K]]
	name     string
	clock    *clock.Clock
	settings atomic.Pointer[settings[K]]
	mode     atomic.Uint32
	// strange is the one member for all keys that hold a NaN, which a map could
	// neither find nor delete.
	strange   atomic.Pointer[member[K]]
	listeners atomic.Pointer[[]*func(cb.Event)]
	// reconfiguring lets one Reconfigure finish before the next starts.
	reconfiguring sync.Mutex

	// mu guards who is a member: the fields below, and every write to the fields
	// above. A listener may call the set, so nothing that can deliver an event,
	// Breaker.Stats included, is called while it is held.
	mu      sync.Mutex
	members []*member[K]
	// namesakes counts the keys whose text was taken.
	namesakes uint64
	evictor[K]
	sweeper
	departed
}

// A member is a key and its breaker.
type member[K comparable] struct {
	breaker *cb.Breaker
	marks   atomic.Uint32
	gone    atomic.Bool
	key     K
	// textLen is the length of the key's text, which a namesake's name goes on past.
	textLen uint32

	// The set's mu guards the rest. index is the place in members, and before and
	// after are the neighbours in the queue for rank.
	rank          rank
	index         int
	before, after *member[K]
	// calls is how many the breaker had counted when it was last found active.
	calls    uint64
	activeAt time.Duration
}

// Get sets both marks. Eviction and the sweep for idle keys each clear their own,
// so a busy key's member is seldom written.
const (
	usedSinceQueued = 1 << iota
	usedSinceSwept
	used = usedSinceQueued | usedSinceSwept
)

// New returns an empty set, or an error that wraps a *cb.SettingError.
func New[K comparable](name string, opts ...Option) (*Set[K], error) {
	return newSet[K](name, &setKind, opts)
}

func newSet[K comparable](name string, k *kind, opts []Option, last ...cb.Option) (*Set[K], error) {
	first, err := newSettings[K](k, opts, last...)
	if err != nil {
		return nil, k.named(name, err)
	}
	s := &Set[K]{
		name:   name,
		byKey:  xsync.NewMap[K, *member[K]](),
		byText: xsync.NewMap[string, *member[K]](),
		clock:  clock.New(first.each.Clock()),
	}
	s.settings.Store(first)
	return s, nil
}

func (k *kind) named(name string, err error) error {
	return fmt.Errorf("keyed: %s %q: %w", k.noun, name, err)
}

// Name returns the name that the set was given.
func (s *Set[K]) Name() string { return s.name }

// Get returns key's breaker, making it if need be; racing callers get the same
// one. For a known key it takes no lock and does not allocate.
//
// Call Get for each call. A breaker that has left the set still works, but the
// set's controls and listeners no longer reach it.
func (s *Set[K]) Get(key K) *cb.Breaker {
	m, ok := s.byKey.Load(key)
	if !ok {
		return s.admit(key).breaker
	}
	if m.marks.Load() != used {
		m.marks.Store(used)
	}
	return m.breaker
}

// Lookup returns key's breaker if it has one. That does not count as a use.
func (s *Set[K]) Lookup(key K) (*cb.Breaker, bool) { return s.find(key).handle() }

// Find is Lookup by what follows "set/" in the breaker's name.
func (s *Set[K]) Find(text string) (*cb.Breaker, bool) { return s.findText(text).handle() }

func (s *Set[K]) findText(text string) *member[K] {
	if key, ok := any(text).(K); ok {
		if m := s.find(key); m != nil && s.spelledOut(m) {
			return m
		}
	}
	m, _ := s.byText.Load(text)
	return m
}

// spelledOut reports whether m's key is the string that follows "set/" in its name.
func (s *Set[K]) spelledOut(m *member[K]) bool {
	key, ok := any(m.key).(string)
	return ok && key == s.textIn(m.breaker.Name())
}

// GetText is Find, but makes a missing breaker if text is that of a key: a
// string, a number, or a type with UnmarshalText.
func (s *Set[K]) GetText(text string) (*cb.Breaker, bool) {
	if b, ok := s.Find(text); ok {
		return b, true
	}
	if key, ok := parse[K](text); ok {
		return s.Get(key), true
	}
	return nil, false
}

func (m *member[K]) handle() (*cb.Breaker, bool) {
	if m == nil {
		return nil, false
	}
	return m.breaker, true
}

func isStrange[K comparable](key K) bool { return key != key } //nolint:gocritic // true of NaN

func (s *Set[K]) find(key K) *member[K] {
	if isStrange(key) {
		return s.strange.Load()
	}
	m, _ := s.byKey.Load(key)
	return m
}

// admit is Get for a key that the map does not have.
func (s *Set[K]) admit(key K) *member[K] {
	text, now := Text(key), s.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepIfOverdue(now)
	s.earnReviews()
	for {
		if m := s.find(key); m != nil {
			m.marks.Store(used)
			return m
		}
		if !s.holds(0) {
			return s.add(key, text, now)
		}
		s.evictStep(now, 0)
	}
}

func (s *Set[K]) add(key K, text string, now time.Duration) *member[K] {
	name := s.name + "/" + text
	for s.findText(s.textIn(name)) != nil {
		s.namesakes++
		name = s.name + "/" + text + "#" + strconv.FormatUint(s.namesakes+1, 10)
	}
	m := &member[K]{key: key, textLen: uint32(len(text)), index: len(s.members), activeAt: now}
	if own, ok := any(&m.key).(*string); ok && *own == text {
		// The caller's string may be part of a far longer one.
		*own = s.textIn(name)[:len(text)]
	}
	m.breaker = s.settings.Load().template(key, text).NewIn(name, s.Mode())
	if s.listeners.Load() != nil {
		s.relay(m)
	}
	s.members = append(s.members, m)
	s.queues[clean].push(m)
	if !s.spelledOut(m) {
		s.byText.Store(s.textIn(name), m)
	}
	if isStrange(key) {
		s.strange.Store(m)
	} else {
		s.byKey.Store(m.key, m)
	}
	s.scheduleSweep(now)
	return m
}

func (s *Set[K]) textIn(name string) string { return name[len(s.name)+1:] }

// Remove drops key's breaker, and reports whether there was one. Its counts stay
// in the set's totals, and the key's override stays for its next breaker.
func (s *Set[K]) Remove(key K) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.find(key)
	if m != nil {
		s.drop(m)
	}
	return m != nil
}

func (s *Set[K]) drop(m *member[K]) {
	m.gone.Store(true)
	if isStrange(m.key) {
		s.strange.Store(nil)
	} else {
		s.byKey.Delete(m.key)
	}
	s.byText.Delete(s.textIn(m.breaker.Name()))
	s.queues[m.rank].remove(m)

	end := len(s.members) - 1
	s.members[m.index], s.members[end].index = s.members[end], m.index
	s.members[end] = nil
	s.members = s.members[:end]
	if end < cap(s.members)/4 {
		s.members = append(make([]*member[K], 0, 2*end), s.members...)
	}
	s.depart(m.breaker)
}

// Len returns how many breakers the set holds, which is never more than Limit.
func (s *Set[K]) Len() (n int) {
	s.read(func() { n = len(s.members) })
	return n
}

// read calls look with mu held, once idle keys have been dropped.
func (s *Set[K]) read(look func()) {
	now := s.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepIfOverdue(now)
	look()
}

// All yields the keys and their breakers, in no particular order. It yields those
// that the set held at the start, less any that have left since, so no name comes
// twice. The loop may call the set.
func (s *Set[K]) All() iter.Seq2[K, *cb.Breaker] {
	return func(yield func(K, *cb.Breaker) bool) {
		var members []*member[K]
		s.read(func() { members = slices.Clone(s.members) })
		for _, m := range members {
			if !m.gone.Load() && !yield(m.key, m.breaker) {
				return
			}
		}
	}
}

// Breakers is All without the keys.
func (s *Set[K]) Breakers() iter.Seq[*cb.Breaker] {
	return func(yield func(*cb.Breaker) bool) {
		s.All()(func(_ K, b *cb.Breaker) bool { return yield(b) })
	}
}
