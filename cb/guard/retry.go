package guard

import (
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

type retrier struct {
	// retrying holds a slot for each call from Retry to the end of that attempt.
	retrying gate
	budget   budget
	tokens   tokens

	retries, recovered, exhausted, overBudget, overCap atom.Word
}

func (r *retrier) tune(p *plan) {
	limit := p.MaxRetrying
	if limit == 0 {
		limit = MaxLimit
	}
	r.retrying.limit.Store(uint64(limit))
	r.budget.start(p.core.now)
	r.tokens.resize(p.RetryTokens)
}

// Retry says whether a finished attempt is to be followed by another, and after
// what wait. If so it has charged the budget, and the caller must call
// [Attempt.Again], even if it no longer wants the call. It is for callers of
// [Stack.Acquire] that do their own waiting.
func (a *Attempt) Retry() (wait time.Duration, ok bool) {
	p, err := a.plan, a.failure
	a.failure = nil
	if err == nil || a.once || p.Attempts < 2 || Refused(err) || a.caller.Err() != nil {
		return 0, false
	}
	r := p.retry
	if a.tried >= p.Attempts {
		r.exhausted.Add(1)
		return 0, false
	}
	if b := a.breaker; b != nil && b.State() == cb.Open && b.Mode() != cb.MetricsOnly {
		return 0, false
	}
	asked := cb.RetryAfter(err)
	wait = max(asked, p.backoff(a.tried))
	if asked > p.MaxRetryAfter || wait >= timeLeft(a.caller) {
		return 0, false
	}
	if !r.retrying.enter() {
		r.overCap.Add(1)
		return 0, false
	}
	a.retrying = true
	if !a.pay(err) {
		a.stopRetrying()
		r.overBudget.Add(1)
		return 0, false
	}
	return wait, true
}

// Again begins the attempt that Retry granted. It returns what Acquire would.
func (a *Attempt) Again() error {
	if !a.retrying || a.state == running {
		return errNoRetry
	}
	a.endTimeout()
	if err := a.begin(); err != nil {
		return err
	}
	a.plan.retry.retries.Add(1)
	return nil
}

// backoff is full jitter.
func (p *plan) backoff(attempts int) time.Duration {
	ceiling := min(math.Ldexp(float64(p.BackoffBase), attempts), float64(min(p.BackoffMax, clock.Forever)))
	return time.Duration(p.core.random() * ceiling)
}

func (a *Attempt) pay(err error) bool {
	p := a.plan
	switch {
	case p.RetryTokens > 0:
		a.cost = p.RetryCost
		if overloaded(err) {
			a.cost = p.RetryThrottledCost
		}
		return p.retry.tokens.take(a.cost)
	case p.budgeted():
		return p.retry.budget.spend(p.RetryBudget, p.RetryFloor)
	}
	return true
}

// reward tells the retrier of a success.
func (a *Attempt) reward() {
	p := a.plan
	if a.retrying {
		p.retry.recovered.Add(1)
	}
	if p.RetryTokens > 0 {
		p.retry.tokens.give(max(a.cost, 1))
	}
}

// cancelRetry undoes a Retry whose attempt was never made. Tokens come back only
// through successes, so an outage's refusals must not use them up.
func (a *Attempt) cancelRetry() {
	if a.retrying && a.plan.RetryTokens > 0 {
		a.plan.retry.tokens.give(a.cost)
	}
	a.stopRetrying()
}

func (a *Attempt) stopRetrying() {
	if a.retrying {
		a.retrying = false
		a.plan.retry.retrying.remove(oneInFlight)
	}
}
