package guard

import (
	"fmt"
	"math"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/ring"
)

// MaxLimit is the largest number of slots, places in a queue, attempts or tokens.
const MaxLimit = 1_000_000_000

// Config is the settings in force, as plain data. Each field is an argument of
// the option that it is named after. A layer is off if the first field of its
// group is zero. Start from [DefaultConfig] to fill one in.
type Config struct {
	Timeout   time.Duration `json:"timeout"`
	MinBudget time.Duration `json:"min_budget"`

	Bulkhead  int           `json:"bulkhead"`
	Queue     int           `json:"queue"`
	QueueWait time.Duration `json:"queue_wait"`
	Pool      bool          `json:"pool"`

	RateLimit float64       `json:"rate_limit"`
	RateBurst int           `json:"rate_burst"`
	RateWait  time.Duration `json:"rate_wait"`

	Attempts      int           `json:"attempts"`
	BackoffBase   time.Duration `json:"backoff_base"`
	BackoffMax    time.Duration `json:"backoff_max"`
	MaxRetryAfter time.Duration `json:"max_retry_after"`
	MaxRetrying   int           `json:"max_retrying"`

	RetryBudget float64 `json:"retry_budget"`
	RetryFloor  int     `json:"retry_floor"`

	RetryTokens        int `json:"retry_tokens"`
	RetryCost          int `json:"retry_cost"`
	RetryThrottledCost int `json:"retry_throttled_cost"`

	ThrottleK      float64       `json:"throttle_k"`
	ThrottleWindow time.Duration `json:"throttle_window"`

	AdaptiveMin     int `json:"adaptive_min"`
	AdaptiveInitial int `json:"adaptive_initial"`
	AdaptiveMax     int `json:"adaptive_max"`

	Drill float64 `json:"drill"`
}

// DefaultConfig returns the settings of a stack made with no options: every
// layer off, and the backoff and budget that [Retry] starts with.
func DefaultConfig() Config {
	return Config{
		BackoffBase:   50 * time.Millisecond,
		BackoffMax:    5 * time.Second,
		MaxRetryAfter: 30 * time.Second,
		RetryBudget:   0.1,
		RetryFloor:    10,
	}
}

// A rule is one option's condition, and what to say if it does not hold.
type rule struct {
	holds   bool
	option  string
	problem string
	args    []any
}

func need(holds bool, option, problem string, args ...any) rule {
	return rule{holds, option, problem, args}
}

func firstBroken(rules ...rule) error {
	for _, r := range rules {
		if !r.holds {
			return &cb.SettingError{Option: r.option, Problem: fmt.Sprintf(r.problem, r.args...)}
		}
	}
	return nil
}

func notNegative(option string, d time.Duration) rule {
	return need(d >= 0, option, "is %v, want at least 0", d)
}

func count(option string, n int) rule {
	return need(within(0, n, MaxLimit), option, "is %d, want 0 to %d", n, MaxLimit)
}

func within(low, n, high int) bool { return low <= n && n <= high }

// finiteFrom is false for NaN, as is every comparison of floats in check.
func finiteFrom(low, f float64) bool { return f >= low && !math.IsInf(f, 1) }

func (c *Config) check() error {
	bulkhead, queue := "Bulkhead", "Queue"
	if c.Pool {
		bulkhead, queue = "Pool", "Pool"
	}
	tuned := c.retryTuning() != new(DefaultConfig()).retryTuning()
	return firstBroken(
		notNegative("Timeout", c.Timeout),
		notNegative("MinBudget", c.MinBudget),

		count(bulkhead, c.Bulkhead),
		need(!c.Pool || c.Bulkhead > 0, "Pool", "has 0 workers, want at least 1"),
		need(within(0, c.Queue, MaxLimit), queue, "has %d places to wait in, want 0 to %d", c.Queue, MaxLimit),
		need(c.QueueWait >= 0, "Queue", "waits for %v, want at least 0", c.QueueWait),
		need(c.Queue > 0 || c.QueueWait == 0, "Queue", "waits for %v but has 0 places, want at least 1", c.QueueWait),
		need(c.Queue == 0 || c.Bulkhead > 0, "Queue", "needs a Bulkhead or a Pool to wait for"),

		need(c.RateLimit == 0 && c.RateBurst == 0 || finiteFrom(slowestRate, c.RateLimit) && within(1, c.RateBurst, MaxLimit),
			"RateLimit", "is %v a second in bursts of %d, want a finite rate of at least %v and a burst of 1 to %d, or both 0",
			c.RateLimit, c.RateBurst, slowestRate, MaxLimit),
		notNegative("RateWait", c.RateWait),
		need(c.RateWait == 0 || c.RateLimit > 0, "RateWait", "needs a RateLimit to wait for"),

		count("Attempts", c.Attempts),
		need(c.BackoffBase >= 0 && c.BackoffMax >= c.BackoffBase,
			"Backoff", "is %v up to %v, want a base of at least 0 and a max no shorter", c.BackoffBase, c.BackoffMax),
		notNegative("MaxRetryAfter", c.MaxRetryAfter),
		count("MaxRetrying", c.MaxRetrying),
		need(c.RetryBudget >= 0 && c.RetryBudget <= 1 && within(0, c.RetryFloor, MaxLimit),
			"RetryBudget", "is %v with a floor of %d, want a fraction from 0 to 1 and a floor of 0 to %d", c.RetryBudget, c.RetryFloor, MaxLimit),
		need(c.RetryTokens == 0 && c.RetryCost == 0 && c.RetryThrottledCost == 0 ||
			c.RetryTokens <= MaxLimit && within(1, c.RetryCost, c.RetryTokens) && within(1, c.RetryThrottledCost, c.RetryTokens),
			"RetryTokens", "is %d at costs of %d and %d, want up to %d tokens and costs from 1 to that number, or all 0",
			c.RetryTokens, c.RetryCost, c.RetryThrottledCost, MaxLimit),
		need(c.RetryTokens == 0 || !c.budgeted(), "RetryTokens", "replaces RetryBudget, want only one of them"),
		need(c.Attempts > 0 || !tuned, "Attempts", "is not set, so the other retry settings would do nothing; add Retry or Attempts"),

		need(c.ThrottleK == 0 && c.ThrottleWindow == 0 || finiteFrom(1, c.ThrottleK) && ring.CheckTime(c.ThrottleWindow, throttleBuckets) == nil && c.ThrottleWindow >= time.Millisecond,
			"ThrottleAt", "is %v over %v, want a finite K of at least 1 and a window of at least 1ms, or both 0", c.ThrottleK, c.ThrottleWindow),

		need(c.AdaptiveMin == 0 && c.AdaptiveInitial == 0 && c.AdaptiveMax == 0 ||
			c.AdaptiveMin >= 1 && within(c.AdaptiveMin, c.AdaptiveInitial, c.AdaptiveMax) && c.AdaptiveMax <= MaxLimit,
			"AdaptiveRange", "is %d, %d, %d, want 1 ≤ lowest ≤ initial ≤ highest ≤ %d, or all 0", c.AdaptiveMin, c.AdaptiveInitial, c.AdaptiveMax, MaxLimit),

		need(c.Drill >= 0 && c.Drill <= 1, "Drill", "is %v, want a fraction from 0 to 1", c.Drill),
	)
}

func (c *Config) budgeted() bool { return c.RetryBudget > 0 || c.RetryFloor > 0 }

// retryTuning returns the settings that mean nothing without Attempts.
func (c *Config) retryTuning() Config {
	return Config{
		BackoffBase: c.BackoffBase, BackoffMax: c.BackoffMax, MaxRetryAfter: c.MaxRetryAfter, MaxRetrying: c.MaxRetrying,
		RetryBudget: c.RetryBudget, RetryFloor: c.RetryFloor, RetryTokens: c.RetryTokens,
	}
}
