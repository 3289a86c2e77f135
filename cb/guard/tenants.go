package guard

import (
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// Tenants is a bulkhead for each key, so that one tenant cannot take every slot.
// It remembers a key only while that has a call in flight.
type Tenants[K comparable] struct {
	limit    atom.Word
	inFlight *xsync.Map[K, uint64]
	reached  *RefusedError
	refused  refusals
}

// TenantStats is a reading of a [Tenants].
type TenantStats struct {
	Limit int `json:"limit"`
	// Active is how many tenants have a call in flight.
	Active  int    `json:"active"`
	Refused uint64 `json:"refused"`
}

// NewTenants returns a cap of limit calls in flight for each key, or an error
// that wraps a *[cb.SettingError].
func NewTenants[K comparable](name string, limit int) (*Tenants[K], error) {
	// One tenant's excess says nothing about the dependency.
	t := &Tenants[K]{inFlight: xsync.NewMap[K, uint64](), reached: refusal(name, ErrTenantLimit, cb.Ignored)}
	if err := t.SetLimit(limit); err != nil {
		return nil, err
	}
	return t, nil
}

// SetLimit changes the cap, and keeps the calls in flight.
func (t *Tenants[K]) SetLimit(limit int) error {
	if err := firstBroken(need(within(1, limit, MaxLimit), "limit", "is %d, want 1 to %d", limit, MaxLimit)); err != nil {
		return named(t.reached.name, err)
	}
	t.limit.Store(uint64(limit))
	return nil
}

// Acquire takes one of key's slots, which the caller must release, or returns a
// refusal that matches [ErrTenantLimit]. It does not wait for a slot.
func (t *Tenants[K]) Acquire(key K) (TenantSlot[K], error) {
	admitted := false
	t.inFlight.Compute(key, func(n uint64, _ bool) (uint64, xsync.ComputeOp) {
		if admitted = n < t.limit.Load(); !admitted {
			return n, xsync.CancelOp
		}
		return n + 1, xsync.UpdateOp
	})
	if !admitted {
		t.refused.count()
		return TenantSlot[K]{}, t.reached
	}
	return TenantSlot[K]{t, key}, nil
}

// Stats returns a reading.
func (t *Tenants[K]) Stats() TenantStats {
	return TenantStats{int(t.limit.Load()), t.inFlight.Size(), t.refused.total()}
}

// TenantSlot is one call's place under its tenant's cap. It is not safe for
// concurrent use, and two copies would each release.
type TenantSlot[K comparable] struct {
	tenants *Tenants[K]
	key     K
}

// Release gives the slot back. It does nothing a second time, or on the zero
// TenantSlot that comes with a refusal.
func (s *TenantSlot[K]) Release() {
	t := s.tenants
	if t == nil {
		return
	}
	s.tenants = nil
	t.inFlight.Compute(s.key, func(n uint64, _ bool) (uint64, xsync.ComputeOp) {
		if n <= 1 {
			return 0, xsync.DeleteOp
		}
		return n - 1, xsync.UpdateOp
	})
}
