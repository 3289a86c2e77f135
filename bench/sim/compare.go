package sim

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
)

// MaxSeeds is the most seeds that Compare takes.
const MaxSeeds = 100_000

// Summary is one candidate's mean Result over several seeds, with times in seconds.
type Summary struct {
	Scenario  string `json:"scenario"`
	Candidate string `json:"candidate"`
	Seeds     int    `json:"seeds"`

	Doomed  float64 `json:"doomed"`
	Refused float64 `json:"refused"`
	Harm    float64 `json:"harm"`
	// HarmError is the standard error of Harm, and 0 for one seed.
	HarmError float64 `json:"harm_error"`

	// Trip is the mean over the Tripped runs, and Recovery over the Recovered ones.
	// Each is nil if there are none. A run with no fault is neither.
	Trip      *float64 `json:"trip_seconds"`
	Tripped   int      `json:"tripped_runs"`
	Recovery  *float64 `json:"recovery_seconds"`
	Recovered int      `json:"recovered_runs"`
	HasFault  bool     `json:"has_fault"`

	PeakInFlight float64 `json:"peak_in_flight"`
	PeakProbes   float64 `json:"peak_probes"`
	Transitions  float64 `json:"transitions"`
	Requests     float64 `json:"requests"`
	Sent         float64 `json:"sent"`
	Served       float64 `json:"served"`

	// Timeline is that of the first seed, if Trials asked for it.
	Timeline *Timeline `json:"-"`
}

// Trials says which runs Compare makes.
type Trials struct {
	// The seeds are FirstSeed and those after it, Seeds in all.
	FirstSeed uint64
	Seeds     int
	// Workers is how many runs go on at once, and 0 means one for each core. The
	// results do not depend on it.
	Workers int
	// Timeline asks for Summary.Timeline.
	Timeline bool
	// Progress, if set, is told each time a further fraction of a run is done. The
	// fractions add up to the number of runs. Calls may overlap.
	Progress func(runs float64)
}

// Compare runs each candidate through w once for each seed.
func Compare(ctx context.Context, w Workload, candidates []Candidate, t Trials) ([]Summary, error) {
	if t.Seeds < 1 || t.Seeds > MaxSeeds {
		return nil, fmt.Errorf("seeds is %d, want 1 to %d", t.Seeds, MaxSeeds)
	}
	if t.Workers < 1 {
		t.Workers = runtime.GOMAXPROCS(0)
	}
	summaries := make([]Summary, len(candidates))
	for i, c := range candidates {
		var timeline *Timeline
		if t.Timeline {
			timeline = new(Timeline)
		}
		results, err := t.run(ctx, w, c, timeline)
		if err != nil {
			return nil, err
		}
		summaries[i] = summarize(results)
		summaries[i].Scenario, summaries[i].Candidate, summaries[i].Timeline = w.Title(), c.Name, timeline
	}
	return summaries, nil
}

func (t Trials) run(ctx context.Context, w Workload, c Candidate, first *Timeline) ([]Result, error) {
	results := make([]Result, t.Seeds)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.Workers)
	for i := range results {
		timeline := first
		first = nil
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			reported := 0.0
			report := func(done float64) {
				if t.Progress != nil {
					t.Progress(done - reported)
				}
				reported = done
			}
			results[i], err = runWith(ctx, w, c, t.FirstSeed+uint64(i), timeline, report)
			report(1)
			return err
		})
	}
	return results, group.Wait()
}

func summarize(results []Result) Summary {
	var harms, trips, recoveries []float64
	for _, r := range results {
		harms = append(harms, float64(r.Harm()))
		if r.Tripped {
			trips = append(trips, r.Trip.Seconds())
		}
		if r.Recovered {
			recoveries = append(recoveries, r.Recovery.Seconds())
		}
	}
	mean := func(field func(Result) int64) float64 {
		var sum int64
		for _, r := range results {
			sum += field(r)
		}
		return float64(sum) / float64(len(results))
	}
	s := Summary{
		Seeds: len(results), HasFault: len(results[0].Faults) > 0,
		Trip: meanIfAny(trips), Tripped: len(trips), Recovery: meanIfAny(recoveries), Recovered: len(recoveries),
		Harm:         mean(Result.Harm),
		Doomed:       mean(func(r Result) int64 { return r.Doomed }),
		Refused:      mean(func(r Result) int64 { return r.Refused }),
		PeakInFlight: mean(func(r Result) int64 { return r.PeakInFlight }),
		PeakProbes:   mean(func(r Result) int64 { return r.PeakProbes }),
		Transitions:  mean(func(r Result) int64 { return r.Transitions }),
		Requests:     mean(func(r Result) int64 { return r.Requests }),
		Sent:         mean(func(r Result) int64 { return r.Sent }),
		Served:       mean(func(r Result) int64 { return r.Served }),
	}
	if len(harms) > 1 {
		s.HarmError = stat.StdErr(stat.StdDev(harms, nil), float64(len(harms)))
	}
	return s
}

func meanIfAny(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	return new(stat.Mean(values, nil))
}
