package keyed

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// A record is a host's ejections in a row. It never changes, and only the host's
// listener replaces it.
type record struct {
	ejections int64
	// in is set while the host is in, which it has been from since on.
	in    bool
	since time.Duration
}

// next returns the multiplier for an ejection that begins now. It stops growing
// where the wait does, so that it takes no longer than that to decay.
func (r *record) next(now, interval time.Duration, rules cb.Config) int64 {
	n := r.ejections
	if r.in {
		n = max(n-int64(max(now-r.since, 0)/interval), 0)
	}
	return min(n, int64((rules.OpenMax-1)/rules.OpenFirst)) + 1
}

func (p *Pool[K]) multiplier(h *host[K]) int64 {
	return h.record.Load().next(p.set.clock.Now(), p.set.settings.Load().Interval, h.breaker.Config())
}

// follow is a host's listener.
func (p *Pool[K]) follow(h *host[K], e cb.Event) {
	switch e.To {
	case cb.Open:
		if e.Mode != cb.ForcedOpen {
			h.record.Store(&record{ejections: p.multiplier(h)})
		}
		p.noteOut(h)
	case cb.Closed:
		back := &record{in: true, since: p.set.clock.Now()}
		if e.Reason == cb.ReasonRecovered {
			back.ejections = h.record.Load().ejections
		}
		h.record.Store(back)
		h.counted.Store(new(h.breaker.Totals()))
	}
}

// arbitrate has the last word on a host's trip.
func (p *Pool[K]) arbitrate(v cb.Verdict) {
	h := p.roster.Load().byBreaker[v.Breaker]
	switch {
	case h == nil:
		// A host that has left the pool is on its own. One that is just joining or
		// leaving is not ejected.
		if b, _ := p.set.Find(p.set.textIn(v.Breaker.Name())); b != v.Breaker {
			v.Trip()
		}
	case v.From == cb.HalfOpen:
		// The host is out already, and still has its place.
		p.trip(h, v)
	default:
		p.eject(h, v)
	}
}

func (p *Pool[K]) eject(h *host[K], v cb.Verdict) {
	places := p.places()
	h.ejecting.Add(1)
	defer h.ejecting.Add(-1)
	if !p.takePlace(h, places) {
		p.spared.Add(1)
		return
	}
	if p.trip(h, v) && p.places() < places {
		p.restoreSurplus()
	}
}

func (p *Pool[K]) trip(h *host[K], v cb.Verdict) bool {
	if v.Reason == cb.ReasonRetryAfter {
		return v.Trip()
	}
	rules := h.breaker.Config()
	wait := min(float64(rules.OpenFirst)*float64(p.multiplier(h)), float64(rules.OpenMax))
	wait *= 1 + rules.Jitter*(2*h.breaker.Template().Draw()-1)
	return v.TripFor(time.Duration(min(wait, float64(clock.Forever))))
}
