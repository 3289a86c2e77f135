package fuzz

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/quickbreak-go/quickbreak/cb"
)

var calls = flag.Int64("calls", 7_000_000, "how many calls TestStress makes at least")

// TestStress runs heats of each kind in turn on the real clock, while GOMAXPROCS
// changes and the collector runs. Every heat must end with exact totals and an
// unbroken chain of events.
func TestStress(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	kinds := []struct {
		name string
		// percent is its share of the calls.
		percent int64
		run     func(*heat)
	}{
		{"window is exact and no trip is torn", 10, exactWindow},
		{"rule met by the last call trips", 10, lastCallTrips},
		{"sliding loses nothing", 25, sliding},
		{"probes keep their limit", 20, probeLimit},
		{"wait never ends early", 20, waitHolds},
		{"everything at once", 15, everything},
	}
	began, made := time.Now(), int64(0)
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			dice := rand.New(rand.NewPCG(*seed, 0))
			for n, before := 0, made; 100*(made-before) < *calls*kind.percent && !t.Failed(); n++ {
				h := &heat{T: t, number: n, dice: dice}
				kind.run(h)
				made += h.calls
			}
		})
	}
	t.Logf("%d calls, %.0f a second", made, float64(made)/time.Since(began).Seconds())
}

// Each worker fails one call after every nine successes, so no true reading of
// the window is above 10%.
func exactWindow(h *heat) {
	window := cb.TimeWindow(time.Hour, 10)
	if h.number%3 == 1 {
		window = cb.CountWindow(callsPerRace)
	}
	h.open(window, cb.FailureRate(0.10001), cb.Streak(0, 0))
	h.race(func(w *worker, i int) { w.call(failIf(i%10 == 9)) }, nil)
	assert.Empty(h, h.events)
	assert.Equal(h, cb.Counts{Successes: callsPerRace / 10 * 9, Failures: callsPerRace / 10}, h.breaker.Stats().Window)
}

func lastCallTrips(h *heat) {
	window := cb.TimeWindow(time.Hour, 10)
	if h.number%2 == 1 {
		window = cb.CountWindow(2 * callsPerRace)
	}
	rules := []cb.Option{window, cb.Streak(0, 0), cb.OpenFor(time.Hour, time.Hour)}
	// The last call either brings the rate up to a half, or the window up to MinCalls.
	byRate := h.number%4 < 2
	if !byRate {
		rules = append(rules, cb.MinCalls(2*callsPerRace))
	}
	h.open(rules...)
	h.race(func(w *worker, i int) { w.call(failIf(!byRate && i%2 == 0)) }, nil)
	h.race(func(w *worker, i int) { w.call(failIf(byRate || i%2 == 0)) }, nil)
	if assert.Len(h, h.events, 1) {
		assert.Equal(h, cb.Counts{Successes: callsPerRace, Failures: callsPerRace}, h.events[0].Window)
	}
}

// A rate of 1 cannot be met, as no window here can be all failures.
func sliding(h *heat) {
	size := 2*workers + h.dice.IntN(2000)
	window, byCount := cb.TimeWindow(time.Duration(2+h.dice.IntN(20))*ms, 1+h.dice.IntN(4)), h.number%3 == 1
	if byCount {
		window = cb.CountWindow(size)
	}
	h.open(window, cb.FailureRate(1), cb.MinCalls(2*workers), cb.Streak(0, 0))
	h.race(func(w *worker, i int) { w.call(failIf(i%50 == 49)) }, func() {
		h.checkPossible("Stats", h.breaker.Stats().Window)
	})
	assert.Empty(h, h.events)
	if byCount {
		assert.EqualValues(h, size, h.breaker.Stats().Window.Calls())
	}
}

// With all but one allowed to fail, a half-open period lasts until every probe
// has reported, so the probes in flight are all of one period.
func probeLimit(h *heat) {
	probes := 1 + h.dice.IntN(8)
	h.open(cb.Consecutive(1), cb.OpenFor(1, 1), cb.Probes(probes), cb.ProbeFailures(probes-1), cb.ProbeLease(time.Hour))
	h.breaker.Trip()
	var inFlight, probed atomic.Int64
	h.race(func(w *worker, _ int) {
		permit, ok := w.allow()
		if !ok {
			return
		}
		if permit.Probe() {
			probed.Add(1)
			if n := inFlight.Add(1); n > int64(probes) {
				h.Errorf("%d probes are in flight, want at most %d", n, probes)
			}
			w.dawdle(8)
			inFlight.Add(-1)
		}
		w.report(&permit, []cb.Outcome{cb.Failure, cb.Failure, cb.Failure, cb.Ignored, cb.Success}[w.dice.IntN(5)])
	}, nil)
	assert.Positive(h, probed.Load())
}

func waitHolds(h *heat) {
	h.open()
	// openUntil is set after a trip, to no later than the end of its wait.
	var openUntil atomic.Pointer[time.Time]
	h.race(func(w *worker, _ int) {
		until := openUntil.Load()
		if w.call(cb.Success) && until != nil {
			if early := time.Until(*until); early > 0 {
				h.Errorf("a call was admitted %v before the wait ended", early)
			}
			openUntil.CompareAndSwap(until, nil)
		}
	}, func() {
		if h.breaker.State() == cb.Closed {
			wait := time.Duration(1+h.dice.IntN(30)) * ms / 10
			until := time.Now().Add(wait)
			h.breaker.TripFor(wait)
			openUntil.Store(&until)
		}
	})
}

func everything(h *heat) {
	opts := []cb.Option{cb.TimeWindow(4*ms, 4), cb.MinCalls(5), cb.OpenFor(20*time.Microsecond, ms), cb.ProbeLease(100 * time.Microsecond)}
	if h.number%2 == 1 {
		opts = append(opts, cb.Arbiter(func(v cb.Verdict) {
			h.checkPossible("a verdict", v.Window)
			if rand.IntN(2) == 0 {
				v.Trip()
			}
		}))
	}
	h.open(opts...)
	b := h.breaker
	b.Watch(func(e cb.Event) {
		if h.checkPossible("Stats", b.Stats().Window); e.To == cb.Open && rand.IntN(8) == 0 {
			b.Reset()
		}
	})
	changes := []cb.Option{
		cb.TimeWindow(4*ms, 4), cb.TimeWindow(time.Second, 10), cb.CountWindow(5), cb.CountWindow(300),
		cb.SlowCalls(50*time.Microsecond, 0.5), cb.SlowCalls(0, 0), cb.Streak(3, time.Microsecond), cb.Streak(0, 0),
		cb.Probes(1), cb.Probes(20), cb.RampUp(ms), cb.RampUp(0), cb.Stall(time.Microsecond), cb.Stall(0),
	}
	controls := []func(*worker){
		func(*worker) { b.Trip() },
		func(*worker) { b.TripFor(100 * time.Microsecond) },
		func(*worker) { b.Reset() },
		func(*worker) { h.checkPossible("Buckets", b.Buckets()...) },
		func(*worker) { b.Watch(func(cb.Event) {})() },
		func(*worker) { b.SetMode(cb.Auto) },
		func(w *worker) { b.SetMode(cb.Mode(w.dice.IntN(4))) },
		func(w *worker) { assert.NoError(h, b.Reconfigure(changes[w.dice.IntN(len(changes))])) },
	}
	failing := 1 + h.dice.IntN(6)
	h.race(func(w *worker, _ int) {
		if w.dice.IntN(64) == 0 {
			controls[w.dice.IntN(len(controls))](w)
		}
		switch n := w.dice.IntN(32); {
		case n == 0:
			w.allow()
		case n < 4:
			if permit, ok := w.allow(); ok {
				w.dawdle(2)
				permit.Answered()
				w.report(&permit, cb.Outcome(w.dice.IntN(3)))
			}
		case n < 12:
			w.do(failIf(w.dice.IntN(10) < failing))
		default:
			w.call(failIf(w.dice.IntN(10) < failing))
		}
	}, nil)
}

func failIf(fail bool) cb.Outcome {
	if fail {
		return cb.Failure
	}
	return cb.Success
}
