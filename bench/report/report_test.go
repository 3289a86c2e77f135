package report_test

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quickbreak-go/quickbreak/bench/report"
)

// runs returns six results whose median is ns, from 5% below it to 5% above.
func runs(name string, ns float64) (lines string) {
	for _, scale := range []float64{0.95, 1.05, 1, 1, 0.99, 1.01} {
		lines += fmt.Sprintf("Benchmark%s \t 1000\t %.3f ns/op\t 0 allocs/op\n", name, ns*scale)
	}
	return lines
}

func read(t *testing.T, inputs ...string) *report.Results {
	t.Helper()
	r := new(report.Results)
	for _, input := range inputs {
		require.NoError(t, r.Read("in.txt", strings.NewReader(input)))
	}
	return r
}

// text returns the report with single spaces between its columns.
func text(t *testing.T, r *report.Results) (squeezed string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteText(&out))
	for line := range strings.Lines(out.String()) {
		squeezed += strings.Join(strings.Fields(line), " ") + "\n"
	}
	return squeezed
}

func TestRatiosAndIntervals(t *testing.T) {
	got := text(t, read(t, runs("A/impl=quickbreak/n=1", 10)+runs("A/impl=failsafe-go/n=1", 50)+runs("A/impl=mutex/n=1", 10)+
		runs("A/impl=quickbreak/n=1-16", 4)+runs("A/impl=failsafe-go/n=1-16", 2)))
	assert.Contains(t, got, `A/n=1
Cores Implementation ns per call Runs Ratio
1 quickbreak 10.0 ± 5% 6 –
1 failsafe-go 50.0 ± 5% 6 5.0× (4.5–5.5)
1 mutex 10.0 ± 5% 6 ~1.0× (0.90–1.1)
16 quickbreak 4.00 ± 5% 6 –
16 failsafe-go 2.00 ± 5% 6 0.50× (0.45–0.55)
`)
	assert.NotContains(t, got, "too few")
}

func TestOneRunGivesNoInterval(t *testing.T) {
	got := text(t, read(t, "BenchmarkA/impl=quickbreak 1 4 ns/op\nBenchmarkA/impl=b 1 9 ns/op\nBenchmarkPlain-2 1 1234567 ns/op"))
	assert.Contains(t, got, "1 b 9.00 1 2.2×\n")
	assert.Contains(t, got, "2 – 1230000 1 –\n")
	assert.Contains(t, got, "-count 6")
}

func TestPoolsOnlyAPackageAndItsPeers(t *testing.T) {
	in := func(pkg string, ns float64) string { return "pkg: " + pkg + "\n" + runs("A/impl=quickbreak", ns) }
	got := text(t, read(t, in("m/bench", 10), in("m/bench/peers", 10), in("m/other", 70)))
	assert.Regexp(t, `m/bench A\n.*\n1 quickbreak 10.0 ± \d% 12 –\n\nm/other A\n.*\n1 quickbreak 70.0`, got)
}

func TestReadsOutputAsPeopleSaveIt(t *testing.T) {
	clean := "goos: linux\ngoarch: amd64\ncpu: EPYC\n" + runs("A/impl=quickbreak", 10) + runs("A/impl=mutex", 50) + "PASS\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"byte order mark": "\uFEFF" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"indented":        strings.ReplaceAll(clean, "\n", "  \n    "),
		"no-break spaces": strings.ReplaceAll(clean, " ", "\u00a0"),
		"in a code fence": "$ go test -bench .\n```\n" + clean + "```",
	} {
		assert.Equal(t, text(t, read(t, clean)), text(t, read(t, saved)), name)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	good := "cpu: EPYC\n" + runs("A/impl=quickbreak", 10)
	for input, want := range map[string]string{
		"":                                 "bad.txt: no benchmark results",
		`{"Action":"start"}`:               "bad.txt: no benchmark results",
		good + "BenchmarkA 10 4,5 ns/op":   "bad.txt:8: parsing measurement",
		good + "BenchmarkA 10 4.5":         "bad.txt:8: missing units",
		good + "BenchmarkA 10 NaN ns/op":   "bad.txt:8: a time is negative, infinite or not a number",
		good + "BenchmarkA 10 -1 ns/op":    "bad.txt:8: a time is negative",
		good + "--- FAIL: BenchmarkB\n":    "the run failed at BenchmarkB",
		"cpu: M3\nBenchmarkA 10 4.5 ns/op": `bad.txt:2: cpu is "M3", but "EPYC"`,
	} {
		r := read(t, good)
		assert.ErrorContains(t, r.Read("bad.txt", strings.NewReader(input)), want)
		assert.Equal(t, text(t, read(t, good)), text(t, r))
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	var many strings.Builder
	for i := range 1025 {
		fmt.Fprintf(&many, "BenchmarkA/impl=n%d 1 1 ns/op\n", i)
	}
	assert.ErrorContains(t, new(report.Results).Read("many", strings.NewReader(many.String())), "many:1025: more than 1024")
	assert.ErrorContains(t, new(report.Results).Read("pipe", endless{}), "limit of 16 MiB")
}

func fullRun() (out string) {
	for _, load := range []string{"healthy", "failing", "open"} {
		for impl, ns := range map[string]float64{"quickbreak": 5, "mutex": 50, "rwmutex": 40, "fast": 30, "slow": 90} {
			name := "Core/window=time/api=allow/case=" + load + "/impl=" + impl
			out += runs(name, ns) + runs(name+"-2", ns-3)
		}
	}
	return out + runs("Floor/case=uncontended/impl=atomic-add", 4) +
		runs("X/k=a|b/impl=quickbreak", 10) + runs("X/k=a|b/impl=none", 1) + runs("X/k=a|b/impl=quickbreak-keyed", 2) + runs("X/k=a|b/impl=fast", 15) +
		"BenchmarkTail/case=healthy/impl=quickbreak-2 1 60 p99.9-ns 0 p50-ns\n" +
		"BenchmarkTail/case=healthy/impl=mutex-2 1 6000 p99.9-ns 80 p50-ns\n"
}

func TestFigures(t *testing.T) {
	page, err := read(t, fullRun()).Figures("img")
	require.NoError(t, err)
	for _, want := range []string{
		"| Healthy | 5.00 / 2.00 | 6.0× / 14× | 8.0× / 1",
		"costs 1.2× one uncontended atomic add",
		"p99.9 is 60.0 ns, timer included, against 6000 ns with a `sync.Mutex`",
		"up to 2 cores. Nothing was measured beyond that.",
		"| 2 | mutex | 80.0 | 6000 | 100× |",
		"| --- |\n| X/k=a\\|b | 1 | 10.0 | fast, 15.0 | 1.5× (1.4–1.7) |\n\n",
		"| k=a\\|b | 10.0 | 0 | 1.00 | 1.5× (1.4–1.7) fast |\n",
	} {
		assert.Contains(t, page, want)
	}
	_, err = read(t, runs("A", 1)).Headline("img")
	assert.ErrorContains(t, err, "lack BenchmarkCore/window=time/api=allow/case=healthy")
}

func TestSplice(t *testing.T) {
	doc, err := report.Splice("a\n<!-- figures -->\nold\n<!-- /figures -->\nz\n", "new\n")
	require.NoError(t, err)
	assert.Equal(t, "a\n<!-- figures -->\n\nnew\n<!-- /figures -->\nz\n", doc)
	for _, bad := range []string{"", "<!-- figures -->", "<!-- /figures -->\n<!-- figures -->", doc + doc} {
		_, err := report.Splice(bad, "new")
		assert.ErrorContains(t, err, "want one line", bad)
	}
}

func TestPlots(t *testing.T) {
	for input, want := range map[string][]string{
		fullRun():               {"throughput.png", "latency.png"},
		"BenchmarkA 1 5 ns/op":  {"throughput.png"},
		"BenchmarkA 1 0 ns/op":  {"throughput.png"},
		"BenchmarkA 1 0 p50-ns": {"latency.png"},
		"BenchmarkA 1 5 B/op":   nil,
	} {
		paths, err := read(t, input).WritePlots(filepath.Join(t.TempDir(), "new"))
		require.NoError(t, err)
		require.Len(t, paths, len(want))
		for i, path := range paths {
			assert.Equal(t, want[i], filepath.Base(path))
			f, err := os.Open(path)
			require.NoError(t, err)
			size, err := png.DecodeConfig(f)
			require.NoError(t, err)
			assert.Greater(t, size.Width, size.Height)
			require.NoError(t, f.Close())
		}
	}
}

func ExampleSplice() {
	doc, _ := report.Splice("<!-- figures -->\nstale\n<!-- /figures -->", "fresh\n")
	fmt.Println(doc)
	// Output:
	// <!-- figures -->
	//
	// fresh
	// <!-- /figures -->
}
