package keyed

import (
	"cmp"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A ledger lists the hosts that are out, and some that have since come back. It
// never changes.
//
// A host is ejected only by a caller that has raised its ejecting and then swapped
// in a ledger with the host on it. It is left off a later ledger only if it is
// found with nobody ejecting it and, after that, closed. A caller that starts to
// eject it in between swaps the ledger too, so one of the two loses and counts
// again. No place is ever given back by hand, so none can leak.
type ledger[K comparable] struct {
	hosts []*host[K]
	// stale is set when hosts may be missing that went out without leave, or
	// listed that have left the pool.
	stale bool
}

// places returns how many hosts may be out.
func (p *Pool[K]) places() int {
	// The nudge keeps 0.29 of 100 hosts from rounding down to 28.
	return max(int(p.set.settings.Load().MaxEjected*float64(p.Len())+1e-9), 1)
}

// takePlace puts h in the ledger, unless others fill all the places.
func (p *Pool[K]) takePlace(h *host[K], places int) bool {
	for {
		old := p.out.Load()
		if old.stale {
			// Whoever wins, the next ledger is no older than this one.
			p.out.CompareAndSwap(old, p.recount(old))
			continue
		}
		var few [16]*host[K]
		others := few[:0]
		for _, o := range old.hosts {
			if o != h && (o.ejecting.Load() > 0 || o.breaker.State() != cb.Closed) {
				others = append(others, o)
			}
		}
		if len(others) >= places {
			return false
		}
		if p.out.CompareAndSwap(old, &ledger[K]{hosts: append([]*host[K]{h}, others...)}) {
			return true
		}
	}
}

func (p *Pool[K]) recount(old *ledger[K]) *ledger[K] {
	listed := make(map[*host[K]]bool, len(old.hosts))
	for _, h := range old.hosts {
		listed[h] = true
	}
	next := new(ledger[K])
	for _, h := range p.roster.Load().hosts {
		if listed[h] || h.breaker.State() != cb.Closed {
			next.hosts = append(next.hosts, h)
		}
	}
	return next
}

// noteOut has the ledger allow for a host that has gone out, or if h is nil for a
// new roster. An operator's trip needs no leave, but does use up a place.
func (p *Pool[K]) noteOut(h *host[K]) {
	for {
		// The swap fails any caller that has just found h closed.
		old := p.out.Load()
		if p.out.CompareAndSwap(old, &ledger[K]{old.hosts, old.stale || !slices.Contains(old.hosts, h)}) {
			return
		}
	}
}

// restoreSurplus brings back the hosts for which there is no longer a place, those
// nearest their return first. It leaves those that an operator has put out.
func (p *Pool[K]) restoreSurplus() {
	type ejection struct {
		breaker *cb.Breaker
		left    time.Duration
	}
	var ejections []ejection
	surplus := -p.places()
	for _, h := range p.roster.Load().hosts {
		stats := h.breaker.Stats()
		if stats.State == cb.Closed {
			continue
		}
		surplus++
		if stats.Reason != cb.ReasonManual && stats.Reason != cb.ReasonForced {
			ejections = append(ejections, ejection{h.breaker, stats.RetryAfter})
		}
	}
	slices.SortStableFunc(ejections, func(a, b ejection) int { return cmp.Compare(a.left, b.left) })
	for _, e := range ejections[:min(max(surplus, 0), len(ejections))] {
		e.breaker.Reset()
	}
}
