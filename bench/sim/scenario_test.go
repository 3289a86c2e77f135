package sim_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
)

func TestEveryBuiltinFileIsListedAndValid(t *testing.T) {
	var names []string
	for _, file := range cb.Must(os.ReadDir("scenarios")) {
		name := strings.TrimSuffix(file.Name(), ".yaml")
		names = append(names, name)
		assert.NotEmpty(t, builtin(name).About)
	}
	assert.ElementsMatch(t, names, sim.BuiltinNames())
}

func TestAScenarioReadsTheSameHoweverItIsSaved(t *testing.T) {
	const text = "rate: 5\nphases:\n  - for: 1s..2s\n    fail: 70%\n"
	want := &sim.Scenario{Name: "test", Rate: 5, Latency: sim.Exactly(10 * ms),
		Phases: []sim.Phase{{For: sim.Span{Min: sec, Max: 2 * sec}, Fail: new(sim.Share(0.7))}}}
	for _, saved := range []string{
		text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "---\n",
		cb.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		`{"rate": 5, "phases": [{"for": "1 s .. 2 S", "fail": 0.7}]}`,
	} {
		assert.Equal(t, want, scenario(t, saved))
	}
}

func TestABadScenarioIsRefusedWithItsCause(t *testing.T) {
	for _, tc := range [][2]string{
		{``, "the file is empty"},
		{`{phases: [{for: 1s}]}`, "rate is 0"},
		{`{rate: .nan, phases: [{for: 1s}]}`, "rate is NaN"},
		{`{rate: fast}`, "line 1: cannot read the value `fast` as a number"},
		{`{rate: 1}`, "phases is empty"},
		{`{rate: 1, phases: [{for: 60}]}`, `line 1: cannot read "60", want a time with its unit`},
		{`{rate: 1, phases: [{for: 1s, fial: 1}]}`, `a Phase has no key "fial"`},
		{`{rate: 1, phases: [{for: 1s}, {for: 1s, fail: 70}]}`, "phase 2: fail is 70"},
		{`{rate: 1, phases: [{fail: 1}]}`, `"for" is missing`},
		{`{rate: 1, phases: [{for: 2s..1s}]}`, "the shorter first"},
		{`{rate: 1, phases: [{for: 0s..1s log}]}`, "log scale"},
		{`{rate: 1, phases: [{for: 8000h}, {for: 8000h}]}`, "at most a year"},
		{`{rate: 1, phases: [{for: 1s, capacity: 0.5}]}`, "no server"},
		{`{rate: 1, shards: 2, phases: [{for: 1s, fail: 1, shards: 3}]}`, "shards is 3"},
		{`{rate: 1, instances: 1000, shards: 1000, phases: [{for: 1s}]}`, "instances × shards"},
		{`{rate: 1, server: {capacity: 1}, phases: [{for: 1s}]}`, "queue is missing"},
		{`{rate: 1, server: {capacity: 1, queue: 1s, collapse_at: 1s}, phases: [{for: 1s}]}`, "both above 0 or neither"},
		{"rate: 1\n---\nrate: 2", "second document"},
		{strings.Repeat("#", 2<<20), "over 1 MiB"},
	} {
		_, err := sim.ReadScenario("test", strings.NewReader(tc[0]))
		assert.ErrorContains(t, err, tc[1])
	}
}

func TestParseCandidate(t *testing.T) {
	s := builtin("hang")
	want := run(t, s, sim.Breaker("", cb.Stall(100*ms), cb.OpenFor(sec, 8*sec), cb.Jitter(0.5), cb.Probes(1)))
	assert.Equal(t, want, run(t, s, try("cb.Stall(100ms) open_for(1s,8 s),jitter( 0.5 ), Probes(1)")))

	for _, tc := range [][2]string{
		{"", "want options such as"},
		{"Stall=1s", "Stall() has 0 arguments, want 1"},
		{"Stal(1s)", `no option is called "Stal"`},
		{"Stall(100)", "want a time with its unit"},
		{"Probes(1.5)", "want a whole number"},
		{"FailureRate(50)", "FailureRate is 50"},
		{"Bulkhead(-1)", "Bulkhead is -1"},
		{"NoBreaker, Probes(1)", "and NoBreaker"},
		{"Probes(1))", `cannot read ")"`},
	} {
		_, err := sim.ParseCandidate(tc[0])
		require.ErrorContains(t, err, tc[1])
	}
}
