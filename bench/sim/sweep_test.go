package sim_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
)

var sweep = flag.Bool("sweep", false, "compare other OpenFor and Streak settings with the defaults, over many rates and faults")

// TestSweep prints each setting's harm as a multiple of the defaults', and checks
// that none is clearly better: a tenth less harm overall, and nowhere a quarter more.
func TestSweep(t *testing.T) {
	if !*sweep {
		t.Skip("takes about half a minute; run with -sweep")
	}
	candidates := []sim.Candidate{sim.Breaker("defaults")}
	for _, options := range []string{
		"OpenFor(500ms, 1s)", "OpenFor(500ms, 2s)", "OpenFor(500ms, 8s)", "OpenFor(100ms, 4s)", "OpenFor(1s, 4s)",
		"Streak(5, 250ms)", "Streak(10, 250ms)", "Streak(40, 250ms)", "Streak(20, 100ms)", "Streak(20, 1s)",
	} {
		candidates = append(candidates, cb.Must(sim.ParseCandidate(options)))
	}
	scenarios := sweepScenarios()
	ratios := make([][]float64, len(candidates))
	for _, s := range scenarios {
		// Each case gets about as many calls, within bounds on the seeds.
		calls := s.Rate * (25 + 4*s.Phases[1].For.Min.Seconds())
		rows, err := sim.Compare(t.Context(), s, candidates, sim.Trials{FirstSeed: 1, Seeds: min(max(int(5e5/calls), 30), 200)})
		require.NoError(t, err)
		for i, row := range rows {
			ratios[i] = append(ratios[i], row.Harm/rows[0].Harm)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "SETTING\tMEAN OF %d\tBEST\tWHERE\tWORST\tWHERE\n", len(scenarios))
	for i := 1; i < len(candidates); i++ {
		mean, best, worst := stat.GeometricMean(ratios[i], nil), slices.Min(ratios[i]), slices.Max(ratios[i])
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%s\t%.2f\t%s\n", candidates[i].Name, mean,
			best, scenarios[slices.Index(ratios[i], best)].Name, worst, scenarios[slices.Index(ratios[i], worst)].Name)
		assert.False(t, mean < 0.9 && worst < 1.25, "%s is clearly better", candidates[i].Name)
	}
	require.NoError(t, table.Flush())
}

func sweepScenarios() (scenarios []*sim.Scenario) {
	for _, fault := range []struct {
		name  string
		fail  sim.Share
		after time.Duration
	}{{"outage", 1, ms}, {"hang", 1, 2 * sec}, {"70% failing", 0.7, 10 * ms}, {"40% failing", 0.4, 10 * ms}} {
		for _, rate := range []float64{0.2, 2, 20, 500} {
			for _, length := range []time.Duration{100 * ms, sec, 10 * sec, 100 * sec} {
				if rate*length.Seconds() < 1 {
					continue // Too few calls meet the fault for any breaker to act.
				}
				scenarios = append(scenarios, &sim.Scenario{
					Name: fmt.Sprintf("%s, %v/s, %v to %v s", fault.name, rate, length.Seconds(), 10*length.Seconds()),
					Rate: rate, Latency: sim.Exactly(10 * ms), Fail: 0.005,
					Phases: []sim.Phase{
						{For: sim.Span{Min: 10 * sec, Max: 11 * sec}},
						{For: sim.Span{Min: length, Max: 10 * length, Log: true}, Fail: &fault.fail, FailAfter: new(sim.Exactly(fault.after))},
						{For: sim.Exactly(15 * sec)},
					},
				})
			}
		}
	}
	return scenarios
}
