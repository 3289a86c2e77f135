package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Result is what came of one run.
type Result struct {
	// Requests is how many arrived, and Served how many of them succeeded in the end.
	Requests, Served int64
	// Sent is the calls that reached the dependency, retries included.
	Sent int64
	// Doomed is those of them that failed in a fault or an overload.
	Doomed int64
	// Refused is the calls that were turned away but would have succeeded.
	Refused int64
	// Transitions is the changes of state, over all breakers.
	Transitions  int64
	PeakInFlight int64
	// PeakProbes is the most calls that half-open breakers sent in any one second of
	// the clock.
	PeakProbes int64

	// Trip is from the start of the first fault to the next opening or refusal.
	// It holds only if Tripped.
	Trip    time.Duration
	Tripped bool
	// Recovery is from the end of the last fault to the last doomed or refused
	// call. It holds only if Recovered, which means that the last tenth of the time
	// after the fault had no such call.
	Recovery  time.Duration
	Recovered bool
	// Faults is when the faults were. A Replay has none.
	Faults []Interval
}

// Harm returns the doomed and the refused calls together.
func (r Result) Harm() int64 { return r.Doomed + r.Refused }

// A run is a Result in the making.
type run struct {
	Result
	*layout
	world                     world
	candidate                 Candidate
	gateRandom, backoffRandom *rand.Rand
	report                    func(done float64)
	// timeline is nil unless it was asked for.
	timeline *Timeline

	now, lastHarm time.Duration
	inFlight      int64
	probeSecond   time.Duration
	probes        int64
}

// Run puts a candidate through a workload on the calling goroutine. Its memory
// follows the calls in flight, and not the length of the run.
func Run(ctx context.Context, w Workload, c Candidate, seed uint64) (Result, error) {
	return runWith(ctx, w, c, seed, nil, func(float64) {})
}

func runWith(ctx context.Context, w Workload, c Candidate, seed uint64, timeline *Timeline, report func(float64)) (Result, error) {
	world, layout, err := w.begin(seed)
	if err != nil {
		return Result{}, err
	}
	r := &run{
		Result: Result{Faults: layout.faults}, layout: layout, world: world, candidate: c, timeline: timeline, report: report,
		gateRandom: newRandom(seed, streamGates), backoffRandom: newRandom(seed, streamBackoff),
	}
	if timeline != nil {
		timeline.begin(w.Title(), c.Name, layout)
	}
	if err := c.play(ctx, r); err != nil {
		return Result{}, fmt.Errorf("%s, with %s: %w", w.Title(), c.Name, err)
	}
	if timeline != nil {
		timeline.coarsen(r.Requests)
	}
	if len(r.faults) > 0 {
		end := r.faults[len(r.faults)-1].To
		r.Recovery = max(r.lastHarm-end, 0)
		r.Recovered = r.Recovery < (r.length-end)/10*9
	}
	return r.Result, nil
}

func (r *run) admit(a answer, probe bool) {
	doomed := a.outcome == cb.Failure && a.trouble
	if r.timeline != nil {
		r.timeline.at(r.now, r.inFlight).admit(doomed, r.inFlight+1)
	}
	r.Sent++
	r.inFlight++
	r.PeakInFlight = max(r.PeakInFlight, r.inFlight)
	if a.outcome == cb.Success {
		r.Served++
	} else if doomed {
		r.Doomed++
		r.lastHarm = r.now
	}
	if probe {
		if second := r.now.Truncate(time.Second); second != r.probeSecond {
			r.probeSecond, r.probes = second, 0
		}
		r.probes++
		r.PeakProbes = max(r.PeakProbes, r.probes)
	}
}

func (r *run) land() {
	if r.timeline != nil {
		r.timeline.at(r.now, r.inFlight)
	}
	r.inFlight--
}

func (r *run) refuse(a answer) {
	harmful := a.outcome == cb.Success
	if r.timeline != nil {
		r.timeline.at(r.now, r.inFlight).refuse(harmful)
	}
	if harmful {
		r.Refused++
		r.lastHarm = r.now
	}
	r.noteTrip()
}

func (r *run) transition(to cb.State) {
	r.Transitions++
	if to == cb.Open {
		r.noteTrip()
	}
}

func (r *run) noteTrip() {
	if !r.Tripped && len(r.faults) > 0 && r.now >= r.faults[0].From {
		r.Trip, r.Tripped = r.now-r.faults[0].From, true
	}
}
