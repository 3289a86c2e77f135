package config

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// values has a place for every key.
type values struct {
	mode               cb.Mode
	breaker            cb.Config
	consecutive        int
	set                keyed.Config
	stack              guard.Config
	throttle, adaptive bool
}

// A scope is the kinds of key that a block may hold.
type scope uint8

const (
	modeKeys scope = 1 << iota
	breakerKeys
	setKeys
	poolKeys
	stackKeys
)

// A key is one setting of the file's own format.
type key struct {
	name string
	// option is the Option of a cb.SettingError about this key.
	option string
	scope  scope
	// needs names the key that must be on for this one to mean anything.
	needs string
	// rivals cannot be in a block with this key. They are not inherited by a block
	// that has it, and nor is resets.
	rivals []string
	resets string

	want   string
	parse  func(string) (assign func(*values), ok bool)
	format func(*values) string
	isOff  func(*values) bool
	copy   func(to, from *values)
}

func define[T comparable](name, option string, n notation[T], at func(*values) *T) *key {
	var off T
	return &key{
		name: name, option: option, want: n.want,
		parse: func(text string) (func(*values), bool) {
			value, ok := n.parse(text)
			return func(v *values) { *at(v) = value }, ok
		},
		format: func(v *values) string { return n.format(*at(v)) },
		isOff:  func(v *values) bool { return *at(v) == off },
		copy:   func(to, from *values) { *at(to) = *at(from) },
	}
}

func (k *key) needing(name string) *key     { k.needs = name; return k }
func (k *key) against(names ...string) *key { k.rivals = names; return k }
func (k *key) resetting(name string) *key   { k.resets = name; return k }

// keys is in the order in which they are printed. A key comes after one that it needs.
var keys, keysByName = index(map[scope][]*key{
	modeKeys: {
		define("mode", "", aMode, func(v *values) *cb.Mode { return &v.mode }),
	},
	breakerKeys: {
		define("failure_rate", "FailureRate", aFraction, func(v *values) *float64 { return &v.breaker.FailureRate }),
		define("min_calls", "MinCalls", aCount, func(v *values) *int { return &v.breaker.MinCalls }),
		define("time_window", "TimeWindow", aDuration, func(v *values) *time.Duration { return &v.breaker.TimeWindow }).
			against("count_window", "consecutive"),
		define("buckets", "TimeWindow", aCount, func(v *values) *int { return &v.breaker.Buckets }).
			against("count_window", "consecutive"),
		define("count_window", "CountWindow", aCount, func(v *values) *int { return &v.breaker.CountWindow }).
			against("time_window", "buckets", "consecutive"),
		define("consecutive", "Consecutive", aCount, func(v *values) *int { return &v.consecutive }).
			against("time_window", "buckets", "count_window", "streak", "slow_over", "slow_rate").resetting("streak_over"),
		define("streak", "Streak", aCount, func(v *values) *int { return &v.breaker.Streak }),
		define("streak_over", "Streak", aDuration, func(v *values) *time.Duration { return &v.breaker.StreakOver }).needing("streak"),
		define("slow_over", "SlowCalls", aDuration, func(v *values) *time.Duration { return &v.breaker.SlowOver }),
		define("slow_rate", "SlowCalls", aFraction, func(v *values) *float64 { return &v.breaker.SlowRate }).needing("slow_over"),
		define("stall", "Stall", aDuration, func(v *values) *time.Duration { return &v.breaker.Stall }),
		define("open_first", "OpenFor", aDuration, func(v *values) *time.Duration { return &v.breaker.OpenFirst }),
		define("open_max", "OpenFor", aDuration, func(v *values) *time.Duration { return &v.breaker.OpenMax }),
		define("growth", "Growth", aNumber, func(v *values) *float64 { return &v.breaker.Growth }),
		define("jitter", "Jitter", aFraction, func(v *values) *float64 { return &v.breaker.Jitter }),
		define("honor_retry_after", "HonorRetryAfter", aDuration, func(v *values) *time.Duration { return &v.breaker.HonorRetryAfter }),
		define("probes", "Probes", aCount, func(v *values) *int { return &v.breaker.Probes }),
		define("probe_failures", "ProbeFailures", aCount, func(v *values) *int { return &v.breaker.ProbeFailures }),
		define("probe_lease", "ProbeLease", aDuration, func(v *values) *time.Duration { return &v.breaker.ProbeLease }),
		define("ramp_up", "RampUp", aDuration, func(v *values) *time.Duration { return &v.breaker.RampUp }),
	},
	setKeys: {
		define("limit", "Limit", aCount, func(v *values) *int { return &v.set.Limit }),
		define("idle_after", "IdleAfter", aDuration, func(v *values) *time.Duration { return &v.set.IdleAfter }),
	},
	poolKeys: {
		define("max_ejected", "MaxEjected", aFraction, func(v *values) *float64 { return &v.set.MaxEjected }),
		define("interval", "Interval", aDuration, func(v *values) *time.Duration { return &v.set.Interval }),
		define("deviations", "SuccessRate", aNumber, func(v *values) *float64 { return &v.set.Deviations }),
		define("margin", "SuccessRate", aFraction, func(v *values) *float64 { return &v.set.Margin }),
		define("quorum_hosts", "Quorum", aCount, func(v *values) *int { return &v.set.QuorumHosts }),
		define("quorum_calls", "Quorum", aCount, func(v *values) *int { return &v.set.QuorumCalls }),
	},
	stackKeys: {
		define("timeout", "Timeout", aDuration, func(v *values) *time.Duration { return &v.stack.Timeout }),
		define("min_budget", "MinBudget", aDuration, func(v *values) *time.Duration { return &v.stack.MinBudget }),
		define("bulkhead", "Bulkhead", aCount, func(v *values) *int { return &v.stack.Bulkhead }),
		define("queue", "Queue", aCount, func(v *values) *int { return &v.stack.Queue }).needing("bulkhead"),
		define("queue_wait", "Queue", aDuration, func(v *values) *time.Duration { return &v.stack.QueueWait }).needing("queue"),
		define("pool", "Pool", aSwitch, func(v *values) *bool { return &v.stack.Pool }).needing("bulkhead"),
		define("rate_limit", "RateLimit", aNumber, func(v *values) *float64 { return &v.stack.RateLimit }),
		define("rate_burst", "RateLimit", aCount, func(v *values) *int { return &v.stack.RateBurst }).needing("rate_limit"),
		define("rate_wait", "RateWait", aDuration, func(v *values) *time.Duration { return &v.stack.RateWait }).needing("rate_limit"),
		define("attempts", "Attempts", aCount, func(v *values) *int { return &v.stack.Attempts }),
		define("backoff_base", "Backoff", aDuration, func(v *values) *time.Duration { return &v.stack.BackoffBase }).needing("attempts"),
		define("backoff_max", "Backoff", aDuration, func(v *values) *time.Duration { return &v.stack.BackoffMax }).needing("attempts"),
		define("max_retry_after", "MaxRetryAfter", aDuration, func(v *values) *time.Duration { return &v.stack.MaxRetryAfter }).needing("attempts"),
		define("max_retrying", "MaxRetrying", aCount, func(v *values) *int { return &v.stack.MaxRetrying }).needing("attempts"),
		define("retry_budget", "RetryBudget", aFraction, func(v *values) *float64 { return &v.stack.RetryBudget }).
			needing("attempts").against("retry_tokens"),
		define("retry_floor", "RetryBudget", aCount, func(v *values) *int { return &v.stack.RetryFloor }).
			needing("attempts").against("retry_tokens"),
		define("retry_tokens", "RetryTokens", aCount, func(v *values) *int { return &v.stack.RetryTokens }).
			needing("attempts").against("retry_budget", "retry_floor"),
		define("retry_cost", "RetryTokens", aCount, func(v *values) *int { return &v.stack.RetryCost }).needing("retry_tokens"),
		define("retry_throttled_cost", "RetryTokens", aCount, func(v *values) *int { return &v.stack.RetryThrottledCost }).needing("retry_tokens"),
		define("throttle", "", aSwitch, func(v *values) *bool { return &v.throttle }),
		define("throttle_k", "ThrottleAt", aNumber, func(v *values) *float64 { return &v.stack.ThrottleK }).needing("throttle"),
		define("throttle_window", "ThrottleAt", aDuration, func(v *values) *time.Duration { return &v.stack.ThrottleWindow }).needing("throttle"),
		define("adaptive", "", aSwitch, func(v *values) *bool { return &v.adaptive }),
		define("adaptive_min", "AdaptiveRange", aCount, func(v *values) *int { return &v.stack.AdaptiveMin }).needing("adaptive"),
		define("adaptive_initial", "AdaptiveRange", aCount, func(v *values) *int { return &v.stack.AdaptiveInitial }).needing("adaptive"),
		define("adaptive_max", "AdaptiveRange", aCount, func(v *values) *int { return &v.stack.AdaptiveMax }).needing("adaptive"),
		define("drill", "Drill", aFraction, func(v *values) *float64 { return &v.stack.Drill }),
	},
})

// index lists the keys, and files each under its name and its relaxed name.
func index(byScope map[scope][]*key) (all []*key, byName map[string]*key) {
	byName = map[string]*key{}
	for s := modeKeys; s <= stackKeys; s <<= 1 {
		for _, k := range byScope[s] {
			k.scope, byName[k.name], byName[relax(k.name)] = s, k, k
			all = append(all, k)
		}
	}
	return all, byName
}

func (s scope) names() (names []string) {
	for _, k := range keys {
		if k.scope&s != 0 {
			names = append(names, k.name)
		}
	}
	return names
}

// owner says whose settings the keys of one scope are.
func (s scope) owner() string {
	return map[scope]string{
		modeKeys: "a breaker, a set or a pool", breakerKeys: "a breaker, a set or a pool",
		setKeys: "a set", poolKeys: "a pool", stackKeys: "a stack",
	}[s]
}
