package metrics

import (
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// stack is a reading of a guard stack.
type stack struct {
	guard.Stats
	config guard.Config
}

func timed(s *stack) bool      { return s.config.Timeout > 0 }
func budgeted(s *stack) bool   { return s.config.MinBudget > 0 }
func bulkheaded(s *stack) bool { return s.config.Bulkhead > 0 }
func pooled(s *stack) bool     { return s.config.Pool }
func limited(s *stack) bool    { return s.config.RateLimit > 0 }
func retried(s *stack) bool    { return s.config.Attempts > 1 }
func tokened(s *stack) bool    { return s.config.RetryTokens > 0 }
func throttled(s *stack) bool  { return s.config.ThrottleK > 0 }
func adaptive(s *stack) bool   { return s.config.AdaptiveMin > 0 }
func drilled(s *stack) bool    { return s.config.Drill > 0 }

var stackMetrics = newTable("guard", false,
	counter("attempts", "{attempt}", "outcome", "Attempts by how they ended.",
		is(cb.Failure.String(), func(s *stack) uint64 { return s.Attempts.Failures }),
		is(cb.Ignored.String(), func(s *stack) uint64 { return s.Attempts.Ignored }),
		is("refused", func(s *stack) uint64 { return s.Attempts.Refused }),
		is(cb.Success.String(), func(s *stack) uint64 { return s.Attempts.Successes })),
	counter("refusals", "{attempt}", "layer", "Attempts that a layer other than the breaker turned away.",
		is("adaptive", func(s *stack) uint64 { return s.Adaptive.Refused }).when(adaptive),
		is("bulkhead", func(s *stack) uint64 { return s.Bulkhead.Refused }).when(bulkheaded),
		is("rate-limit", func(s *stack) uint64 { return s.RateLimit.Refused }).when(limited),
		is("throttle", func(s *stack) uint64 { return s.Throttle.Refused }).when(throttled)),
	counter("waits", "{attempt}", "layer", "Attempts that a layer made wait.",
		is("bulkhead", func(s *stack) uint64 { return s.Bulkhead.Queued }).when(bulkheaded),
		is("rate-limit", func(s *stack) uint64 { return s.RateLimit.Waited }).when(limited)),
	gauge("in_flight", "{attempt}", "layer", "Attempts that hold a place under a layer's limit.",
		is("adaptive", func(s *stack) int { return s.Adaptive.InFlight }).when(adaptive),
		is("bulkhead", func(s *stack) int { return s.Bulkhead.InFlight }).when(bulkheaded)),
	gauge("limit", "{attempt}", "layer", "Attempts that a layer allows in flight.",
		is("adaptive", func(s *stack) int { return s.Adaptive.Limit }).when(adaptive),
		is("bulkhead", func(s *stack) int { return s.config.Bulkhead }).when(bulkheaded)),
	gauge("bulkhead.waiting", "{attempt}", "", "Attempts in the bulkhead's queue.",
		only(func(s *stack) int { return s.Bulkhead.Waiting }).when(bulkheaded)),
	counter("pool.abandoned", "{attempt}", "", "Attempts that a pool left running.",
		only(func(s *stack) uint64 { return s.Bulkhead.Abandoned }).when(pooled)),
	counter("pool.late_panics", "{attempt}", "", "Abandoned attempts that then panicked.",
		only(func(s *stack) uint64 { return s.Bulkhead.LatePanics }).when(pooled)),
	counter("timeouts", "{attempt}", "result", "Attempts that ran out of time: expired as failures, or excused for having had too little.",
		is("excused", func(s *stack) uint64 { return s.Timeout.Excused }).when(budgeted),
		is("expired", func(s *stack) uint64 { return s.Timeout.Expired }).when(timed)),

	counter("retries", "{attempt}", "", "Retries that were made.",
		only(func(s *stack) uint64 { return s.Retry.Retries }).when(retried)),
	counter("retry.recoveries", "{attempt}", "", "Retries that succeeded.",
		only(func(s *stack) uint64 { return s.Retry.Recovered }).when(retried)),
	counter("retry.given_up", "{call}", "reason", "Calls that were not retried, for want of attempts, of budget or tokens, or of room under the cap.",
		is("attempts", func(s *stack) uint64 { return s.Retry.Exhausted }).when(retried),
		is("budget", func(s *stack) uint64 { return s.Retry.OverBudget }).when(retried),
		is("cap", func(s *stack) uint64 { return s.Retry.OverCap }).when(retried)),
	gauge("retry.calls", "{call}", "", "Calls that are waiting to retry, or retrying.",
		only(func(s *stack) int { return s.Retry.Retrying }).when(retried)),
	gauge("retry.tokens", "{token}", "", "Retry tokens that are left.",
		only(func(s *stack) int { return s.Retry.Tokens }).when(tokened)),

	gauge("throttle.refusal", Ratio, "", "Chance that the throttle refuses the next attempt.",
		only(func(s *stack) float64 { return s.Throttle.Probability }).when(throttled)),
	gauge("adaptive.baseline", Seconds, "", "Mean latency without a queue, or 0 until that is known.",
		only(func(s *stack) float64 { return s.Adaptive.Baseline.Seconds() }).when(adaptive)),
	counter("adaptive.drops", "{attempt}", "", "Failures that the adaptive limit took for overload.",
		only(func(s *stack) uint64 { return s.Adaptive.Drops }).when(adaptive)),

	counter("fallbacks", "{call}", "call", "Runs of a fallback, for a call that was tried and failed or was never tried.",
		is("tried", func(s *stack) uint64 { return s.Fallback.Tried }),
		is("untried", func(s *stack) uint64 { return s.Fallback.Untried })),
	counter("fallback.failures", "{call}", "", "Runs of a fallback that returned an error or panicked.",
		only(func(s *stack) uint64 { return s.Fallback.Failures })),
	counter("fallback.drills", "{call}", "", "Runs of a fallback as a drill.",
		only(func(s *stack) uint64 { return s.Fallback.Drills }).when(drilled)),
	counter("fallback.drill_failures", "{call}", "", "Drills that returned an error or panicked.",
		only(func(s *stack) uint64 { return s.Fallback.DrillFailures }).when(drilled)),
)
