package config_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/config"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

const ms, second = time.Millisecond, time.Second

func parse(t testing.TB, text string, profiles ...string) *config.File {
	t.Helper()
	f, err := config.Parse("f.yaml", []byte(text), profiles...)
	require.NoError(t, err)
	return f
}

func printed(t testing.TB, f *config.File) string {
	t.Helper()
	var out strings.Builder
	_, err := f.WriteTo(&out)
	require.NoError(t, err)
	return out.String()
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func breakerWith(opts ...cb.Option) cb.Config { return cb.Must(cb.New("", opts...)).Config() }

func stackWith(opts ...guard.Option) *guard.Config {
	return new(cb.Must(guard.New("", opts...)).Config())
}

func TestBreakerKeysMeanWhatTheOptionsDo(t *testing.T) {
	for _, c := range []struct {
		defaults, own string
		want          []cb.Option
	}{
		{"", "", nil},
		{
			"", `failure_rate: 0.3, min_calls: 7, time_window: 1m, buckets: 6, streak: 4, streak_over: 1s, slow_over: 2s, slow_rate: 0.9,
			stall: 3s, open_first: 4s, open_max: 5s, growth: 3, jitter: 0.4, honor_retry_after: 6s, probes: 9, probe_failures: 2, probe_lease: 7s, ramp_up: 8s`,
			[]cb.Option{
				cb.FailureRate(0.3), cb.MinCalls(7), cb.TimeWindow(time.Minute, 6), cb.Streak(4, second), cb.SlowCalls(2*second, 0.9),
				cb.Stall(3 * second), cb.OpenFor(4*second, 5*second), cb.Growth(3), cb.Jitter(0.4), cb.HonorRetryAfter(6 * second),
				cb.Probes(9), cb.ProbeFailures(2), cb.ProbeLease(7 * second), cb.RampUp(8 * second),
			},
		},
		{"", "Failure-Rate: 33.3 %, minCalls: 1_000, stall: '1m 30 S'", []cb.Option{cb.FailureRate(0.333), cb.MinCalls(1000), cb.Stall(90 * second)}},
		{"", "min_calls: 010", []cb.Option{cb.MinCalls(10)}},
		{"", "count_window: 5", []cb.Option{cb.CountWindow(5)}},
		{"", "streak: off", []cb.Option{cb.Streak(0, 0)}},
		{"", "open_first: 1h", []cb.Option{cb.OpenFor(time.Hour, time.Hour)}},
		{"", "open_max: 1ms", []cb.Option{cb.OpenFor(ms, ms)}},
		{"probes: 5, stall: 1s, timeout: 1s", "probes: 6", []cb.Option{cb.Probes(6), cb.Stall(second)}},
		{"time_window: 1m, buckets: 60", "count_window: 50", []cb.Option{cb.CountWindow(50)}},
		{"count_window: 50", "time_window: 1m", []cb.Option{cb.TimeWindow(time.Minute, 10)}},
		{"count_window: 50", "count_window: off", nil},
		{"slow_over: 1s, slow_rate: 1, streak: 9, streak_over: 1s, min_calls: 3", "consecutive: 2", []cb.Option{cb.Consecutive(2)}},
		{"slow_over: 1s, slow_rate: 1", "slow_over: off", nil},
		{"slow_rate: 0.8", "slow_over: 1s", []cb.Option{cb.SlowCalls(second, 0.8)}},
	} {
		f := parse(t, fmt.Sprintf("defaults: {%s}\nbreakers: {a: {%s}}\nstacks: {k: }", c.defaults, c.own))
		assert.Equal(t, breakerWith(c.want...), f.Lookup("a").Breaker, "%s over %s", c.own, c.defaults)
		assert.Empty(t, f.Notices)
	}
}

func TestStackKeysMeanWhatTheOptionsDo(t *testing.T) {
	for _, c := range []struct {
		defaults, own string
		want          []guard.Option
	}{
		{"backoff_max: 1s, queue: 5, queue_wait: 1s, rate_wait: 1s, retry_tokens: 50", "", nil},
		{
			"", `timeout: 1s, min_budget: 2s, bulkhead: 3, queue: 4, queue_wait: 5s, pool: yes, rate_limit: 6, rate_burst: 7, rate_wait: 8s,
			attempts: 9, backoff_base: 10s, backoff_max: 11s, max_retry_after: 12s, max_retrying: 13, retry_budget: 14%, retry_floor: 15,
			throttle_k: 16, throttle_window: 17s, adaptive_min: 18, adaptive_initial: 19, adaptive_max: 21, drill: 22%`,
			[]guard.Option{
				guard.Timeout(second), guard.MinBudget(2 * second), guard.Pool(3, 4), guard.Queue(4, 5*second), guard.RateLimit(6, 7), guard.RateWait(8 * second),
				guard.Attempts(9), guard.Backoff(10*second, 11*second), guard.MaxRetryAfter(12 * second), guard.MaxRetrying(13), guard.RetryBudget(0.14, 15),
				guard.ThrottleAt(16, 17*second), guard.AdaptiveRange(18, 19, 21), guard.Drill(0.22),
			},
		},
		{"", "throttle: true, adaptive: on", []guard.Option{guard.Throttle(), guard.Adaptive()}},
		{"", "adaptive_max: 10", []guard.Option{guard.AdaptiveRange(2, 10, 10)}},
		{"", "rate_limit: 0.5", []guard.Option{guard.RateLimit(0.5, 1)}},
		{"", "attempts: 3, retry_budget: off", []guard.Option{guard.Retry(), guard.RetryBudget(0, 0)}},
		{"retry_budget: 0.2", "attempts: 3, retry_tokens: 500", []guard.Option{guard.Retry(), guard.RetryTokens(500, 14, 5)}},
		{"retry_tokens: 9, retry_cost: 2, retry_throttled_cost: 3", "attempts: 3", []guard.Option{guard.Retry(), guard.RetryTokens(9, 2, 3)}},
		{"retry_tokens: 9, retry_cost: 2", "attempts: 3, retry_budget: 0.2", []guard.Option{guard.Retry(), guard.RetryBudget(0.2, 10)}},
		{"throttle_k: 3, bulkhead: 5, queue: 5", "throttle: off, bulkhead: off", nil},
	} {
		f := parse(t, fmt.Sprintf("defaults: {%s}\nstacks: {a: {%s}}", c.defaults, c.own))
		assert.Equal(t, stackWith(c.want...), f.Lookup("a").Stack, "%s over %s", c.own, c.defaults)
	}
}

func TestSetsAndPools(t *testing.T) {
	f := parse(t, `
defaults: {probes: 7, limit: 5, interval: 1m, mode: Metrics_Only}
sets:
  s: {idle_after: off, count_window: 30, keys: {7: {count_window: 4}}}
pools:
  p: {hosts: [b, a, b], count_window: 10, max_ejected: 0.5, deviations: 1, margin: 0.2, quorum_hosts: 3, quorum_calls: 9}
`)
	set := cb.Must(keyed.New[int]("", keyed.Limit(5), keyed.IdleAfter(0), keyed.Each(cb.Probes(7), cb.CountWindow(30)), keyed.For(7, cb.CountWindow(4))))
	assert.Equal(t, set.Config(), *f.Lookup("s").Set)
	assert.Equal(t, set.Config(), cb.Must(keyed.New[int]("", f.Lookup("s").SetOptions()...)).Config())
	pool := cb.Must(keyed.NewPool[int]("", nil, keyed.Interval(time.Minute), keyed.Each(cb.CountWindow(10)),
		keyed.MaxEjected(0.5), keyed.SuccessRate(1, 0.2), keyed.Quorum(3, 9)))
	assert.Equal(t, pool.Config(), *f.Lookup("p").Set)
	assert.Equal(t, []string{"a", "b"}, f.Lookup("p").Hosts)
	assert.Equal(t, cb.MetricsOnly, f.Lookup("p").Mode)
}

// A setting added to a Config without a key would be reset by every load.
func TestEverySettingHasAKeyAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/config.md")
	require.NoError(t, err)
	for _, c := range []reflect.Type{reflect.TypeFor[cb.Config](), reflect.TypeFor[keyed.Config](), reflect.TypeFor[guard.Config]()} {
		for field := range c.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "each" && key != "overrides" {
				parse(t, fmt.Sprintf("defaults: {%s: 0}\nx-: 0\n%s", key, unaffected(c)))
				assert.Contains(t, string(manual), "`"+key+"`")
			}
		}
	}
}

func unaffected(by reflect.Type) string {
	if by == reflect.TypeFor[guard.Config]() {
		return "breakers: {a: }"
	}
	return "stacks: {a: }"
}

func TestAnchorsAndMerges(t *testing.T) {
	f := parse(t, `
x-fast: &fast {probes: 1, stall: 1s}
x-calm: &calm {probes: 2, jitter: 0}
breakers:
  a: {<<: [*fast, *calm], stall: 2s}
  b: *calm
`)
	assert.Equal(t, breakerWith(cb.Probes(1), cb.Stall(2*second), cb.Jitter(0)), f.Lookup("a").Breaker)
	assert.Equal(t, breakerWith(cb.Probes(2), cb.Jitter(0)), f.Lookup("b").Breaker)
}

func TestMistakesHaveALineAndACause(t *testing.T) {
	const a = "breakers:\n  a:\n    "
	for text, want := range map[string]string{
		"":                                        "f.yaml: the file describes no",
		"# nothing\n---\n":                        "f.yaml: the file describes no",
		"defaults: {probes: 1}\nbreakers:":        "f.yaml: the file describes no",
		"- a":                                     `:1: "the file" is a list`,
		"braekers: {a: }":                         `:1: unknown key "braekers"; did you mean breakers?`,
		a + "failure_rat: 0.5":                    `:3: unknown key "failure_rat"; did you mean failure_rate?`,
		a + "failure_rate: 50":                    `:3: breaker "a": failure_rate is 50, want a fraction`,
		a + "failure_rate: 0,5":                   `:3: failure_rate is "0,5", want a fraction such as 0.25`,
		a + "growth: .nan":                        `:3: growth is ".nan"`,
		a + "min_calls: 1.000":                    `:3: min_calls is "1.000", want a whole number`,
		a + "min_calls: 99999999999":              `:3: min_calls is "99999999999"`,
		a + "stall: 500":                          `:3: stall is "500", want a time with its unit`,
		a + "stall: 1 5s":                         `:3: stall is "1 5s"`,
		a + "stall:":                              `:3: "stall" is empty`,
		a + "stall:1s":                            `:2: "a" is "stall:1s", want lines of "key: value", with a space`,
		a + "mode: open":                          `:3: mode is "open", want auto, forced-open`,
		a + "timeout: 1s":                         `:3: timeout is a setting of a stack`,
		a + "slow_rate: 0.5":                      `:3: breaker "a": slow_rate does nothing without slow_over`,
		a + "slow_over: 1s":                       `:3: breaker "a": slow_over/slow_rate is 1s at a rate of 0`,
		a + "min_calls: 10\n    count_window: 5":  `:3: breaker "a": min_calls is 10, want at most the 5 that count_window holds`,
		a + "consecutive: 1\n    time_window: 5s": `:4: time_window cannot go with the consecutive on line 3`,
		a + "min_calls: 1\n    minCalls: 2":       `:4: "minCalls" is given twice; it is also on line 3`,
		a + "\n  probes: 2":                       `:4: probes is where a name should be`,
		a + "\n  a:":                              `:4: "a" is given twice`,
		a + "\nsets: {a: }":                       `:4: set "a" has the name of the breaker on line 2`,
		a + "\n---\nsets: {b: }":                  `:5: a second document`,
		a + "probes: *n":                          `:3: not valid YAML: unknown anchor`,
		a + "# caf\xe9 \n":                        `:3: not valid YAML: invalid trailing UTF-8 octet; save the file as UTF-8`,
		"breakers:\n\ta:":                         `:2: not valid YAML: found character that cannot start any token; a line cannot be indented with a tab`,
		"breakers: &b {a: *b}":                    `:1: the alias "b" is inside its own anchor`,
		"sets: {a: }\nbreakers: {a/b: }":          `:2: breaker "a/b" has the name of a member of set "a"`,
		"sets:\n a: {limit: 0}":                   `:2: set "a": limit is 0`,
		"sets:\n a:\n  keys:\n   k: {probes: 0}":  `:4: set "a", key "k": probes is 0`,
		"pools:\n a: {hosts: []}":                 `:2: hosts wants a list`,
		"stacks:\n a: {breaker: b}":               `:2: stack "a": breaker is "b", want a name from breakers`,
		"stacks:\n a: {queue: 5}":                 `:2: stack "a": queue does nothing without bulkhead`,
		"defaults: {drill: 2}\nstacks:\n a:":      `:1: stack "a": drill is 2`,
	} {
		_, err := config.Parse("f.yaml", []byte(text))
		assert.ErrorContains(t, err, want, "%q", text)
		var mistake *config.Error
		assert.ErrorAs(t, err, &mistake)
	}
}

func TestSeveralMistakesAreToldTogether(t *testing.T) {
	_, err := config.Parse("f.yaml", []byte(repeat("breakers:\n", "  b%d: {probes: x}\n", 4000)))
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 21)
	assert.Contains(t, lines[19], "f.yaml:21: probes")
	assert.Contains(t, lines[20], "stopped after 20")
}

func TestARateWithNoWindowIsNoticed(t *testing.T) {
	f := parse(t, "pools:\n  a:\n    failure_rate: 0.2")
	require.Len(t, f.Notices, 1)
	assert.Equal(t, `f.yaml:3: pool "a": failure_rate does nothing without time_window or count_window`, f.Notices[0].String())
}

// repeat adds numbered copies of item to head, up to a size.
func repeat(head, item string, size int) string {
	text := []byte(head)
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, item, i)
	}
	return string(text)
}

func aliasBomb() string {
	text := "x-0: &a0 {k: v}\n"
	for i := range 40 {
		text += fmt.Sprintf("x-%d: &a%[1]d {<<: [*a%d, *a%[2]d], l: *a%[2]d}\n", i+1, i)
	}
	return text
}

func TestLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.yaml")
	text := "breakers: {a: }"
	text += strings.Repeat(" ", config.MaxSize-len(text))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := config.Read(path)
	assert.NoError(t, err)
	require.NoError(t, os.Truncate(path, 1<<30))
	_, err = config.Read(path)
	assert.ErrorContains(t, err, "over the limit of 4 MiB")

	_, err = config.Parse("f.yaml", []byte("breakers:\n  ? "+strings.Repeat("/", 1025)))
	assert.ErrorContains(t, err, "f.yaml:2: a name has 1025 bytes")

	for _, rest := range []string{"breakers: {a: *a40}", "resilience4j: *a40"} {
		_, err = config.Parse("f.yaml", []byte(aliasBomb()+rest))
		assert.ErrorContains(t, err, "with its aliases written out the file is over 1 MiB")
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	for _, name := range []string{"breakers.yaml", "application.yml"} {
		text := sample(t, name)
		want := printed(t, parse(t, text))
		wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
		require.NoError(t, err)
		for how, saved := range map[string]string{
			"with a BOM and CRLF":  "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"as UTF-16":            string(wide),
			"with no-break spaces": strings.ReplaceAll(text, " ", "\u00a0"),
			"between markers":      "---\n" + text + "---\n",
			"as check prints it":   want,
		} {
			assert.Equal(t, want, printed(t, parse(t, saved)), "%s %s", name, how)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{"null", "007", "a: b\n#c", "<<", "it's \"x\"", "a\u00a0b", strings.Repeat("long", 256)} {
		f := parse(t, fmt.Sprintf("breakers:\n  ? %q\n  :\nstacks:\n  s: {breaker: %[1]q}", name))
		again := parse(t, printed(t, f))
		assert.NotNil(t, again.Lookup(name))
		assert.Equal(t, name, again.Lookup("s").StackBreaker)
	}
}

func TestADefaultThatNothingInheritsIsNoticed(t *testing.T) {
	f := parse(t, "defaults:\n  probes: 2\n  timeout: 2s\nbreakers: {a: }")
	require.Len(t, f.Notices, 1)
	assert.Equal(t, "f.yaml:3: timeout in defaults does nothing, as the file has no entry that inherits it", f.Notices[0].String())
	assert.Len(t, parse(t, "defaults: {open_max: 1h}\npools: {a: }").Notices, 1)
}
