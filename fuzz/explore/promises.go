//go:build quickbreak_explore

package explore

import (
	"cmp"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
)

// checkAtRest checks what must hold whenever no call is under way.
func (h *history) checkAtRest() {
	m, p, s := h.m, h.last(), h.peek()
	want := h.totals(always)
	if want.Trips = s.Total.Trips; s.Total != want {
		m.Failf("promise 1: Total is %+v, want %+v", s.Total, want)
	}
	if p.State == cb.Closed && p.Mode != cb.Disabled {
		if !h.windowCanHold(p, s.Window) {
			m.Failf("promise 1: the window holds %+v, which no order of the outcomes gives", s.Window)
		}
		if !h.streakCanBe(p, s.Streak) {
			m.Failf("promise 1: the streak is %d, which no order of the outcomes gives", s.Streak)
		}
	}
	if reason := h.unjudged(); reason != "" {
		m.Failf("promise 5: it is still %v though the rule for %q is met, with a window of %+v", p.State, reason, s.Window)
	}
}

// checkPeriods checks that each change to the breaker had a cause.
func (h *history) checkPeriods() {
	m := h.m
	for i, p := range h.periods[1:] {
		was, by := h.periods[i], p.by
		opened := p.State == cb.Open && was.State != cb.Open && p.Mode != cb.ForcedOpen
		wantTrips := was.trips
		if opened {
			wantTrips++
		}
		if p.trips != wantTrips {
			m.Failf("promise 2: Trips goes from %d to %d as it goes from %v to %v", was.trips, p.trips, was.State, p.State)
		}
		if want, err := was.template.Reconfigure(by.options...); err != nil || p.Config != want.Config() {
			m.Failf("promise 2: %q leaves the settings as %+v, want %+v", by.name, p.Config, want.Config())
		}
		if opened || by.wait > 0 && p.State == cb.Open {
			if wait := cmp.Or(by.wait, p.OpenFirst); p.until < by.from+wait || p.until > p.at+wait {
				m.Failf("promise 4: a wait of %v from %v ends at %v", wait, by.from, p.until)
			}
		} else if !p.announced && p.until != was.until {
			m.Failf("promise 4: %q moves the end of the wait from %v to %v", by.name, was.until, p.until)
		}
		if p.announced {
			h.checkTransition(was, p)
		}
	}
}

func (h *history) checkTransition(was, p *period) {
	m, by := h.m, p.by
	switch {
	case p.Mode != was.Mode || was.Mode == cb.ForcedOpen || was.Mode == cb.Disabled:
		if by.kind != settingMode {
			m.Failf("promise 2: %q overrides mode %v", by.name, was.Mode)
		}
	case by.kind == resetting && p.State == cb.Closed, by.kind == tripping && p.State == cb.Open:
	case was.State == cb.Open && p.State == cb.HalfOpen:
		if p.at < was.until {
			m.Failf("promise 4: the wait ends at %v and not %v", p.at, was.until)
		}
	case by.kind == reporting && by.admission.issuer.stay != was.stay:
		m.Failf("promise 2: a result from an earlier period takes it from %v to %v", was.State, p.State)
	case was.State == cb.HalfOpen && by.kind == reporting:
		if !h.probesBack(was, p) {
			m.Failf("promise 5: it goes from half-open to %v without the probes' results for that", p.State)
		}
	case was.State == cb.Closed && p.State == cb.Open:
		if !h.tripBacked(was, p) {
			m.Failf("promise 5: it trips for %q on %+v, but that rule was never met", p.Reason, p.Window)
		}
	default:
		m.Failf("promise 2: %q takes it from %v to %v", by.name, was.State, p.State)
	}
}

// checkCalls checks that each call's answer was right at some moment during it.
func (h *history) checkCalls() {
	m := h.m
	for _, c := range h.calls {
		during := func(holds func(*period) bool) bool {
			return slices.ContainsFunc(h.periods, func(p *period) bool { return p.overlaps(c) && holds(p) })
		}
		switch {
		case c.needs != nil && !during(c.needs):
			m.Failf("promise 2: %s returns, though at no moment of the call was the breaker as it says", c.name)
		case c.stats != nil:
			h.checkTotals(c)
			if !during(func(p *period) bool { return h.canRead(p, c) }) {
				m.Failf("promise 5: Stats returns %+v, a torn read", *c.stats)
			}
		case c.kind != asking:
		case c.probe:
			if c.issuer.State != cb.HalfOpen || h.slotsSurelyTaken(c) >= uint64(c.issuer.Probes) {
				m.Failf("promise 3: a probe is admitted while %v, with %d of %d slots taken", c.issuer.State, h.slotsSurelyTaken(c), c.issuer.Probes)
			}
		case c.admitted && !c.shadow():
			if !during(func(p *period) bool { return p.State == cb.Closed }) {
				m.Failf("promise 4: a call is admitted though the breaker is never closed during it")
			}
		case c.admitted && c.issuer.Mode != cb.MetricsOnly:
			m.Failf("promise 4: a call is admitted while %v", c.issuer.State)
		case !during(func(p *period) bool { return h.canReject(p, c) }):
			m.Failf("a call is turned away at %v for no reason", c.from)
		}
	}
}

func (h *history) checkTotals(reading *call) {
	fields := func(t cb.Totals) []uint64 {
		return []uint64{t.Successes, t.Failures, t.Ignored, t.Rejected, t.WouldReject}
	}
	least := h.totals(func(c *call) bool { return c.end < reading.begin })
	most := h.totals(func(c *call) bool { return c.begin < reading.end })
	for i, n := range fields(reading.stats.Total) {
		if n < fields(least)[i] || n > fields(most)[i] {
			h.m.Failf("promise 1: Stats has a Total of %+v, want from %+v to %+v", reading.stats.Total, least, most)
		}
	}
}

// canRead reports whether a reading can be one of p.
func (h *history) canRead(p *period, reading *call) bool {
	s := reading.stats
	if s.State != p.State || s.Mode != p.Mode || s.Reason != p.Reason {
		return false
	}
	if p.State != cb.Closed {
		return s.Window == p.Window && (s.RetryAfter == 0) == (p.until == peekTime) && s.RetryAfter <= max(p.until-reading.from, 0)
	}
	begun := func(outcome cb.Outcome) uint64 {
		return count(h.reports(p), func(c *call) bool { return c.outcome == outcome && c.begin < reading.end })
	}
	return s.Window.Failures <= begun(cb.Failure) && s.Window.Successes <= begun(cb.Success) && s.Window.Slow <= s.Window.Calls()
}

func (h *history) canReject(p *period, c *call) bool {
	switch {
	case c.admitted != (p.Mode == cb.MetricsOnly):
		return false
	case p.State == cb.Open:
		return p.Mode == cb.ForcedOpen || c.trusted < p.until
	case p.State == cb.HalfOpen:
		return h.slotsPerhapsTaken(p, c) >= uint64(p.Probes)
	}
	return c.from < p.stay.at+p.RampUp && p.RampUp > 0
}

// checkEvents checks that each listener heard each transition once, in order.
func (h *history) checkEvents() {
	for _, l := range h.listeners {
		heard := l.heard
		for i, p := range slices.Backward(h.periods) {
			if !p.announced || len(heard) == 0 && p.begin < l.added {
				continue
			}
			was := h.periods[i-1]
			if len(heard) == 0 {
				h.m.Failf("promise 2: a listener never hears of the change from %v to %v", was.State, p.State)
				return
			}
			e := heard[len(heard)-1]
			heard = heard[:len(heard)-1]
			if e.From != was.State || e.To != p.State || e.Mode != p.Mode {
				h.m.Failf("promise 2: a listener hears %v to %v in place of %v to %v", e.From, e.To, was.State, p.State)
			}
		}
		if len(heard) > 0 {
			h.m.Failf("promise 2: a listener hears %d events more than there were transitions", len(heard))
		}
	}
}
