package config

import (
	"cmp"
	"math"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// The defaults are read from the packages that own them.
var (
	breakerDefaults = cb.Template{}.Config()
	setDefaults     = cb.Must(keyed.New[string]("")).Config()
	poolDefaults    = cb.Must(keyed.NewPool[string]("", nil)).Config()
	layerDefaults   = cb.Must(guard.New("", guard.Throttle(), guard.Adaptive())).Config()

	poolTemplate = cb.Must(cb.Template{}.With(
		cb.Consecutive(poolDefaults.Each.Streak), cb.OpenFor(poolDefaults.Each.OpenFirst, poolDefaults.Each.OpenMax),
		cb.Jitter(poolDefaults.Each.Jitter), cb.Probes(poolDefaults.Each.Probes),
	))
)

// The AWS SDK's costs, for retry_tokens given alone.
const retryCost, retryThrottledCost = 14, 5

// settleBreaker returns a subject's whole breaker settings, checked.
func (p *problems) settleBreaker(of subject, base cb.Template) cb.Config {
	b := of.block
	v := values{breaker: breakerDefaults}
	b.assign(&v)
	c := &v.breaker

	// The window comes first, as the defaults of other settings follow it.
	var window []cb.Option
	switch {
	case c.CountWindow != 0:
		window = append(window, cb.CountWindow(c.CountWindow))
	case v.consecutive != 0:
		window = append(window, cb.Consecutive(v.consecutive))
	case b.has("time_window", "buckets", "count_window", "consecutive"):
		window = append(window, cb.TimeWindow(c.TimeWindow, c.Buckets))
	}
	base, err := base.With(window...)
	if err != nil {
		p.blame(of, err)
		return cb.Config{}
	}
	*c = base.Config()
	b.assign(&v)

	keepOrder(&c.OpenFirst, &c.OpenMax, b.has("open_first"), b.has("open_max"))
	p.dropUnused(of, breakerKeys, &v, new(values))
	for _, s := range b {
		if !hasWindow(c) && !s.inherited && (s.name == "failure_rate" || s.name == "min_calls") {
			p.note(s.line, "%s: %s does nothing without time_window or count_window", of.label, s.name)
		}
	}
	if !hasWindow(c) {
		c.FailureRate, c.MinCalls = breakerDefaults.FailureRate, breakerDefaults.MinCalls
	}
	p.checkBreaker(of, *c)
	return *c
}

func hasWindow(c *cb.Config) bool { return c.TimeWindow != 0 || c.CountWindow != 0 }

func (p *problems) checkBreaker(of subject, c cb.Config) {
	_, err := cb.Template{}.With(cb.WithConfig(c))
	p.blame(of, err)
}

// keepOrder moves a bound that is only a default out of the way of one that is given.
func keepOrder[T cmp.Ordered](low, high *T, lowGiven, highGiven bool) {
	switch {
	case !highGiven:
		*high = max(*low, *high)
	case !lowGiven:
		*low = min(*low, *high)
	}
}

// settleStack returns a subject's whole stack settings, checked.
func (p *problems) settleStack(of subject) guard.Config {
	b := of.block
	v := values{
		stack:    layerDefaults,
		throttle: b.has("throttle_k", "throttle_window"),
		adaptive: b.has("adaptive_min", "adaptive_initial", "adaptive_max"),
	}
	b.assign(&v)
	c := &v.stack

	keepOrder(&c.BackoffBase, &c.BackoffMax, b.has("backoff_base"), b.has("backoff_max"))
	keepOrder(&c.AdaptiveMin, &c.AdaptiveMax, b.has("adaptive_min"), b.has("adaptive_max"))
	if b.has("adaptive_initial") {
		keepOrder(&c.AdaptiveMin, &c.AdaptiveInitial, b.has("adaptive_min"), true)
		keepOrder(&c.AdaptiveInitial, &c.AdaptiveMax, true, b.has("adaptive_max"))
	} else {
		c.AdaptiveInitial = min(max(c.AdaptiveInitial, c.AdaptiveMin), c.AdaptiveMax)
	}
	if !b.has("rate_burst") {
		c.RateBurst = int(min(max(math.Ceil(c.RateLimit), 1), guard.MaxLimit))
	}
	if !b.has("retry_cost") {
		c.RetryCost = min(retryCost, c.RetryTokens)
	}
	if !b.has("retry_throttled_cost") {
		c.RetryThrottledCost = min(retryThrottledCost, c.RetryTokens)
	}
	if c.RetryTokens != 0 {
		c.RetryBudget, c.RetryFloor = 0, 0
	} else if c.RetryBudget == 0 && !b.has("retry_floor") {
		c.RetryFloor = 0
	}
	if c.ThrottleK == 0 && !b.has("throttle_window") {
		c.ThrottleWindow = 0
	}
	p.dropUnused(of, stackKeys, &v, &values{stack: guard.DefaultConfig()})
	p.checkStack(of, *c)
	return *c
}

// blankStack has a pool, because only such a stack accepts any settings in Check.
var blankStack = cb.Must(guard.New("", guard.Pool(1, 0)))

func (p *problems) checkStack(of subject, c guard.Config) {
	_, err := blankStack.Check(guard.WithConfig(c))
	p.blame(of, err)
}
