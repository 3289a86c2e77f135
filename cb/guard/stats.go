package guard

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
)

// Stats is a reading of a stack. Its uint64 fields are counts that never fall,
// and the rest are present values. A layer that was never on has zeros. The
// breaker keeps its own.
type Stats struct {
	Attempts  AttemptStats   `json:"attempts"`
	Timeout   TimeoutStats   `json:"timeout"`
	Bulkhead  BulkheadStats  `json:"bulkhead"`
	RateLimit RateLimitStats `json:"rate_limit"`
	Retry     RetryStats     `json:"retry"`
	Throttle  ThrottleStats  `json:"throttle"`
	Adaptive  AdaptiveStats  `json:"adaptive"`
	Fallback  FallbackStats  `json:"fallback"`
}

// AttemptStats counts attempts by how they ended.
type AttemptStats struct {
	Successes uint64 `json:"successes"`
	Failures  uint64 `json:"failures"`
	Ignored   uint64 `json:"ignored"`
	// Refused counts those that a layer or the breaker turned away, and those
	// whose context ended while they waited to begin.
	Refused uint64 `json:"refused"`
}

// TimeoutStats counts attempts that ran out of time.
type TimeoutStats struct {
	// Expired counts failures by Timeout, and Excused attempts ignored by MinBudget.
	Expired uint64 `json:"expired"`
	Excused uint64 `json:"excused"`
}

// BulkheadStats is a reading of a bulkhead or a pool.
type BulkheadStats struct {
	InFlight int `json:"in_flight"`
	Waiting  int `json:"waiting"`
	// Queued counts the attempts that have had to wait.
	Queued  uint64 `json:"queued"`
	Refused uint64 `json:"refused"`
	// Abandoned counts the attempts that a pool left running, and LatePanics
	// those of them that then panicked.
	Abandoned  uint64 `json:"abandoned"`
	LatePanics uint64 `json:"late_panics"`
}

// RateLimitStats counts the attempts that a rate limit held up.
type RateLimitStats struct {
	Waited  uint64 `json:"waited"`
	Refused uint64 `json:"refused"`
}

// RetryStats is a reading of the retry layer.
type RetryStats struct {
	// Retrying is how many calls are sleeping before a retry or making one.
	Retrying int `json:"retrying"`
	// Tokens is what is left of RetryTokens.
	Tokens int `json:"tokens"`
	// Retries counts the retries made, and Recovered those that succeeded.
	Retries   uint64 `json:"retries"`
	Recovered uint64 `json:"recovered"`
	// These count the calls given up for want of attempts, of budget or tokens,
	// and of room under MaxRetrying.
	Exhausted  uint64 `json:"exhausted"`
	OverBudget uint64 `json:"over_budget"`
	OverCap    uint64 `json:"over_cap"`
}

// ThrottleStats is a reading of a throttle.
type ThrottleStats struct {
	// Probability is the chance that the next attempt is refused.
	Probability float64 `json:"probability"`
	Refused     uint64  `json:"refused"`
}

// AdaptiveStats is a reading of an adaptive limit.
type AdaptiveStats struct {
	Limit    int `json:"limit"`
	InFlight int `json:"in_flight"`
	// Baseline is the mean latency without a queue, or 0 until that is known.
	Baseline time.Duration `json:"baseline"`
	// Drops counts the failures that were timeouts or reports of overload.
	Drops   uint64 `json:"drops"`
	Refused uint64 `json:"refused"`
}

// FallbackStats counts the runs of fallbacks.
type FallbackStats struct {
	// Untried counts runs for a call that was never made, and Tried for one that failed.
	Untried uint64 `json:"untried"`
	Tried   uint64 `json:"tried"`
	// Failures is how many of those returned an error or panicked.
	Failures      uint64 `json:"failures"`
	Drills        uint64 `json:"drills"`
	DrillFailures uint64 `json:"drill_failures"`
}

// refusals is a striped count, since under overload every call adds to it.
type refusals struct{ counter bucket.Counter }

func (r *refusals) count()        { r.counter.Add(bucket.Rejected) }
func (r *refusals) total() uint64 { return r.counter.Totals().Rejected }

// Stats returns a reading. It never blocks or allocates.
func (s *Stack) Stats() Stats {
	c := s.core
	p, attempts, f := c.plan.Load(), c.attempts.Totals(), &c.fallbacks
	stats := Stats{
		Attempts: AttemptStats{attempts.Successes, attempts.Failures, attempts.Ignored, attempts.Rejected},
		Timeout:  TimeoutStats{c.timeouts.expired.Load(), c.timeouts.excused.Load()},
		Fallback: FallbackStats{f.untried.Load(), f.tried.Load(), f.failures.Load(), f.drills.Load(), f.drillFailures.Load()},
	}
	if b := p.bulkhead; b != nil {
		now := b.load()
		stats.Bulkhead = BulkheadStats{now.inFlight(), now.waiting(), b.queued.Load(), b.refused.total(), b.abandoned.Load(), b.latePanics.Load()}
	}
	if r := p.rate; r != nil {
		stats.RateLimit = RateLimitStats{r.waited.Load(), r.refused.total()}
	}
	if r := p.retry; r != nil {
		stats.Retry = RetryStats{
			Retrying: r.retrying.load().inFlight(), Tokens: r.tokens.left(),
			Retries: r.retries.Load(), Recovered: r.recovered.Load(),
			Exhausted: r.exhausted.Load(), OverBudget: r.overBudget.Load(), OverCap: r.overCap.Load(),
		}
	}
	if t := p.throttle; t != nil {
		stats.Throttle.Refused = t.refused.total()
		if p.ThrottleK > 0 {
			stats.Throttle.Probability = refusalChance(t.window.Load().CountsAt(c.clock.Now()), p.ThrottleK)
		}
	}
	if l := p.adaptive; l != nil {
		stats.Adaptive = AdaptiveStats{0, l.load().inFlight(), time.Duration(l.baseline.Load()), l.drops.Load(), l.refused.total()}
		if p.AdaptiveMin > 0 {
			stats.Adaptive.Limit = int(l.limit.Load())
		}
	}
	return stats
}
