package telemetry

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbprom"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

// These are the parts of promtool's test file that are used here.
type (
	testFile struct {
		RuleFiles []string    `json:"rule_files"`
		Interval  string      `json:"evaluation_interval"`
		Tests     []testGroup `json:"tests"`
	}
	testGroup struct {
		Interval string      `json:"interval"`
		Series   []series    `json:"input_series"`
		Alerts   []alertTest `json:"alert_rule_test,omitempty"`
		Queries  []queryTest `json:"promql_expr_test"`
	}
	series struct {
		Series string `json:"series"`
		Values string `json:"values"`
	}
	alertTest struct {
		At     string  `json:"eval_time"`
		Name   string  `json:"alertname"`
		Alerts []alert `json:"exp_alerts"`
	}
	alert struct {
		Labels      map[string]string `json:"exp_labels"`
		Annotations map[string]string `json:"exp_annotations"`
	}
	queryTest struct {
		At      string   `json:"eval_time"`
		Query   string   `json:"expr"`
		Samples []sample `json:"exp_samples"`
	}
	sample struct {
		Labels string `json:"labels"`
		Value  int    `json:"value"`
	}
)

// A fault tells whether a dependency is down at a given second.
type fault func(second int) bool

func between(from, to int) fault { return func(s int) bool { return from <= s && s < to } }

// flapping is over between any two scrapes of the first ten minutes.
func flapping(s int) bool { return s < 600 && between(3, 6)(s%30) }

// record makes calls for half an hour, and returns what the exporter showed.
func record(t *testing.T, scrapeEvery int) (recorded []series) {
	synctest.Test(t, func(t *testing.T) {
		r, faults := registry.New(), map[*cb.Breaker]fault{}
		settings := []cb.Option{cb.Consecutive(1), cb.Probes(1), cb.Jitter(0)}
		for name, down := range map[string]fault{
			"healthy": between(0, 0), "brief": between(70, 170), "down": between(50, 900), "flapper": flapping,
			"twice": func(s int) bool { return between(70, 170)(s) || between(310, 410)(s) },
		} {
			b := cb.Must(cb.New(name, settings...))
			faults[b] = down
			require.NoError(t, r.AddBreaker(b))
		}
		// Each set has ten members and places for two.
		for name, down := range map[string]fault{"dead": between(50, 900), "shaky": flapping} {
			set := cb.Must(keyed.New[int](name, keyed.Each(settings...)))
			for key := range 10 {
				faults[set.Get(key)] = func(s int) bool { return key >= 6 && down(s) }
			}
			require.NoError(t, r.AddSet(set))
		}
		gatherer, values := viaPrometheus(r, cbprom.MaxMembers(2)), map[string][]string{}
		for second := range 1801 {
			for b, down := range faults {
				permit, _ := b.Allow()
				permit.Done(map[bool]error{true: io.EOF}[down(second)])
			}
			if second%scrapeEvery == 0 {
				page := gather(t, gatherer)
				for name := range page {
					if values[name] == nil {
						values[name] = slices.Repeat([]string{"_"}, second/scrapeEvery)
					}
				}
				for name := range values {
					value := "stale"
					if v, found := page[name]; found {
						value = fmt.Sprint(v)
					}
					values[name] = append(values[name], value)
				}
			}
			time.Sleep(time.Second)
		}
		for name, all := range values {
			recorded = append(recorded, series{name, strings.Join(all, " ")})
		}
	})
	return recorded
}

// firing expects these alerts, and no other, to have fired in the span up to at.
func firing(at, span string, alerts ...string) queryTest {
	test := queryTest{At: at, Query: "count by (alertname, name, set) (count_over_time(ALERTS[" + span + "]))"}
	for _, labels := range alerts {
		test.Samples = append(test.Samples, sample{labels, 1})
	}
	return test
}

func TestRules(t *testing.T) {
	promtool := rig.Need(t, "promtool")
	rules, err := filepath.Abs("../../cb/cbprom/rules.yml")
	require.NoError(t, err)
	const (
		down    = `{alertname="BreakerUnhealthy", name="down"}`
		dead    = `{alertname="BreakerSetUnhealthy", name="dead"}`
		flapper = `{alertname="BreakerFlapping", name="flapper"}`
		shaky   = `{alertname="BreakerSetFlapping", set="shaky"}`
	)
	says := func(at, name, label, value, severity, summary string) alertTest {
		labels := map[string]string{label: value, "severity": severity}
		return alertTest{at, name, []alert{{labels, map[string]string{"summary": summary}}}}
	}
	file := testFile{RuleFiles: []string{rules}, Interval: "30s"}
	for _, every := range []int{15, 60} {
		file.Tests = append(file.Tests, testGroup{
			Interval: fmt.Sprint(every, "s"), Series: record(t, every),
			Queries: []queryTest{
				firing("2m30s", "1h"),
				firing("3m", "1s", down, dead),
				firing("6m", "1s", down, dead, flapper, shaky),
				firing("16m", "1s", flapper, shaky),
				firing("25m", "1s"),
				firing("30m", "1h", down, dead, flapper, shaky),
			},
			Alerts: []alertTest{
				says("3m", "BreakerUnhealthy", "name", "down", "critical", "Breaker down has not been closed for 2m 10s"),
				says("3m", "BreakerSetUnhealthy", "name", "dead", "warning", "A breaker of set dead has not been closed for 2m 10s"),
				says("8m", "BreakerFlapping", "name", "flapper", "warning", "Breaker flapper keeps opening and closing"),
				says("8m", "BreakerSetFlapping", "set", "shaky", "warning", "Breakers of set shaky keep opening and closing: 2 of them"),
			},
		})
	}
	path := filepath.Join(t.TempDir(), "rules_test.json")
	text, err := json.Marshal(file)
	require.NoError(t, errors.Join(err, os.WriteFile(path, text, 0o600)))
	for _, args := range [][]string{{"check", "rules", rules}, {"test", "rules", path}} {
		output, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}
