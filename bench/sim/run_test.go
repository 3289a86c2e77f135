package sim_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

func scenario(t testing.TB, text string) *sim.Scenario {
	t.Helper()
	s, err := sim.ReadScenario("test", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func run(t testing.TB, w sim.Workload, c sim.Candidate) sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), w, c, 1)
	require.NoError(t, err)
	return result
}

func try(options string) sim.Candidate { return cb.Must(sim.ParseCandidate(options)) }

func builtin(name string) *sim.Scenario { return cb.Must(sim.Builtin(name)) }

func TestCountsFollowFromTheRates(t *testing.T) {
	r := run(t, scenario(t, `{rate: 1000, fail: 10%, phases: [{for: 10s}, {for: 10s, rate: 0}, {for: 20s, rate: 2000, fail: 70%, fail_after: 1s}]}`), sim.Unprotected())
	assert.InEpsilon(t, 50_000, r.Requests, 0.02)
	assert.Equal(t, r.Requests, r.Sent)
	assert.InEpsilon(t, 28_000, r.Doomed, 0.02, "the failures outside the fault are not doomed")
	assert.InEpsilon(t, 21_000, r.Served, 0.02)
	assert.InEpsilon(t, 1450, r.PeakInFlight, 0.06, "Little's law, and a little for chance")
	assert.Equal(t, []sim.Interval{{From: 20 * sec, To: 40 * sec}}, r.Faults)
	assert.False(t, r.Tripped)
}

func TestABreakerWithFixedWaits(t *testing.T) {
	// It opens at 10 s, fails a probe at 13 s, and closes at 16 s, 1 s after the fault.
	r := run(t, scenario(t, `{rate: 1000, latency: 0s, phases: [{for: 10s}, {for: 5s, fail: 1}, {for: 10s}]}`),
		try("Consecutive(5), OpenFor(3s, 3s), Jitter(0), Probes(1)"))
	assert.EqualValues(t, 6, r.Doomed)
	assert.InEpsilon(t, 1000, r.Refused, 0.1)
	assert.EqualValues(t, 5, r.Transitions)
	assert.EqualValues(t, 1, r.PeakProbes)
	assert.True(t, r.Tripped && r.Recovered)
	assert.InDelta(t, 5*ms, r.Trip, float64(5*ms))
	assert.InDelta(t, sec, r.Recovery, float64(20*ms))
}

func TestCandidatesMeetTheSameCalls(t *testing.T) {
	s := builtin("brownout")
	bare, guarded := run(t, s, sim.Unprotected()), run(t, s, sim.Breaker("defaults"))
	assert.Equal(t, bare.Requests, guarded.Requests)
	assert.Positive(t, guarded.Refused)
	assert.Equal(t, bare.Served, guarded.Served+guarded.Refused)
}

func TestASeedFixesTheResult(t *testing.T) {
	compare := func(first uint64, workers int) []sim.Summary {
		return cb.Must(sim.Compare(t.Context(), builtin("retries"), []sim.Candidate{try("RampUp(5s)")}, sim.Trials{FirstSeed: first, Seeds: 4, Workers: workers}))
	}
	assert.Equal(t, compare(1, 1), compare(1, 4))
	assert.NotEqual(t, compare(1, 1), compare(5, 1))
}

func TestASlowCallIsDoomedAtTheTimeout(t *testing.T) {
	r := run(t, scenario(t, `{rate: 1000, timeout: 1s, phases: [{for: 20s, latency: 0s..4s}]}`), sim.Unprotected())
	assert.InEpsilon(t, 15_000, r.Doomed, 0.03)
	assert.Less(t, r.PeakInFlight, int64(1000))
}

func TestRetriesMultiplyTheLoad(t *testing.T) {
	r := run(t, scenario(t, `{rate: 1000, retry: {attempts: 3, backoff: 10ms}, phases: [{for: 20s, fail: 50%}]}`), sim.Unprotected())
	assert.InEpsilon(t, 1.75*float64(r.Requests), r.Sent, 0.02)
	assert.InEpsilon(t, 0.875*float64(r.Requests), r.Served, 0.02)
}

func TestACollapseOutlastsItsCauseUnlessTheLoadDrops(t *testing.T) {
	for name, removeCause := range map[string]func(*sim.Scenario){
		"collapse": func(s *sim.Scenario) { s.Server.CollapseTo = 1 },
		"retries":  func(s *sim.Scenario) { s.Retry.Attempts = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			s := builtin(name)
			assert.False(t, run(t, s, sim.Unprotected()).Recovered)
			assert.True(t, run(t, s, sim.Breaker("defaults")).Recovered)
			removeCause(s)
			assert.True(t, run(t, s, sim.Unprotected()).Recovered)
		})
	}
}

func TestJitterAndRampUpTameAStampede(t *testing.T) {
	s := builtin("fleet")
	s.Phases[0].For, s.Phases[1].For, s.Phases[2].For = sim.Exactly(5*sec), sim.Exactly(10*sec), sim.Exactly(45*sec)
	together := run(t, s, try("OpenFor(30s, 30s), Probes(10), Jitter(0)"))
	jittered := run(t, s, try("OpenFor(30s, 30s), Probes(10)"))
	ramped := run(t, s, try("OpenFor(30s, 30s), Probes(10), Jitter(0), RampUp(10s)"))
	assert.Less(t, jittered.PeakProbes, together.PeakProbes/4)
	assert.Less(t, jittered.Doomed, together.Doomed*2/3, "together they knock the server over again")
	assert.Less(t, ramped.Doomed, together.Doomed*2/3)
}

func TestOnlyABreakerPerShardSeesOneShardDown(t *testing.T) {
	s := builtin("shards")
	one, each := run(t, s, sim.Breaker("defaults")), run(t, s, try("PerShard"))
	assert.False(t, one.Tripped)
	assert.Less(t, each.Harm(), one.Harm()/5)
}

func TestGuardLayersRunInVirtualTime(t *testing.T) {
	const failing = `{rate: 1000, phases: [{for: 20s, fail: 50%}]}`
	t.Run("bulkhead", func(t *testing.T) {
		assert.EqualValues(t, 20, run(t, builtin("hang"), try("NoBreaker, Bulkhead(20)")).PeakInFlight)
	})
	t.Run("timeout", func(t *testing.T) {
		assert.InDelta(t, 350*ms, run(t, builtin("hang"), try("Timeout(100ms)")).Trip, float64(100*ms))
		healthy := run(t, scenario(t, `{rate: 100, phases: [{for: 1s}]}`), try("NoBreaker, Timeout(5ms)"))
		assert.Equal(t, healthy.Requests, healthy.Doomed, "a timeout that is too short does harm")
	})
	t.Run("rate limit", func(t *testing.T) {
		assert.InDelta(t, 2010, run(t, scenario(t, failing), try("NoBreaker, RateLimit(100, 10)")).Sent, 2)
	})
	t.Run("retries", func(t *testing.T) {
		budgeted := run(t, scenario(t, failing), try("NoBreaker, Retry"))
		assert.InEpsilon(t, 1.1*float64(budgeted.Requests), budgeted.Sent, 0.02)
		free := run(t, scenario(t, failing), try("NoBreaker, Retry, RetryBudget(0, 0)"))
		assert.InEpsilon(t, 1.75*float64(free.Requests), free.Sent, 0.02)
	})
	t.Run("the caller's retries multiply the stack's", func(t *testing.T) {
		r := run(t, scenario(t, `{rate: 100, retry: {attempts: 2}, phases: [{for: 1s, fail: 1}]}`), try("NoBreaker, Retry, RetryBudget(0, 0)"))
		assert.Equal(t, 6*r.Requests, r.Sent)
	})
	t.Run("adaptive limit", func(t *testing.T) {
		assert.Greater(t, run(t, builtin("overload"), try("NoBreaker, Adaptive")).Served, run(t, builtin("overload"), sim.Breaker("")).Served*5/4)
	})
	t.Run("repeatable", func(t *testing.T) {
		all := try("PerShard, Throttle, Retry, Adaptive, Timeout(1s)")
		first := run(t, builtin("brownout"), all)
		assert.Equal(t, first, run(t, builtin("brownout"), all))
	})
	t.Run("a queue is refused", func(t *testing.T) {
		_, err := sim.Setup{Guard: []guard.Option{guard.Bulkhead(1), guard.Queue(1, sec)}}.Candidate("queued")
		assert.ErrorContains(t, err, "cannot be simulated")
	})
}

func TestMemoryDoesNotFollowTheLength(t *testing.T) {
	allocated := func(length string) uint64 {
		s := scenario(t, `{rate: 10000, phases: [{for: `+length+`}]}`)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run(t, s, try("Consecutive(5)"))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// The runtime's own allocations vary by tens of kilobytes from run to run.
	const furtherCalls = 490_000
	assert.Less(t, allocated("50s"), allocated("1s")+furtherCalls/2, "under half a byte a call")
}

func TestALongRunReportsProgressAndStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := sim.Compare(ctx, scenario(t, `{rate: 1e6, latency: 0s, phases: [{for: 1000h}]}`), []sim.Candidate{sim.Unprotected()},
		sim.Trials{Seeds: 1, Progress: func(float64) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestProgressAddsUpToTheRuns(t *testing.T) {
	var mu sync.Mutex
	var total float64
	_, err := sim.Compare(t.Context(), builtin("shards"), []sim.Candidate{sim.Unprotected()}, sim.Trials{Seeds: 2, Progress: func(runs float64) {
		mu.Lock()
		defer mu.Unlock()
		total += runs
	}})
	require.NoError(t, err)
	assert.InDelta(t, 2, total, 1e-9)
}

func TestATimelineAddsUpToItsRun(t *testing.T) {
	for _, name := range []string{"hang", "quiet"} {
		s := cb.Must(sim.Compare(t.Context(), builtin(name), []sim.Candidate{sim.Breaker("defaults")}, sim.Trials{Seeds: 1, Timeline: true}))[0]
		var sum sim.Step
		for _, step := range s.Timeline.Steps {
			sum = sim.Step{
				Passed: sum.Passed + step.Passed, Doomed: sum.Doomed + step.Doomed, Spared: sum.Spared + step.Spared,
				Refused: sum.Refused + step.Refused, PeakInFlight: max(sum.PeakInFlight, step.PeakInFlight),
			}
		}
		assert.Equal(t, sim.Step{
			Passed: int64(s.Sent - s.Doomed), Doomed: int64(s.Doomed), Spared: int64(s.Requests - s.Sent - s.Refused),
			Refused: int64(s.Refused), PeakInFlight: int64(s.PeakInFlight),
		}, sum)
	}
}

// A punctualGate checks that the loop's events come in order of time.
type punctualGate struct {
	t    *testing.T
	env  sim.Env
	last time.Duration
	open *int
}

func (g *punctualGate) step(change int) {
	if g.env.Elapsed() < g.last {
		g.t.Fatalf("the clock went from %v to %v", g.last, g.env.Elapsed())
	}
	g.last = g.env.Elapsed()
	*g.open += change
}

func (g *punctualGate) Allow(*int, int) sim.Admission { g.step(1); return sim.Admit }
func (g *punctualGate) Done(*int, error)              { g.step(-1) }

func TestEveryCallEndsAndTimeNeverTurnsBack(t *testing.T) {
	open := 0
	r := run(t, scenario(t, `{rate: 2000, latency: 1ms..3s log, fail: 0.3, retry: {attempts: 4, backoff: 1s}, phases: [{for: 10s}]}`),
		sim.NewCandidate("punctual", func(env sim.Env) (sim.Gate[int], error) { return &punctualGate{t: t, env: env, open: &open}, nil }))
	assert.Greater(t, r.PeakInFlight, int64(500))
	assert.Zero(t, open)
}

func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"outage", "hang", "noise", "retries", "fleet"} {
		b.Run("case="+name+"/impl=quickbreak", func(b *testing.B) {
			s, requests := builtin(name), int64(0)
			for b.Loop() {
				requests += run(b, s, sim.Breaker("defaults")).Requests
			}
			b.ReportMetric(float64(requests)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
