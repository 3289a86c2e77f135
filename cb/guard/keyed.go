package guard

import (
	"context"

	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Keyed is a stack whose breaker is chosen by a key. The other layers are shared
// by all keys.
type Keyed[K comparable] struct {
	stack *Stack
	set   *keyed.Set[K]
}

// ByKey returns s with the breakers of set in place of its own.
func ByKey[K comparable](s *Stack, set *keyed.Set[K]) Keyed[K] { return Keyed[K]{s, set} }

// For returns the view of the stack for one call with key, to pass to [Call] and
// its kin. Do not keep it: the set may replace an idle key's breaker.
func (k Keyed[K]) For(key K) *Stack { return new(k.view(key)) }

// view keeps For small enough to inline, so that its result is not allocated.
func (k Keyed[K]) view(key K) Stack { return *k.stack.On(k.set.Get(key)) }

// Do is [Stack.Do] through key's breaker.
func (k Keyed[K]) Do(ctx context.Context, key K, fn func(context.Context) error) error {
	return k.stack.On(k.set.Get(key)).Do(ctx, fn)
}
