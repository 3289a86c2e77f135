package fuzz

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

const (
	workers        = 256
	callsPerWorker = 400
	callsPerRace   = workers * callsPerWorker
)

// A heat is the life of one breaker: a race or two between all the workers.
type heat struct {
	*testing.T
	// number counts the heats of one kind, which take their variants in turn.
	number  int
	breaker *cb.Breaker
	dice    *rand.Rand
	// events needs no lock, as listeners are called one at a time.
	events []cb.Event
	// seen is what the workers saw happen.
	seen  cb.Totals
	calls int64
}

func (h *heat) open(opts ...cb.Option) {
	var err error
	h.breaker, err = cb.New("stress", append(opts, cb.OnTransition(func(e cb.Event) { h.events = append(h.events, e) }))...)
	require.NoError(h, err)
}

// race has every worker make its calls, one with each use of call. Meanwhile it
// upsets the runtime, watches the totals and calls alongside, if there is one.
func (h *heat) race(call func(w *worker, i int), alongside func()) {
	procs := func() { runtime.GOMAXPROCS([]int{1, 2, 2, 2, 3, 4, 4, 9}[h.dice.IntN(8)]) }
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
	h.calls += callsPerRace
	h.checkBooks()
}

// checkBooks holds the totals to what the workers saw, and the events to the totals.
func (h *heat) checkBooks() {
	state := h.breaker.State()
	total := h.breaker.Totals()
	counted := cb.Totals{Successes: total.Successes, Failures: total.Failures, Ignored: total.Ignored, Rejected: total.Rejected}
	assert.Equal(h, h.seen, counted)

	var last cb.Event
	var trips, breaks uint64
	for _, e := range h.events {
		h.checkPossible("an event", e.Window)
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

// checkPossible refuses windows that hold more than was ever counted, as a torn
// subtraction would.
func (h *heat) checkPossible(where string, windows ...cb.Counts) {
	total := h.breaker.Totals()
	for _, w := range windows {
		if w.Successes > total.Successes || w.Failures > total.Failures || w.Slow > total.Successes+total.Failures {
			h.Errorf("%s has the window %+v, out of %+v", where, w, total)
		}
	}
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
	switch outcome {
	case cb.Success:
		w.seen.Successes++
	case cb.Failure:
		w.seen.Failures++
	case cb.Ignored:
		w.seen.Ignored++
	}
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
