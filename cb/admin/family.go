package admin

import (
	"maps"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A family is the holds on a lone breaker, or on a set and its members.
//
// A member follows the shared layers unless it is in own, which it joins when it
// is acted on or is found in another mode. Whatever is found in a mode that its
// layers do not give was changed by the program, later than any hold: that mode
// becomes its base and its holds are dropped.
type family struct {
	whole  target
	shared layers
	own    map[*cb.Breaker]layers
	// trips has the ends of manual trips. A change of mode closes a breaker, so an
	// expiry opens it again for what is left.
	trips map[*cb.Breaker]time.Time
	timer *time.Timer
}

func newFamily(t target) *family {
	if t.isMember() {
		t.breaker = nil
	}
	return &family{
		whole: t, shared: layers{base: t.self().Mode()},
		own: map[*cb.Breaker]layers{}, trips: map[*cb.Breaker]time.Time{},
	}
}

// layersOf returns the layers of a breaker, or for nil those of the set.
func (f *family) layersOf(b *cb.Breaker) layers {
	if l, ok := f.own[b]; ok {
		return l
	}
	return f.shared
}

// catchUp takes in the program's changes of mode to the whole, and to b if not nil.
func (f *family) catchUp(b *cb.Breaker) {
	if mode := f.whole.self().Mode(); mode != f.shared.mode() {
		f.shared = layers{base: mode}
		clear(f.own)
		clear(f.trips)
	}
	if b == nil || f.whole.set == nil {
		return
	}
	if mode := b.Mode(); mode != f.layersOf(b).mode() {
		f.own[b] = layers{base: mode}
		delete(f.trips, b)
	}
}

// place lays a hold on t.
func (f *family) place(t target, h hold) {
	if t.isMember() {
		f.own[t.breaker] = f.layersOf(t.breaker).with(h)
	} else {
		f.update(func(l layers) layers { return l.with(h) })
	}
	if h.ends.IsZero() {
		maps.DeleteFunc(f.trips, func(b *cb.Breaker, _ time.Time) bool { return t.breaker == nil || b == t.breaker })
	}
}

func (f *family) update(change func(layers) layers) {
	f.shared = change(f.shared)
	for b, l := range f.own {
		f.own[b] = change(l)
	}
}

// inForce returns the holds that are on top of any of the layers.
func (f *family) inForce() map[hold]bool {
	tops := map[hold]bool{}
	add := func(l layers) {
		if len(l.holds) > 0 {
			tops[l.holds[len(l.holds)-1]] = true
		}
	}
	add(f.shared)
	for _, l := range f.own {
		add(l)
	}
	return tops
}

// nextEnd returns when the first hold in force ends, or zero if there is none.
func (f *family) nextEnd() (first time.Time) {
	for h := range f.inForce() {
		if first.IsZero() || h.ends.Before(first) {
			first = h.ends
		}
	}
	return first
}
