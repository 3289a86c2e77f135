package config

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/ring"
)

const useClassify = "names Java classes and has no effect; judge errors with Classify"

// The bulkhead comes before the thread pool, which gives way to it.
var modules = []module{
	{
		name: "circuitbreaker", byName: true, prepare: prepareOpenWait, translate: translateBreaker,
		keys: springKeys(
			[]springKey{
				numberKey("failureRateThreshold", 1, 100), numberKey("slowCallRateThreshold", 1, 100),
				timeKey("slowCallDurationThreshold", time.Nanosecond),
				choiceKey("slidingWindowType", "COUNT_BASED", "TIME_BASED"),
				countKey("slidingWindowSize", 1, ring.MaxCount), countKey("minimumNumberOfCalls", 1, math.MaxInt32),
				countKey("permittedNumberOfCallsInHalfOpenState", 1, cb.MaxProbes),
				timeKey("waitDurationInOpenState", time.Millisecond), timeKey("maxWaitDurationInHalfOpenState", 0),
				timeKey("exponentialMaxWaitDurationInOpenState", time.Millisecond),
				choiceKey("initialState", "CLOSED", "OPEN", "HALF_OPEN", "DISABLED", "FORCED_OPEN", "METRICS_ONLY"),
			},
			backoffKeys,
			ignoredKeys("has no effect; a breaker is half-open as soon as its wait is over", "automaticTransitionFromOpenToHalfOpenEnabled"),
			ignoredKeys("has no effect; a breaker is half-open until its probes decide", "transitionToStateAfterWaitDuration"),
			ignoredKeys(useClassify, "recordExceptions", "ignoreExceptions", "recordFailurePredicate", "recordResultPredicate", "ignoreExceptionPredicate"),
			ignoredKeys(javaOnly, "ignoreClassBindingExceptions", "slidingWindowSynchronizationStrategy"),
		),
	},
	{
		name: "retry", translate: translateRetry,
		keys: springKeys(
			[]springKey{countKey("maxAttempts", 1, guard.MaxLimit), timeKey("waitDuration", 0), timeKey("exponentialMaxWaitDuration", 0)},
			backoffKeys,
			ignoredKeys(useClassify, "retryExceptions", "ignoreExceptions", "retryExceptionPredicate", "resultPredicate"),
			ignoredKeys(javaOnly, "intervalBiFunction", "consumeResultBeforeRetryAttempt", "failAfterMaxAttempts"),
		),
	},
	{
		name: "bulkhead", translate: translateBulkhead,
		keys: springKeys(
			[]springKey{countKey("maxConcurrentCalls", 1, guard.MaxLimit), timeKey("maxWaitDuration", 0)},
			ignoredKeys(javaOnly, "fairCallHandlingEnabled"),
		),
	},
	{
		name: "thread-pool-bulkhead", translate: translateThreadPool,
		keys: springKeys(
			[]springKey{countKey("maxThreadPoolSize", 1, guard.MaxLimit), countKey("queueCapacity", 0, guard.MaxLimit)},
			ignoredKeys(javaOnly, "coreThreadPoolSize", "keepAliveDuration", "contextPropagators"),
		),
	},
	{
		name: "ratelimiter", translate: translateRateLimiter,
		keys: springKeys(
			[]springKey{countKey("limitForPeriod", 1, guard.MaxLimit), timeKey("limitRefreshPeriod", time.Nanosecond), timeKey("timeoutDuration", 0)},
			ignoredKeys(javaOnly, "subscribeForEvents"),
		),
	},
	{
		name: "timelimiter", translate: translateTimeLimiter,
		keys: springKeys(
			[]springKey{timeKey("timeoutDuration", time.Nanosecond)},
			ignoredKeys("has no effect; a timeout always ends the call's context", "cancelRunningFuture"),
		),
	},
}

var backoffKeys = []springKey{
	switchKey("enableExponentialBackoff"), numberKey("exponentialBackoffMultiplier", 1, 1000),
	switchKey("enableRandomizedWait"), numberKey("randomizedWaitFactor", 0, 1),
}

// springKeys adds the keys that the modules share.
func springKeys(groups ...[]springKey) []springKey {
	base := springKey{name: "baseConfig", want: "a config's name", parse: func(text string) (springValue, bool) { return springValue{word: text}, true }}
	shared := ignoredKeys(javaOnly, "eventConsumerBufferSize", "writableStackTraceEnabled", "registerHealthIndicator", "allowHealthIndicatorToFail")
	return slices.Concat(slices.Concat(groups...), []springKey{base}, shared)
}

// prepareOpenWait makes a block's backoff stand or fall with its own wait.
func prepareOpenWait(s *spring, own, inherited springBlock) {
	const wait = "waitDurationInOpenState"
	if own.on("enableExponentialBackoff") && own.on("enableRandomizedWait") {
		s.fail(own["enableRandomizedWait"].line, "enableRandomizedWait cannot go with the enableExponentialBackoff on line %d; keep one", own["enableExponentialBackoff"].line)
	}
	for _, key := range []string{"enableExponentialBackoff", "exponentialBackoffMultiplier", "exponentialMaxWaitDurationInOpenState", "enableRandomizedWait", "randomizedWaitFactor"} {
		if own.has(wait) {
			delete(inherited, key)
		} else if own.has(key) {
			s.note(own[key].line, "%s has no effect, as in Resilience4j, unless the same block sets %s", key, wait)
			delete(own, key)
		}
	}
}

func translateBreaker(s *spring, e *Entry, line int, b springBlock) {
	percent := b.number("failureRateThreshold", 50)
	size, minimum := b.count("slidingWindowSize", 100), b.count("minimumNumberOfCalls", 100)
	c := cb.Config{
		FailureRate: fromPercent(percent),
		SlowOver:    b.time("slowCallDurationThreshold", time.Minute),
		SlowRate:    fromPercent(b.number("slowCallRateThreshold", 100)),
		Probes:      min(minimum, b.count("permittedNumberOfCallsInHalfOpenState", 10)),
	}
	if b["slidingWindowType"].word == "TIME_BASED" {
		c.TimeWindow, c.Buckets, c.MinCalls = time.Duration(size)*time.Second, min(size, ring.MaxBuckets), minimum
	} else {
		c.CountWindow, c.MinCalls = size, min(minimum, size)
	}
	// The probes are judged by the same rate: this many failures stay below it.
	c.ProbeFailures = int(math.Ceil(percent*float64(c.Probes)/100)) - 1
	c.ProbeLease = max(breakerDefaults.ProbeLease, c.SlowOver)
	if limit := b["maxWaitDurationInHalfOpenState"]; limit.time > 0 {
		c.ProbeLease = limit.time
		s.note(limit.line, "maxWaitDurationInHalfOpenState becomes probe_lease: a late probe gives up its slot, and the breaker stays half-open")
	}
	translateOpenWait(s, &c, b)

	state := b["initialState"]
	e.initial = map[string]cb.State{"OPEN": cb.Open, "HALF_OPEN": cb.HalfOpen}[state.word]
	if e.initial != cb.Closed {
		s.note(state.line, "initialState %s counts as a trip when the breaker is first loaded; printed settings and simulations leave it out", state.word)
	}
	e.Mode, _ = parseMode(state.word)
	e.Kind, e.line, e.Breaker = Breaker, line, c
	s.checkBreaker(subject{label: e.label(), line: line}, c)
}

// Resilience4j's default for exponentialBackoffMultiplier.
const multiplier = 1.5

func translateOpenWait(s *spring, c *cb.Config, b springBlock) {
	wait := b.time("waitDurationInOpenState", time.Minute)
	c.OpenFirst, c.OpenMax, c.Growth = wait, wait, 1
	switch longest := b["exponentialMaxWaitDurationInOpenState"]; {
	case b.on("enableRandomizedWait"):
		c.Jitter = b.number("randomizedWaitFactor", 0.5)
	case !b.on("enableExponentialBackoff"):
	case longest.line != 0 && b.has("exponentialBackoffMultiplier"):
		c.OpenFirst, c.OpenMax, c.Growth = min(wait, longest.time), longest.time, b.number("exponentialBackoffMultiplier", multiplier)
	default:
		c.OpenMax, c.Growth = max(wait, 10*time.Minute), b.number("exponentialBackoffMultiplier", multiplier)
		s.note(b["enableExponentialBackoff"].line,
			"the wait stops growing at %v; for another limit set both exponentialMaxWaitDurationInOpenState and exponentialBackoffMultiplier", c.OpenMax)
	}
}

// addLayer changes an entry's stack, which it makes if need be.
func (s *spring) addLayer(e *Entry, line int, change func(*guard.Config)) {
	if e.Stack == nil {
		e.Stack, e.stackLine = new(guard.DefaultConfig()), line
	}
	change(e.Stack)
	s.checkStack(subject{label: label("stack", e.Name), line: line}, *e.Stack)
}

// A stack sleeps for a random time of up to twice the base at first, so the base
// is the mean of that sleep, as waitDuration is.
func translateRetry(s *spring, e *Entry, line int, b springBlock) {
	s.addLayer(e, line, func(c *guard.Config) {
		c.Attempts = b.count("maxAttempts", 3)
		c.BackoffBase = b.time("waitDuration", 500*time.Millisecond)
		longest := 2 * float64(c.BackoffBase)
		if b.has("waitDuration") && b.on("enableExponentialBackoff") {
			growth := math.Pow(b.number("exponentialBackoffMultiplier", multiplier), float64(max(c.Attempts-2, 0)))
			longest *= min(growth, math.MaxInt64)
			if b.has("exponentialBackoffMultiplier") && b.has("exponentialMaxWaitDuration") {
				longest = min(longest, float64(b["exponentialMaxWaitDuration"].time))
			}
		}
		c.BackoffMax = time.Duration(min(longest, math.MaxInt64/2))
		c.BackoffBase = min(c.BackoffBase, c.BackoffMax)
		if c.Attempts > 1 {
			s.note(line, "retry %s sleeps for a random time of up to %v, and its retries are held to a budget of %v of the calls", quote(e.Name), c.BackoffMax, c.RetryBudget)
		}
	})
}

func translateBulkhead(s *spring, e *Entry, line int, b springBlock) {
	s.addLayer(e, line, func(c *guard.Config) {
		c.Bulkhead = b.count("maxConcurrentCalls", 25)
		if c.QueueWait = b.time("maxWaitDuration", 0); c.QueueWait > 0 {
			c.Queue = guard.MaxLimit
		}
	})
}

// Java's count of processors follows a container's limit, as GOMAXPROCS does.
func translateThreadPool(s *spring, e *Entry, line int, b springBlock) {
	s.addLayer(e, line, func(c *guard.Config) {
		if c.Bulkhead > 0 {
			s.note(line, "%s also has a bulkhead, and a stack has one of the two; the thread pool is left out", quote(e.Name))
			return
		}
		c.Pool, c.Bulkhead, c.Queue = true, b.count("maxThreadPoolSize", runtime.GOMAXPROCS(0)), b.count("queueCapacity", 100)
		s.note(line, "%s has a pool of %d workers; make its calls with guard.Submit", quote(e.Name), c.Bulkhead)
	})
}

func translateRateLimiter(s *spring, e *Entry, line int, b springBlock) {
	s.addLayer(e, line, func(c *guard.Config) {
		c.RateBurst = b.count("limitForPeriod", 50)
		c.RateLimit = float64(c.RateBurst) * float64(time.Second) / float64(b.time("limitRefreshPeriod", 500*time.Nanosecond))
		c.RateWait = b.time("timeoutDuration", 5*time.Second)
	})
}

func translateTimeLimiter(s *spring, e *Entry, line int, b springBlock) {
	s.addLayer(e, line, func(c *guard.Config) { c.Timeout = b.time("timeoutDuration", time.Second) })
}
