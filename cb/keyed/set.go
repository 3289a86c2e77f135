// Package keyed keeps a breaker per host, shard or method.
package keyed

import (
	"fmt"
	"iter"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Option is one setting of a set.
type Option func(*draft)

type draft struct {
	limit int
	each  []cb.Option
}

// Limit is the most breakers that the set holds, 10,000 by default.
func Limit(n int) Option { return func(d *draft) { d.limit = n } }

// Each applies options to every key's breaker.
func Each(opts ...cb.Option) Option { return func(d *draft) { d.each = append(d.each, opts...) } }

// Set makes a breaker for each key on demand.
type Set[K comparable] struct {
	name     string
	template cb.Template
	members  *xsync.Map[K, *cb.Breaker]
}

// New returns an empty set.
func New[K comparable](name string, opts ...Option) (*Set[K], error) {
	var d draft
	for _, opt := range opts {
		opt(&d)
	}
	t, err := cb.Template{}.With(d.each...)
	if err != nil {
		return nil, fmt.Errorf("keyed: set %q: %w", name, err)
	}
	return &Set[K]{name: name, template: t, members: xsync.NewMap[K, *cb.Breaker]()}, nil
}

// Name returns the name that the set was given.
func (s *Set[K]) Name() string { return s.name }

// Len returns how many breakers the set holds.
func (s *Set[K]) Len() int { return s.members.Size() }

// Get returns key's breaker, making it if need be.
func (s *Set[K]) Get(key K) *cb.Breaker {
	b, _ := s.members.LoadOrCompute(key, func() (*cb.Breaker, bool) {
		return s.template.New(fmt.Sprintf("%s/%v", s.name, key)), false
	})
	return b
}

// Lookup returns key's breaker if it has one.
func (s *Set[K]) Lookup(key K) (*cb.Breaker, bool) { return s.members.Load(key) }

// All yields the keys and their breakers, in no particular order.
func (s *Set[K]) All() iter.Seq2[K, *cb.Breaker] { return s.members.Range }
