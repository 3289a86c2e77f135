//go:build quickbreak_explore

package explore

import (
	"encoding/hex"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

var (
	deep   = flag.Bool("deep", false, "allow up to three actors three preemptions, use all hardware for all programs, and try 50 times the random programs")
	seed   = flag.Uint64("seed", 1, "seed for the random programs and schedules")
	replay = flag.String("replay", "", "the run for TestReplay, as a failure prints it: program/hardware/schedule")
)

// pass prints a story as it is, where testify would quote it.
func pass(t *testing.T, story error) {
	t.Helper()
	if story != nil {
		t.Fatal(story)
	}
}

// eachProgram tests the counting programs on the given hardware, and the others
// on the first of it.
func eachProgram(t *testing.T, quick []Hardware, test func(Program, Hardware) (*Search, error)) {
	runs := 0
	for i, p := range programs {
		hardware := quick
		if *deep {
			hardware = AllHardware
		} else if i >= len(counting) {
			hardware = quick[:1]
		}
		for _, on := range hardware {
			t.Run(p.Name+"/"+on.Name, func(t *testing.T) {
				s, err := test(p, on)
				pass(t, err)
				t.Log(s.Runs, "schedules")
				runs += s.Runs
			})
		}
	}
	t.Log(len(programs), "programs,", runs, "schedules")
}

func preemptions(actors int) int {
	if *deep && actors <= 3 {
		return 3
	}
	return 2
}

func TestExhaustive(t *testing.T) {
	eachProgram(t, AllHardware, func(p Program, on Hardware) (*Search, error) {
		s := p.Search(on)
		return s, s.Exhaust(preemptions(len(p.Actors)))
	})
}

// withBystander adds an actor that takes the breaker through its whole life, so
// that every sort of call meets whatever a frozen actor has left half done.
func withBystander(p Program) Program {
	p.Name += "+bystander"
	p.Actors = append(slices.Clip(p.Actors), Script{
		Succeed, Fail, Ignore, Stats, Pass(second), Fail, Succeed,
		Trip, Succeed, Pass(2 * second), State, Times(3, Succeed), Reconfigure(cb.Growth(3)), Reset, Fail,
	})
	return p
}

func TestFrozenActors(t *testing.T) {
	eachProgram(t, []Hardware{Pinned, Portable}, func(p Program, on Hardware) (*Search, error) {
		s := withBystander(p).Search(on)
		return s, s.Freeze(len(p.Actors))
	})
}

func randomInputs(n int) [][]byte {
	random := rand.New(rand.NewPCG(*seed, 0))
	inputs := make([][]byte, n)
	for i := range inputs {
		inputs[i] = make([]byte, 80+random.IntN(200))
		for j := range inputs[i] {
			inputs[i][j] = byte(random.Uint32())
		}
	}
	return inputs
}

func runGenerated(t *testing.T, input []byte) {
	p, hardware, schedule := Generate(input)
	pass(t, p.Search(hardware).Run(schedule))
}

func TestRandomSchedules(t *testing.T) {
	n := 20_000
	if *deep {
		n *= 50
	}
	for _, input := range randomInputs(n) {
		runGenerated(t, input)
	}
}

func FuzzSchedules(f *testing.F) {
	for _, input := range randomInputs(40) {
		f.Add(input)
	}
	f.Fuzz(runGenerated)
}

// A plain store can stay unseen while another core rotates the window and judges
// it. Every other test holds Buffered hardware to all but this.
func TestAStoreBufferCanDelayATripByOneOutcome(t *testing.T) {
	strict := lateSuccess
	strict.Unforgiving = true
	pass(t, strict.Search(Pinned).Exhaust(2))
	require.ErrorContains(t, strict.Search(Buffered).Exhaust(2), "promise 5: it is still closed")
}

func TestReplay(t *testing.T) {
	if *replay == "" {
		t.Skip("needs -replay")
	}
	s, schedule := find(t, *replay)
	pass(t, s.Run(schedule))
}

func find(t *testing.T, run string) (*Search, Schedule) {
	parts := strings.Split(run, "/")
	require.Len(t, parts, 3, "want program/hardware/schedule")
	name := parts[0]
	on := slices.IndexFunc(AllHardware, func(h Hardware) bool { return h.Name == parts[1] })
	require.NotEqual(t, -1, on, "no hardware is called %q", parts[1])
	schedule, err := ParseSchedule(parts[2])
	require.NoError(t, err)

	if trial := trials[name]; trial != nil {
		return &Search{Name: name, Trial: trial, Hardware: AllHardware[on]}, schedule
	}
	if digits, ok := strings.CutPrefix(name, GeneratedPrefix); ok {
		input, err := hex.DecodeString(digits)
		require.NoError(t, err)
		p, _, _ := Generate(input)
		return p.Search(AllHardware[on]), schedule
	}
	for _, p := range programs {
		for _, p := range []Program{p, withBystander(p)} {
			if p.Name == name {
				return p.Search(AllHardware[on]), schedule
			}
		}
	}
	require.FailNow(t, "no program is called "+name)
	return nil, nil
}
