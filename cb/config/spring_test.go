package config_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/config"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// javaWith returns Resilience4j's defaults, changed by opts.
func javaWith(opts ...cb.Option) cb.Config {
	return breakerWith(append([]cb.Option{
		cb.CountWindow(100), cb.MinCalls(100), cb.Streak(0, 0), cb.SlowCalls(time.Minute, 1), cb.OpenFor(time.Minute, time.Minute),
		cb.Growth(1), cb.Jitter(0), cb.Probes(10), cb.ProbeFailures(4), cb.ProbeLease(time.Minute),
	}, opts...)...)
}

func instance(module, settings string) string {
	return fmt.Sprintf("resilience4j.%s:\n  instances:\n    a: {%s}\n", module, settings)
}

func TestSpringBreakers(t *testing.T) {
	for settings, want := range map[string][]cb.Option{
		"":                                         nil,
		"sliding-window-size: 10":                  {cb.CountWindow(10), cb.MinCalls(10)},
		"MINIMUM_NUMBER_OF_CALLS: 3":               {cb.MinCalls(3), cb.Probes(3), cb.ProbeFailures(1)},
		"failureRateThreshold: 30":                 {cb.FailureRate(0.3), cb.ProbeFailures(2)},
		"failureRateThreshold: 1":                  {cb.FailureRate(0.01), cb.ProbeFailures(0)},
		"slidingWindowType: time-based":            {cb.TimeWindow(100*second, 100)},
		"maxWaitDurationInHalfOpenState: 2s":       {cb.ProbeLease(2 * second)},
		"enableExponentialBackoff: true":           nil,
		"permittedNumberOfCallsInHalfOpenState: 4": {cb.Probes(4), cb.ProbeFailures(1)},
		"slidingWindowType: TIME_BASED, slidingWindowSize: 7200":                                                 {cb.TimeWindow(2*time.Hour, 3600)},
		"slowCallDurationThreshold: 2m, slowCallRateThreshold: 80":                                               {cb.SlowCalls(2*time.Minute, 0.8), cb.ProbeLease(2 * time.Minute)},
		"waitDurationInOpenState: 1s, enableRandomizedWait: true":                                                {cb.OpenFor(second, second), cb.Jitter(0.5)},
		"waitDurationInOpenState: 1s, enableExponentialBackoff: true, exponentialMaxWaitDurationInOpenState: 9s": {cb.OpenFor(second, 10*time.Minute), cb.Growth(1.5)},
	} {
		assert.Equal(t, javaWith(want...), parse(t, instance("circuitbreaker", settings)).Lookup("a").Breaker, settings)
	}
	assert.Equal(t, cb.ForcedOpen, parse(t, instance("circuitbreaker", "initialState: FORCED_OPEN")).Lookup("a").Mode)
}

func TestSpringDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1500": 1500 * ms, "5S": 5 * second, "2d": 48 * time.Hour, "7us": 7 * time.Microsecond,
		"PT5s": 5 * second, "pt1m0,5s": 60500 * ms, "P1DT2H": 26 * time.Hour,
		"1.5s": 0, "1m30s": 0, "PT": 0, "P1M": 0, "-1s": 0, "5 s": 0, "999999d": 0,
	} {
		f, err := config.Parse("f.yaml", []byte(instance("timelimiter", fmt.Sprintf("timeoutDuration: %q", text))))
		if want == 0 {
			assert.ErrorContains(t, err, ":3: timeoutDuration is", text)
		} else if assert.NoError(t, err, text) {
			assert.Equal(t, want, f.Lookup("a").Stack.Timeout, text)
		}
	}
}

func TestSpringInheritance(t *testing.T) {
	f := parse(t, `
resilience4j:
  circuit-breaker:
    configs:
      default: {failureRateThreshold: 45}
      shared: {waitDurationInOpenState: 1s, enableRandomizedWait: true}
      chained: {baseConfig: shared, slowCallRateThreshold: 60}
      named: {slowCallRateThreshold: 70}
    backends:
      plain:
      named:
      deep: {baseConfig: chained}
      "[own.wait]": {baseConfig: shared, waitDurationInOpenState: 2s}
  bulkhead:
    configs:
      default: {maxConcurrentCalls: 3}
      patient: {maxWaitDuration: 1s}
    instances.plain.baseConfig: patient
`)
	assert.Len(t, f.Entries, 4)
	assert.Equal(t, javaWith(cb.FailureRate(0.45)), f.Lookup("plain").Breaker)
	assert.Equal(t, javaWith(cb.SlowCalls(time.Minute, 0.7)), f.Lookup("named").Breaker)
	assert.Equal(t, javaWith(cb.SlowCalls(time.Minute, 0.6), cb.OpenFor(second, second), cb.Jitter(0.5)), f.Lookup("deep").Breaker)
	assert.Equal(t, javaWith(cb.OpenFor(2*second, 2*second)), f.Lookup("own.wait").Breaker)
	assert.Equal(t, stackWith(guard.Bulkhead(3), guard.Queue(guard.MaxLimit, second)), f.Lookup("plain").Stack)
	assert.Equal(t, "plain", f.Lookup("plain").StackBreaker)

	f = parse(t, "resilience4j.circuitbreaker.configs.default.failureRateThreshold: 45")
	assert.Equal(t, javaWith(cb.FailureRate(0.45)), f.Lookup("default").Breaker)
}

func TestSpringLayers(t *testing.T) {
	const growing = "maxAttempts: 5, waitDuration: 1s, enableExponentialBackoff: true, exponentialBackoffMultiplier: 2"
	pool := instance("thread-pool-bulkhead", "maxThreadPoolSize: 4")
	for text, want := range map[string][]guard.Option{
		instance("retry", ""):      {guard.Attempts(3), guard.Backoff(500*ms, second)},
		instance("retry", growing): {guard.Attempts(5), guard.Backoff(second, 16*second)},
		instance("retry", growing+", exponentialMaxWaitDuration: 5s"): {guard.Attempts(5), guard.Backoff(second, 5*second)},
		instance("bulkhead", ""):        {guard.Bulkhead(25)},
		pool:                            {guard.Pool(4, 100)},
		pool + instance("bulkhead", ""): {guard.Bulkhead(25)},
		instance("ratelimiter", ""):     {guard.RateLimit(1e8, 50), guard.RateWait(5 * second)},
		instance("ratelimiter", "limitForPeriod: 6, limitRefreshPeriod: 500ms, timeoutDuration: 0"): {guard.RateLimit(12, 6)},
		instance("timelimiter", ""): {guard.Timeout(second)},
	} {
		e := parse(t, text).Lookup("a")
		assert.Equal(t, stackWith(want...), e.Stack, text)
		assert.Equal(t, config.NoBreaker, e.Kind)
	}
}

func TestSpringProfilesAndPlaceholders(t *testing.T) {
	const key = "resilience4j.bulkhead.instances.a.maxConcurrentCalls: "
	text := key + "1\n---\nspring.config.activate.on-profile: prod\n" + key + "2\n---\nspring.profiles: [test, qa]\n" + key + "3\n"
	slots := func(text string, profiles ...string) int {
		return parse(t, text, profiles...).Lookup("a").Stack.Bulkhead
	}
	assert.Equal(t, 1, slots(text))
	assert.Len(t, parse(t, text).Notices, 2)
	assert.Equal(t, 2, slots(text, "prod"))
	assert.Equal(t, 3, slots("spring.profiles.active: qa\n"+text))
	assert.Equal(t, 2, slots("spring.profiles.active: qa\n"+text, "prod"))
	assert.Equal(t, 2, slots("spring.profiles.include: [prod]\n"+text))
	assert.Equal(t, 2, slots("spring.profiles.default: prod\n"+text))
	assert.Equal(t, 1, slots("spring.profiles.default: prod\n"+text, "dev"))
	assert.Equal(t, 2, slots("spring.profiles.group: {eu-live: [live], live: 'prod, eu-live'}\n"+text, "eu-live"))

	assert.Equal(t, 4, slots(key+"${shop.max-calls:4}"))
	assert.Equal(t, 5, slots("shop: {maxCalls: 5}\n"+key+"${shop.max-calls:4}"))
	t.Setenv("SHOP_MAXCALLS", "6")
	assert.Equal(t, 6, slots("shop: {maxCalls: 5}\n"+key+"${shop.max-calls:4}"))
}

func TestSpringNotices(t *testing.T) {
	f := parse(t, sample(t, "application.yml"))
	assert.Equal(t, config.Notice{
		File: "f.yaml", Line: 12, Text: "ignoreExceptions names Java classes and has no effect; judge errors with Classify",
	}, f.Notices[0])
}

func TestSpringMistakes(t *testing.T) {
	breaker := func(settings string) string { return instance("circuitbreaker", settings) }
	for text, want := range map[string]string{
		breaker("slidingWindowSise: 5"):                                       `:3: unknown key "slidingWindowSise"; did you mean slidingWindowSize?`,
		breaker("failureRateThreshold: 0.5"):                                  `:3: failureRateThreshold is "0.5", want a number from 1 to 100`,
		breaker("slidingWindowSize: 010"):                                     `:3: slidingWindowSize is "010"`,
		breaker("slidingWindowType: TIME"):                                    `want one of COUNT_BASED, TIME_BASED`,
		breaker("baseConfig: gone"):                                           `:3: baseConfig is "gone", want a name from resilience4j.circuitbreaker.configs`,
		breaker("b.slidingWindowSize: 5"):                                     `write a name that has dots as "[a.b]"`,
		breaker("slidingWindowSize: 5, sliding-window-size: 6"):               `is given twice`,
		breaker("enableExponentialBackoff: true, enableRandomizedWait: true"): `:3: enableRandomizedWait cannot go with`,
		breaker("slidingWindowSize: '${loop}'") + "loop: ${loop}":             `:3: slidingWindowSize is "${loop}", for which neither`,
		breaker("baseConfig: a") + "  configs: {a: }":                         `:3: baseConfig is "a", which leads back to "a"`,
		breaker("") + "  configs: {x: {baseConfig: y}, y: {baseConfig: x}}":   `:4: baseConfig is "x", which leads back`,
		breaker("") + "  instanses:":                                          `:4: unknown key "instanses"; did you mean instances?`,
		breaker("") + "resilence4j.retry:":                                    `:4: unknown key "resilence4j"; did you mean resilience4j?`,
		instance("circuitbraker", ""):                                         `:1: unknown key "circuitbraker"; did you mean circuitbreaker?`,
		breaker("") + "spring.profiles: a & b":                                `:4: profiles is "a & b"`,
		"server: {port: 80}\nresilience4j:":                                   `describes no breaker`,
	} {
		_, err := config.Parse("f.yaml", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestSpringInitialState(t *testing.T) {
	for word, want := range map[string]cb.State{"CLOSED": cb.Closed, "OPEN": cb.Open, "HALF_OPEN": cb.HalfOpen} {
		r := newRig(t)
		r.load(instance("circuitbreaker", "waitDurationInOpenState: 1h, initialState: "+word))
		b := cb.Must(r.Breaker("a"))
		assert.Equal(t, want, b.State(), word)
		assert.Equal(t, cb.Auto, b.Mode())

		b.Reset()
		r.load(instance("circuitbreaker", "initialState: "+word))
		assert.Equal(t, cb.Closed, b.State(), "a reload does not start it again")
	}
}

func TestSpringThreadPoolFollowsTheCPULimit(t *testing.T) {
	limit := runtime.NumCPU() + 1
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(limit))
	assert.Equal(t, stackWith(guard.Pool(limit, 100)), parse(t, instance("thread-pool-bulkhead", "")).Lookup("a").Stack)
}

func TestSpringConfigsWithNoInstanceAreNoticed(t *testing.T) {
	f := parse(t, "resilience4j.circuitbreaker.configs.default.slidingWindowSize: 7\n"+instance("bulkhead", ""))
	assert.Equal(t, []config.Notice{{
		File: "f.yaml", Line: 1, Text: "resilience4j.circuitbreaker has no instances, so its configs have no effect; list the names that use them",
	}}, f.Notices)
}
