package peers

import (
	"flag"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
)

var fullProtection = flag.Bool("protection", false, "run every peer through every scenario at full length with 100 seeds, and print the tables")

// TestProtection holds the defaults' harm to a share of the best tuned peer's.
func TestProtection(t *testing.T) {
	for _, tc := range []struct {
		scenario string
		share    float64
		// seeds is for the short form. It is as many as the margin needs.
		seeds int
	}{
		{"outage", 0.5, 30},
		// No OpenFor and Streak reach a half here and in quiet at once; Stall does.
		{"hang", 0.7, 10},
		{"brownout", 1.03, 10},
		{"quiet", 0.5, 10},
		{"blips", 1.03, 10},
		{"burst", 1.03, 1},
		{"noise", 1.03, 1},
		{"collapse", 1.03, 10},
		{"retries", 1.03, 10},
		{"fleet", 1.03, 1},
	} {
		t.Run(tc.scenario, func(t *testing.T) {
			arena := newArena(t, tc.scenario, tc.seeds)
			ours := arena.run(always(sim.Breaker("quickbreak, defaults")))[0]
			best := least(arena.run(tunedPeers...), func(s sim.Summary) float64 { return s.Harm })
			assert.LessOrEqual(t, ours.Harm, tc.share*best)
			if tc.scenario == "burst" || tc.scenario == "noise" {
				assert.Zero(t, ours.Refused)
			}
			if *fullProtection {
				// Nothing is asserted of the rest, and a busy run takes a peer half a second.
				if arena.scenario.Rate >= 1000 {
					arena.seeds = 10
				}
				arena.run(stockPeers...)
				arena.run(tunedGobreaker("gobreaker, tuned, open 1 s", time.Second), always(sim.Unprotected()))
			}
		})
	}
}

func TestProtectionFromAHang(t *testing.T) {
	arena := newArena(t, "hang", 15)
	// At its defaults failsafe-go opens for a minute on any one failure. It misses
	// the hang by being open already, and serves almost nothing.
	all := slices.DeleteFunc(arena.run(slices.Concat(stockPeers, tunedPeers)...), func(s sim.Summary) bool { return s.Served < s.Requests/10 })
	require.Len(t, all, len(stockPeers)+len(tunedPeers)-1)
	for _, ours := range arena.run(
		always(sim.Breaker("Stall(100ms), Probes(1)", cb.Stall(100*time.Millisecond), cb.Probes(1))),
		always(cb.Must(sim.ParseCandidate("Bulkhead(10), Probes(1)"))),
	) {
		assert.LessOrEqual(t, ours.Doomed, least(all, func(s sim.Summary) float64 { return s.Doomed })/5, ours.Candidate)
		assert.LessOrEqual(t, ours.PeakInFlight, least(all, func(s sim.Summary) float64 { return s.PeakInFlight })/5, ours.Candidate)
		assert.LessOrEqual(t, ours.Harm, least(all, func(s sim.Summary) float64 { return s.Harm })/2, ours.Candidate)
	}
}

// A comparison with peers that were wired up wrongly would be easy to win. With the
// same rule and wait, each must do about what quickbreak does.
func TestProtectionPeersAreWiredFairly(t *testing.T) {
	arena := newArena(t, "outage", 3)
	ours := arena.run(always(sim.Breaker("quickbreak, as a tuned peer", cb.Streak(0, 0), cb.OpenFor(tunedWait, tunedWait), cb.Jitter(0))))[0]
	for _, peer := range arena.run(tunedPeers...) {
		assert.InEpsilon(t, ours.Doomed, peer.Doomed, 0.15, peer.Candidate)
		assert.InEpsilon(t, ours.Transitions, peer.Transitions, 0.15, peer.Candidate)
		assert.Equal(t, peer.Seeds, peer.Recovered, peer.Candidate)
	}
}

// An arena runs contenders through one scenario, on the same seeds.
type arena struct {
	t        *testing.T
	scenario *sim.Scenario
	seeds    int
	rows     []sim.Summary
}

func newArena(t *testing.T, name string, seeds int) *arena {
	scenario, err := sim.Builtin(name)
	require.NoError(t, err)
	a := &arena{t: t, scenario: scenario, seeds: seeds}
	if *fullProtection {
		a.seeds = 100
		t.Cleanup(func() { assert.NoError(t, sim.WriteTable(os.Stdout, a.rows)) })
		return a
	}
	// The short form keeps enough health to fill a window and to see a recovery.
	scenario.Phases[0].For = sim.Span{Min: 10 * time.Second, Max: 11 * time.Second}
	scenario.Phases[2].For = sim.Exactly(30 * time.Second)
	if name == "noise" || name == "fleet" {
		scenario.Phases[1].For = sim.Exactly(30 * time.Second)
	}
	return a
}

func (a *arena) run(contenders ...contender) (rows []sim.Summary) {
	for _, c := range contenders {
		synctest.Test(a.t, func(t *testing.T) {
			row, err := sim.Compare(t.Context(), a.scenario, []sim.Candidate{c(t)}, sim.Trials{FirstSeed: 1, Seeds: a.seeds, Workers: 1})
			require.NoError(t, err)
			rows = append(rows, row...)
		})
	}
	a.rows = append(a.rows, rows...)
	return rows
}

func least(rows []sim.Summary, field func(sim.Summary) float64) float64 {
	var values []float64
	for _, row := range rows {
		values = append(values, field(row))
	}
	return slices.Min(values)
}
