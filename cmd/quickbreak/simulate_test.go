package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
)

func simulated(t *testing.T, args ...string) (rows []sim.Summary) {
	t.Helper()
	out, err := quickbreak(t, append([]string{"simulate", "--seeds=2", "--json"}, args...)...)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(out), &rows))
	return rows
}

func simulationFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestSimulatePrintsATable(t *testing.T) {
	out, err := quickbreak(t, "simulate", "--seeds=2")
	require.NoError(t, err)
	assert.Regexp(t, `^SCENARIO +CANDIDATE +DOOMED +REFUSED +HARM +TRIP +RECOVERY +IN FLIGHT`, out)
	assert.Regexp(t, `\noutage +no breaker +\d{4} +0 +\d+ ±\d+ +never `, out)
	assert.Regexp(t, `\nhang +defaults +2\d\d +\d+ +\d+ ±\d+ +2\.\ds `, out)
}

func TestSimulateRunsAShownScenarioLikeTheBuiltin(t *testing.T) {
	text, err := quickbreak(t, "simulate", "--show=collapse")
	require.NoError(t, err)
	rows := simulated(t, "collapse", simulationFile(t, "mine.yaml", text), "--no-baseline", "--try=Probes(1), Jitter(0)")
	require.Len(t, rows, 2)
	assert.Equal(t, "mine.yaml", rows[1].Scenario)
	rows[1].Scenario = "collapse"
	assert.Equal(t, rows[0], rows[1])
}

func TestSimulateReplaysCalls(t *testing.T) {
	rows := simulated(t, "../../bench/sim/testdata/calls.csv")
	assert.EqualValues(t, 141, rows[0].Requests)
	assert.EqualValues(t, 60, rows[0].Doomed)
	assert.Less(t, rows[1].Harm, rows[0].Harm)

	rows = simulated(t, simulationFile(t, "log.txt", "a;b;c\n0;1.500;500\n1;1.500;200\n"),
		"--time-column=a", "--duration-column=b", "--outcome-column=c", "--time-unit=s", "--duration-unit=ms", "--decimal=comma")
	assert.EqualValues(t, 2, rows[0].PeakInFlight)
}

func TestSimulateRunsSettingsLikeTheSameOptions(t *testing.T) {
	file := simulationFile(t, "breakers.yaml", `
breakers:
  a: {failure_rate: 10%, probes: 1, mode: metrics-only}
sets:
  b: {open_max: 1s}
pools:
  left-out: {}
stacks:
  c: {breaker: a, attempts: 3, timeout: 100ms}
  d: {bulkhead: 5}
  queued: {bulkhead: 5, queue: 5}
`)
	got := simulated(t, "shards", "--no-baseline", "--settings", file)
	want := simulated(t, "shards", "--no-baseline", "--try=FailureRate(0.1), Probes(1)", "--try=PerShard, OpenFor(500ms, 1s)",
		"--try=FailureRate(0.1), Probes(1), Retry, Timeout(100ms)", "--try=NoBreaker, Bulkhead(5)")
	for i, name := range []string{"a", "b", "c", "d"} {
		want[i].Candidate = file + ": " + name
	}
	assert.Equal(t, want, got)
	assert.Equal(t, want[1:2], simulated(t, "shards", "--no-baseline", "--settings", file, "--entry=b"))

	for entry, problem := range map[string]string{"queued": "a Queue", "left-out": "a pool", "z": `entry called "z"`} {
		_, err := quickbreak(t, "simulate", "--settings", file, "--entry", entry)
		assert.ErrorContains(t, err, problem)
	}
}

func TestSimulateDraws(t *testing.T) {
	const name = `<script>&"$x$`
	scenario := simulationFile(t, "s.yaml", `{name: '`+name+`', rate: 50, phases: [{for: 5s}, {for: 5s, fail: 1}, {for: 9s}]}`)
	draw := func(file string) []byte {
		path := filepath.Join(t.TempDir(), file)
		simulated(t, scenario, "--plot", path)
		return cb.Must(os.ReadFile(path))
	}

	var svg struct {
		Text []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal(draw("t.svg"), &svg))
	assert.Contains(t, svg.Text, name+": defaults")

	picture, err := png.Decode(bytes.NewReader(draw("t.PNG")))
	require.NoError(t, err)
	var doomedPixels [2]int
	size := picture.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			if r, g, b, _ := picture.At(x, y).RGBA(); r>>8 == 0xd5 && g>>8 == 0x5e && b == 0 {
				doomedPixels[2*y/size.Y]++
			}
		}
	}
	assert.Greater(t, doomedPixels[0], 3*doomedPixels[1], "the upper row has no breaker")
}

func TestSimulateNamesWhatIsWrong(t *testing.T) {
	for want, args := range map[string][]string{
		`no scenario is called "outgae"; there are outage`: {"outgae"},
		"missing.yaml":                {"missing.yaml"},
		"seeds is 0":                  {"--seeds=0"},
		"--try: no option is called":  {"--try=Stal(1s)"},
		"leaves nothing to run":       {"--no-baseline"},
		`"gif", want svg or png`:      {"--plot=t.gif"},
		"--plot no/such/folder/t.svg": {"--plot=no/such/folder/t.svg"},
		"standard input: the file is": {"-"},
	} {
		out, err := quickbreak(t, append([]string{"simulate"}, args...)...)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, out)
	}
}
