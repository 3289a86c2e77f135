package admin

import (
	"iter"
	"net/http"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// A target is what a name stands for: a lone breaker, a whole set, or with both
// fields a set's member.
type target struct {
	set     keyed.Group
	breaker *cb.Breaker
}

// moded is a breaker or a set.
type moded interface {
	Name() string
	Mode() cb.Mode
	SetMode(cb.Mode)
}

func (t target) isMember() bool { return t.set != nil && t.breaker != nil }

func (t target) self() moded {
	if t.breaker != nil {
		return t.breaker
	}
	return t.set
}

// head returns the set if there is one, and otherwise the breaker.
func (t target) head() moded {
	if t.set != nil {
		return t.set
	}
	return t.breaker
}

func (t target) breakers() iter.Seq[*cb.Breaker] {
	if t.breaker != nil {
		return slices.Values([]*cb.Breaker{t.breaker})
	}
	return t.set.Breakers()
}

// find returns the target that exists under a name. A stack stands for its breaker.
func (h *Handler) find(name string) (target, bool) {
	e, _ := h.breakers.Lookup(name)
	if e.Set != nil {
		return target{set: e.Set}, true
	}
	b, ok := h.breakers.Breaker(name)
	if !ok && e.Stack != nil {
		b = e.Stack.Breaker()
	}
	if b == nil {
		return target{}, false
	}
	set, _, _ := h.breakers.Member(b.Name())
	return target{set, b}, true
}

// create makes the member of a set that a name stands for, if it can be one.
func (h *Handler) create(name string) (target, bool) {
	set, text, ok := h.breakers.Member(name)
	if !ok {
		return target{}, false
	}
	b, ok := set.GetText(text)
	return target{set, b}, ok
}

func notFound(name string) *Problem {
	return problem(http.StatusNotFound, "no breaker or set is named %q", name)
}
