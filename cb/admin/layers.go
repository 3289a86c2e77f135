package admin

import (
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Expiry says when a mode that was set for a time ends, and which mode follows.
type Expiry struct {
	At   time.Time `json:"at"`
	Then cb.Mode   `json:"then"`
}

// A hold is a mode set for a time, by an action on the named breaker or set.
type hold struct {
	name string
	mode cb.Mode
	ends time.Time
}

// layers is a lasting mode and the holds laid over it, oldest first. The top one
// is in force, so a hold that ends beneath another changes nothing. Its methods
// return changed copies, which lets a member start from the layers of its set.
type layers struct {
	base  cb.Mode
	holds []hold
}

func (l layers) mode() cb.Mode {
	if len(l.holds) == 0 {
		return l.base
	}
	return l.holds[len(l.holds)-1].mode
}

// with lays h on top. A repeated action replaces the earlier one, and so moves
// its end. A hold with no end replaces everything.
func (l layers) with(h hold) layers {
	if h.ends.IsZero() {
		return layers{base: h.mode}
	}
	l = l.without(func(old hold) bool { return old.name == h.name && old.mode == h.mode })
	l.holds = append(l.holds, h)
	return l
}

// at returns what is left at a time.
func (l layers) at(now time.Time) layers {
	return l.without(func(h hold) bool { return !h.ends.After(now) })
}

func (l layers) without(drop func(hold) bool) layers {
	return layers{l.base, slices.DeleteFunc(slices.Clone(l.holds), drop)}
}

// expiry returns the end of the hold in force, or nil.
func (l layers) expiry() *Expiry {
	if len(l.holds) == 0 {
		return nil
	}
	ends := l.holds[len(l.holds)-1].ends
	return &Expiry{At: ends, Then: l.at(ends).mode()}
}
