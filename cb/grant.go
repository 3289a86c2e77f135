package cb

import (
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/ring"
)

// A grant lets outcomes skip the verdict, which reads every stripe.
//
// A verdict that finds MinCalls reached and no rule met leaves a grant for the
// window's present position. Until the window moves, a prompt success can then
// only lower the rates. The verdict also knows how many more failures cannot
// trip, and the allowance spends them. For a time window it is a mask: a stripe
// asks for a verdict on one failure in every mask+1, few enough for all the
// stripes together to stay within bounds. For a count window it is the number
// of the last failure that is safe.
//
// An outcome is added before it looks at the grant, and a verdict that changes
// the grant reads the window again afterwards, so one of the two sees the other.
// That also mends a stale grant from a verdict that stalled.
type grant struct {
	// view is the position that the grant holds for, or nil for none.
	view      atom.Pointer[ring.View]
	allowance atom.Word
}

// retired is no window's position and is never fresh.
var retired ring.View

// retire withdraws the grant for good.
func (g *grant) retire() {
	if !g.isRetired() {
		g.view.Store(&retired)
	}
}

func (g *grant) isRetired() bool { return g.view.Load() == &retired }

// set makes the grant as given, and reports whether it had to be changed.
func (g *grant) set(view *ring.View, allowance uint64) (changed bool) {
	old := g.view.Load()
	if old == &retired {
		return false
	}
	if g.allowance.Load() != allowance {
		g.allowance.Store(allowance)
		changed = true
	}
	if old != view {
		// A loser's caller reads the window again, and comes back.
		g.view.CompareAndSwap(old, view)
		changed = true
	}
	return changed
}
