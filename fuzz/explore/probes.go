//go:build quickbreak_explore

package explore

import "github.com/quickbreak-go/quickbreak/cb"

func (h *history) probes(p *period) []*call {
	return h.where(asking, func(c *call) bool { return c.probe && c.issuer.stay == p.stay })
}

// slotsSurelyTaken counts the earlier probes that had a result or were within
// their lease when a probe was admitted.
func (h *history) slotsSurelyTaken(probe *call) uint64 {
	return count(h.probes(probe.issuer), func(c *call) bool {
		switch r := c.report; {
		case c == probe || c.issuer.begin > probe.issuer.begin:
			return false
		case r != nil && r.outcome == cb.Ignored && r.begin < probe.end:
			return false
		case r != nil && r.end < probe.begin:
			return true
		}
		return probe.to < c.from+probe.issuer.ProbeLease
	})
}

// slotsPerhapsTaken counts the probes that could have been in a rejected call's way.
func (h *history) slotsPerhapsTaken(p *period, rejected *call) uint64 {
	return count(h.probes(p), func(c *call) bool {
		switch r := c.report; {
		case c.begin > rejected.end:
			return false
		case r != nil && r.outcome == cb.Ignored && r.end < rejected.begin:
			return false
		case r != nil && r.outcome != cb.Ignored && r.begin < rejected.end:
			return true
		}
		return rejected.trusted < c.to+p.ProbeLease
	})
}

// probeFailed is the trait of a probe that counts against the dependency.
func probeFailed(p *period, c *call) (perhaps, surely bool) {
	perhaps, surely = slow(p, c)
	return perhaps || c.outcome == cb.Failure, surely || c.outcome == cb.Failure
}

// probesBack reports whether the results begun before p justify leaving half-open for it.
func (h *history) probesBack(was, p *period) bool {
	results := h.results(was)
	allowed := uint64(was.ProbeFailures)
	if p.State == cb.Open {
		return allowed < count(results, func(c *call) bool {
			perhaps, _ := probeFailed(was, c)
			return perhaps && c.begin < p.begin
		})
	}
	failed := count(results, func(c *call) bool {
		_, surely := probeFailed(was, c)
		return surely && (c.end < p.begin || c == p.by)
	})
	return failed <= allowed && count(results, func(c *call) bool { return c.begin < p.begin }) >= uint64(was.Probes)
}

// probesUnjudged returns why a half-open period at rest should have ended, if it should.
func (h *history) probesUnjudged(p *period) cb.Reason {
	results := h.results(p)
	failed := count(results, func(c *call) bool {
		_, surely := probeFailed(p, c)
		return surely
	})
	switch {
	case failed > uint64(p.ProbeFailures):
		return cb.ReasonProbeFailed
	case len(results) >= p.Probes:
		return cb.ReasonRecovered
	}
	return ""
}
