package guard

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Option is one setting. Options apply in order, and what was set stays set.
// Their order has no bearing on the order of the layers.
type Option func(*draft)

// settings are all that Reconfigure can change.
type settings struct {
	Config
	breaker  *cb.Breaker
	classify func(error) cb.Outcome
}

type draft struct {
	settings
	now    func() time.Time
	random func() float64
	// fixed names an option that only New accepts, and missing one given nil.
	fixed, missing string
}

// Breaker puts b in the stack. For a keyed set see [ByKey].
func Breaker(b *cb.Breaker) Option {
	return func(d *draft) {
		d.breaker = b
		if b == nil {
			d.missing = "Breaker"
		}
	}
}

// Classify judges errors for every layer, as [cb.Classify] does for a breaker.
// Without it the breaker's judgement is used, and with no breaker every error
// that [cb.OutcomeOf] leaves open is a failure.
func Classify(judge func(error) cb.Outcome) Option { return func(d *draft) { d.classify = judge } }

// Timeout ends each attempt's context after limit. An error that comes once it
// has expired is a failure. 0 turns it off.
func Timeout(limit time.Duration) Option { return func(d *draft) { d.Timeout = limit } }

// MinBudget ignores an attempt that ran into its caller's deadline, if that was
// less than least away when it began. It is off by default and with 0.
func MinBudget(least time.Duration) Option { return func(d *draft) { d.MinBudget = least } }

// Bulkhead caps the attempts in flight. Without a [Queue] it refuses the rest at
// once. A refusal is a failure to the breaker. 0 turns it off, with its queue.
func Bulkhead(slots int) Option {
	return func(d *draft) {
		d.Bulkhead = slots
		if slots == 0 {
			d.Queue, d.QueueWait, d.Pool = 0, 0, false
		}
	}
}

// Queue lets up to places calls wait, in order, for a bulkhead's slot. Each
// waits for at most wait, or if that is 0 until its timeout or its context ends.
func Queue(places int, wait time.Duration) Option {
	return func(d *draft) { d.Queue, d.QueueWait = places, wait }
}

// Pool is a [Bulkhead] of workers with a [Queue], whose calls run on goroutines
// of their own, so that the caller is free at the deadline even if the function
// ignores its context. Make its calls with [Submit]. Reconfigure can resize or
// remove a pool, but not add one.
func Pool(workers, queue int) Option {
	return func(d *draft) { d.Bulkhead, d.Queue, d.Pool = workers, queue, true }
}

// RateLimit admits perSecond attempts a second, and up to burst at once. Zeros
// turn it off.
func RateLimit(perSecond float64, burst int) Option {
	return func(d *draft) {
		d.RateLimit, d.RateBurst = perSecond, burst
		if perSecond == 0 {
			d.RateWait = 0
		}
	}
}

// RateWait lets a call wait up to longest for its turn under [RateLimit]. One
// whose turn would come after that, or after its deadline, is refused at once.
func RateWait(longest time.Duration) Option { return func(d *draft) { d.RateWait = longest } }

// Retry is Attempts(3).
func Retry() Option { return Attempts(3) }

// Attempts tries a call that fails up to n times in all. 1 turns retries off.
func Attempts(n int) Option { return func(d *draft) { d.Attempts = n } }

// Backoff sets the sleep after the nth attempt: uniform between 0 and the lesser
// of base × 2ⁿ and longest. The default is 50 ms up to 5 s.
func Backoff(base, longest time.Duration) Option {
	return func(d *draft) { d.BackoffBase, d.BackoffMax = base, longest }
}

// MaxRetryAfter gives up on a call whose error asks, through [cb.RetryAfter],
// for a wait above longest. The default is 30 s.
func MaxRetryAfter(longest time.Duration) Option {
	return func(d *draft) { d.MaxRetryAfter = longest }
}

// MaxRetrying caps the calls that are sleeping before a retry or making one. It
// is off by default and with 0.
func MaxRetrying(n int) Option { return func(d *draft) { d.MaxRetrying = n } }

// RetryBudget holds the retries of the last 10 seconds to share of the calls, or
// to floor if that is more. The default is 0.1 and 10. It replaces
// [RetryTokens], and zeros leave retries with no budget at all.
func RetryBudget(share float64, floor int) Option {
	return func(d *draft) {
		d.RetryBudget, d.RetryFloor = share, floor
		d.RetryTokens, d.RetryCost, d.RetryThrottledCost = 0, 0, 0
	}
}

// RetryTokens replaces [RetryBudget] with a bucket of tokens. A retry takes
// cost, or throttledCost after an error that reports overload, and gets it back
// if it succeeds. A first attempt that succeeds adds one. The AWS SDK's values
// are 500, 14 and 5. Zeros turn the bucket off, and bring back the default budget.
func RetryTokens(tokens, cost, throttledCost int) Option {
	return func(d *draft) {
		if tokens != 0 {
			d.RetryBudget, d.RetryFloor = 0, 0
		} else if d.RetryTokens != 0 {
			d.RetryBudget, d.RetryFloor = DefaultConfig().RetryBudget, DefaultConfig().RetryFloor
		}
		d.RetryTokens, d.RetryCost, d.RetryThrottledCost = tokens, cost, throttledCost
	}
}

// Throttle is ThrottleAt(2, 2*time.Minute).
func Throttle() Option { return ThrottleAt(2, 2*time.Minute) }

// ThrottleAt refuses attempts with probability (requests − k × accepts) ÷
// (requests + 1) over the last window, once that holds 20 requests. Accepts are
// successes; requests are those, failures and its own refusals. It forgets the
// window once calls have been succeeding for a twelfth of it. Zeros turn it off.
func ThrottleAt(k float64, window time.Duration) Option {
	return func(d *draft) { d.ThrottleK, d.ThrottleWindow = k, window }
}

// Adaptive is AdaptiveRange(2, 20, 1000).
func Adaptive() Option { return AdaptiveRange(2, 20, 1000) }

// AdaptiveRange caps the attempts in flight at a limit that starts at initial
// and follows latency and drops. Zeros turn it off.
func AdaptiveRange(lowest, initial, highest int) Option {
	return func(d *draft) { d.AdaptiveMin, d.AdaptiveInitial, d.AdaptiveMax = lowest, initial, highest }
}

// Drill also runs the fallback after this share of the calls that succeed, and
// throws its result away, so that a broken fallback shows in [FallbackStats]
// before it is needed. It is off by default and with 0.
func Drill(share float64) Option { return func(d *draft) { d.Drill = share } }

// WithConfig sets everything that a Config holds.
func WithConfig(c Config) Option { return func(d *draft) { d.Config = c } }

// Defaults is WithConfig(DefaultConfig()). It lets Reconfigure replace the
// settings and not only add to them. The breaker and Classify stay.
func Defaults() Option { return WithConfig(DefaultConfig()) }

// Clock replaces the clock of the throttle, the retry budget, the rate limit and
// the adaptive limit. Timeouts and waits keep the runtime's. Reconfigure refuses
// this option.
func Clock(now func() time.Time) Option {
	return func(d *draft) { d.now, d.fixed = now, "Clock" }
}

// Random replaces the source of numbers in [0, 1) behind backoff, the throttle
// and drills. Reconfigure refuses this option.
func Random(next func() float64) Option {
	return func(d *draft) { d.random, d.fixed = next, "Random" }
}

func (d *draft) apply(opts []Option) error {
	for _, opt := range opts {
		if opt == nil {
			return firstBroken(need(false, "Option", "is nil"))
		}
		opt(d)
	}
	if err := firstBroken(need(d.missing == "", d.missing, "is nil")); err != nil {
		return err
	}
	return d.check()
}
