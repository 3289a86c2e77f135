package fuzz

import (
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/quickbreak-go/quickbreak/cb"
)

var calls = flag.Int64("calls", 2_000_000, "how many calls TestStress makes at least")

const (
	workers        = 256
	callsPerWorker = 400
	callsPerHeat   = workers * callsPerWorker
)

// A heat is one burst of callsPerHeat calls, from all the workers, on a new breaker.
type heat struct {
	*testing.T
	breaker *cb.Breaker
	dice    *rand.Rand
	// events needs no lock, as listeners are called one at a time.
	events []cb.Event
	// seen is what the workers saw happen.
	seen cb.Totals
}

// TestStress runs heats of each kind in turn on the real clock, while GOMAXPROCS
// changes and the collector runs. Every heat must end with exact totals and an
// unbroken chain of events.
func TestStress(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	kinds := []struct {
		name string
		run  func(*heat)
	}{
		{"window is exact and no trip is torn", exactWindow},
		{"rule met by the last call trips", lastCallTrips},
		{"sliding loses nothing", sliding},
		{"probes keep their limit", probeLimit},
		{"wait never ends early", waitHolds},
		{"everything at once", everything},
	}
	began, made := time.Now(), int64(0)
	heats := (*calls-1)/(callsPerHeat*int64(len(kinds))) + 1
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			for n := int64(0); n < heats && !t.Failed(); n++ {
				kind.run(&heat{T: t, dice: rand.New(rand.NewPCG(*seed, uint64(n)))})
				made += callsPerHeat
			}
		})
	}
	t.Logf("%d calls, %.0f a second", made, float64(made)/time.Since(began).Seconds())
}

// Each worker fails one call after every nine successes, so no true reading of
// the window is above 10%.
func exactWindow(h *heat) {
	window := cb.TimeWindow(time.Hour, 10)
	if h.dice.IntN(3) == 0 {
		window = cb.CountWindow(callsPerHeat)
	}
	h.open(window, cb.FailureRate(0.10001), cb.Streak(0, 0))
	h.race(func(w *worker, i int) { w.call(failIf(i%10 == 9)) }, nil)
	assert.Empty(h, h.events)
	assert.Equal(h, cb.Counts{Successes: callsPerHeat / 10 * 9, Failures: callsPerHeat / 10}, h.breaker.Stats().Window)
}

func lastCallTrips(h *heat) {
	rule := [][]cb.Option{
		{cb.TimeWindow(time.Hour, 10), cb.Streak(0, 0), cb.MinCalls(callsPerHeat)},
		{cb.CountWindow(callsPerHeat), cb.MinCalls(callsPerHeat)},
		// With these the calls before the last are spared most verdicts.
		{cb.TimeWindow(time.Hour, 10), cb.Streak(0, 0)},
		{cb.CountWindow(callsPerHeat)},
	}[h.dice.IntN(4)]
	h.open(append(rule, cb.OpenFor(time.Hour, time.Hour))...)
	h.race(func(w *worker, i int) { w.call(failIf(i >= callsPerWorker/2)) }, nil)
	if assert.Len(h, h.events, 1) {
		assert.Equal(h, cb.Counts{Successes: callsPerHeat / 2, Failures: callsPerHeat / 2}, h.events[0].Window)
	}
}

// A rate of 1 cannot be met, as no window here can be all failures.
func sliding(h *heat) {
	size := 2*workers + h.dice.IntN(2000)
	window, byCount := cb.TimeWindow(time.Duration(2+h.dice.IntN(20))*ms, 1+h.dice.IntN(4)), h.dice.IntN(3) == 0
	if byCount {
		window = cb.CountWindow(size)
	}
	h.open(window, cb.FailureRate(1), cb.MinCalls(2*workers), cb.Streak(0, 0))
	h.race(func(w *worker, i int) { w.call(failIf(i%50 == 49)) }, func() {
		s := h.breaker.Stats()
		assert.LessOrEqual(h, s.Window.Successes, uint64(callsPerHeat))
		assert.LessOrEqual(h, s.Window.Failures, s.Total.Failures)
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
			wait := time.Duration(1+h.dice.IntN(5)) * ms
			until := time.Now().Add(wait)
			h.breaker.TripFor(wait)
			openUntil.Store(&until)
		}
	})
}

func everything(h *heat) {
	h.open(cb.TimeWindow(4*ms, 4), cb.MinCalls(5), cb.OpenFor(20*time.Microsecond, ms), cb.ProbeLease(100*time.Microsecond))
	b := h.breaker
	b.Watch(func(e cb.Event) {
		if b.Stats(); e.To == cb.Open && rand.IntN(8) == 0 {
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
		func(*worker) { b.Buckets() },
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

func (h *heat) open(opts ...cb.Option) {
	var err error
	h.breaker, err = cb.New("stress", append(opts, cb.OnTransition(func(e cb.Event) { h.events = append(h.events, e) }))...)
	require.NoError(h, err)
}

// race has every worker make its calls, one with each use of call. Meanwhile it
// upsets the runtime, watches the totals and calls alongside, if there is one.
func (h *heat) race(call func(w *worker, i int), alongside func()) {
	procs := func() { runtime.GOMAXPROCS([]int{1, 2, 2, 3, 4, 8, 17}[h.dice.IntN(7)]) }
	procs()
	var wg sync.WaitGroup
	var finished atomic.Int64
	start, all := make(chan struct{}), make([]*worker, workers)
	for n := range all {
		w := &worker{breaker: h.breaker, dice: rand.New(rand.NewPCG(h.dice.Uint64(), 0))}
		all[n] = w
		wg.Go(func() {
			defer finished.Add(1)
			<-start
			for i := range callsPerWorker {
				call(w, i)
				w.dawdle(64)
			}
		})
	}
	close(start)
	var before cb.Totals
	// Each turn here comes after about one turn of every worker.
	for turn := 0; finished.Load() < workers; turn++ {
		if alongside != nil {
			alongside()
		}
		switch turn {
		case 1, 4:
			procs()
		case 2:
			wg.Go(runtime.GC)
		}
		now := h.breaker.Totals()
		if now.Successes < before.Successes || now.Failures < before.Failures || now.Ignored < before.Ignored ||
			now.Rejected < before.Rejected || now.WouldReject < before.WouldReject || now.Trips < before.Trips {
			h.Errorf("Totals fell from %+v to %+v", before, now)
		}
		before = now
		runtime.Gosched()
	}
	wg.Wait()
	for _, w := range all {
		h.seen = h.seen.Add(w.seen)
	}
	h.checkBooks()
}

// checkBooks holds the totals to what the workers saw, and the events to the totals.
func (h *heat) checkBooks() {
	state := h.breaker.State()
	total := h.breaker.Totals()
	assert.Equal(h, h.seen, cb.Totals{Successes: total.Successes, Failures: total.Failures, Ignored: total.Ignored, Rejected: total.Rejected})

	var last cb.Event
	var trips, breaks uint64
	for _, e := range h.events {
		if e.From != last.To {
			breaks++
		}
		if e.To == cb.Open && e.Mode != cb.ForcedOpen {
			trips++
		}
		last = e
	}
	// A listener whose goroutine is descheduled may miss events, but those are counted.
	assert.LessOrEqual(h, breaks, total.DroppedEvents, "breaks in the chain of events")
	assert.LessOrEqual(h, trips, total.Trips, "trips announced")
	assert.GreaterOrEqual(h, trips+total.DroppedEvents, total.Trips, "trips announced or dropped")
	assert.Equal(h, state, last.To, "the last event")
	assert.Equal(h, h.breaker.Mode(), last.Mode, "the last event")
}

// A worker makes calls and keeps its own count of them.
type worker struct {
	breaker *cb.Breaker
	dice    *rand.Rand
	seen    cb.Totals
}

// dawdle lets others run, one time in so many.
func (w *worker) dawdle(oneIn int) {
	if w.dice.IntN(oneIn) == 0 {
		runtime.Gosched()
	}
}

func (w *worker) allow() (cb.Permit, bool) {
	permit, err := w.breaker.Allow()
	if err != nil {
		w.seen.Rejected++
	}
	return permit, err == nil
}

func (w *worker) count(outcome cb.Outcome) {
	*[]*uint64{cb.Success: &w.seen.Successes, cb.Failure: &w.seen.Failures, cb.Ignored: &w.seen.Ignored}[outcome]++
}

func (w *worker) report(permit *cb.Permit, outcome cb.Outcome) {
	w.count(outcome)
	permit.Record(outcome)
}

func (w *worker) call(outcome cb.Outcome) (admitted bool) {
	permit, admitted := w.allow()
	if admitted {
		w.report(&permit, outcome)
	}
	return admitted
}

func (w *worker) do(outcome cb.Outcome) {
	ran := false
	_ = w.breaker.Do(context.Background(), func(context.Context) error {
		ran = true
		w.count(outcome)
		if outcome == cb.Failure {
			return errDown
		}
		return nil
	})
	if !ran {
		w.seen.Rejected++
	}
}
