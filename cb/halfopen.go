package cb

import (
	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// probing is what is particular to a half-open period.
type probing struct {
	alarm clock.Alarm
	progress
}

// progress is how far probing has got. It never changes: each probe's start and
// end amends the period, so the one CAS that counts the last result also makes
// the transition.
type progress struct {
	results, failures int
	issued            ticket
	leases            *leases
}

func (p *period) withProgress(next progress) *period {
	t := p.terms
	t.probing = &probing{progress: next}
	return p.amend(&t)
}

func (p *period) admitProbe() (Permit, error) {
	if p.probing.alarm.Armed() {
		return p.reject(0)
	}
	now := p.b.now()
	next := p.probing.progress
	next.leases = next.leases.unexpired(now)
	if next.leases.count()+next.results >= p.rules.Probes {
		return p.reject(next.leases.firstExpiry() - now)
	}
	next.issued++
	next.leases = next.leases.with(next.issued, clock.After(now, p.rules.ProbeLease))
	if p = p.withProgress(next); p == nil {
		return Permit{}, nil
	}
	return p.permit(next.issued), nil
}

func (p *period) dropExpiredLeases() {
	next := p.probing.progress
	if next.leases = next.leases.unexpired(p.b.now()); next.leases != p.probing.leases {
		// Win or lose, p and its alarm are replaced.
		p.withProgress(next)
	}
}

// freeSlot ends a probe's lease without a result.
func (p *period) freeSlot(probe ticket) {
	for ; p != nil; p = p.inForce() {
		next := p.probing.progress
		next.leases = next.leases.without(probe)
		if next.leases == p.probing.leases || p.withProgress(next) != nil {
			return
		}
	}
}

// recordProbe counts a probe's success or failure, if its stay still lasts.
func (p *period) recordProbe(probe ticket, r *result) {
	for ; p != nil; p = p.inForce() {
		next := p.probing.progress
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
		case p.withProgress(next) != nil:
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
	if p.rules.RampUp > 0 {
		t.outage = p.outage.continued(ReasonRampUp)
	}
	return p.move(t.closed(now), ReasonRecovered, p.outage.window, now)
}
