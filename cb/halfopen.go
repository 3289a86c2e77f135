package cb

import (
	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// probing is how far a half-open period has got. It never changes: each probe's
// start and end amends the period, so the one CAS that counts the last result
// also makes the transition.
type probing struct {
	results, failures int
	issued            ticket
	leases            *leases
}

var noProbes = new(probing)

func (p *period) withProbing(next probing) *period {
	t := p.terms
	t.probing = &next
	return p.amend(&t)
}

func (p *period) admitProbe() admission {
	now := p.b.now()
	next := *p.probing
	next.leases = next.leases.unexpired(now)
	if next.leases.count()+next.results >= p.rules.Probes {
		a, _ := p.reject()
		return a
	}
	next.issued++
	next.leases = next.leases.with(next.issued, clock.After(now, p.rules.ProbeLease))
	if p = p.withProbing(next); p == nil {
		return admission{}
	}
	return admission{permit: p.permit(next.issued)}
}

// freeSlot ends a probe's lease without a result.
func (p *period) freeSlot(probe ticket) {
	for ; p != nil; p = p.inForce() {
		next := *p.probing
		next.leases = next.leases.without(probe)
		if next.leases == p.probing.leases || p.withProbing(next) != nil {
			return
		}
	}
}

// recordProbe counts a probe's success or failure, if its stay still lasts.
func (p *period) recordProbe(probe ticket, r *result) {
	for ; p != nil; p = p.inForce() {
		next := *p.probing
		next.leases = next.leases.without(probe)
		next.results++
		if r.kind != bucket.Success {
			next.failures++
		}
		var reason Reason
		switch {
		case r.retryAfter > 0 && p.rules.HonorRetryAfter > 0:
			reason = ReasonRetryAfter
		case next.failures > p.rules.ProbeFailures:
			reason = ReasonProbeFailed
		case next.results >= p.rules.Probes:
			if p.closeProbed(r) {
				return
			}
			continue
		case p.withProbing(next) != nil:
			return
		default:
			continue
		}
		p.decide(r.cause(p, reason, p.outage.window))
		if p.b.period.Load() == p {
			// The arbiter has declined.
			p.freeSlot(probe)
			return
		}
	}
}

func (p *period) closeProbed(r *result) bool {
	now := r.time(p.b)
	t := p.following(Closed)
	t.close(now)
	if p.rules.RampUp > 0 {
		t.outage = p.outage.continued(ReasonRampUp)
	}
	return p.move(&t, ReasonRecovered, p.outage.window, now)
}
