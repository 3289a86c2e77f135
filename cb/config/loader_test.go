package config_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/config"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

var errDown = errors.New("down")

type rig struct {
	*config.Loader
	t        *testing.T
	registry *registry.Registry
}

func newRig(t *testing.T, opts ...config.Option) rig {
	r := registry.New()
	return rig{config.NewLoader(r, opts...), t, r}
}

func (r rig) load(text string) config.Report {
	r.t.Helper()
	report, err := r.Apply(parse(r.t, text))
	require.NoError(r.t, err)
	return report
}

func (r rig) names() (names []string) {
	for e := range r.registry.All() {
		names = append(names, e.Name)
	}
	return names
}

func fail(t *testing.T, b *cb.Breaker) {
	t.Helper()
	permit, err := b.Allow()
	require.NoError(t, err)
	permit.Done(errDown)
}

func TestLoadMakesLiveObjects(t *testing.T) {
	r := newRig(t)
	report, err := r.Load("testdata/breakers.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{"café-menu", "payments", "reports", "search", "shards"}, report.Added)
	assert.Equal(t, report.Added, r.names())

	payments := cb.Must(r.Breaker("payments"))
	assert.Equal(t, 500*ms, payments.Config().Stall)
	assert.Same(t, payments, cb.Must(r.Stack("payments")).Breaker())
	assert.Same(t, payments, cb.Must(r.Stack("reports")).Breaker())
	assert.Equal(t, cb.MetricsOnly, cb.Must(r.Breaker("café-menu")).Mode())
	assert.Equal(t, 10, cb.Must(r.Set("shards")).Get("shard-3").Config().Streak)
	assert.Equal(t, 2, cb.Must(r.Pool("search")).Len())
	_, err = r.Set("search")
	assert.ErrorIs(t, err, config.ErrNotFound)

	report, err = r.Load("testdata/breakers.yaml")
	require.NoError(t, err)
	assert.True(t, report.Quiet(), "%+v", report)
}

func TestReloadKeepsState(t *testing.T) {
	const file = "defaults: {open_first: 1h, min_calls: %d, bulkhead: %[1]d}\nbreakers: {a: }\nsets: {s: }\nstacks: {k: }\npools: {p: {hosts: [x, h%[1]d]}}"
	r := newRig(t)
	r.load(fmt.Sprintf(file, 9))
	a, member, stack, pool := cb.Must(r.Breaker("a")), cb.Must(r.Set("s")).Get("m"), cb.Must(r.Stack("k")), cb.Must(r.Pool("p"))
	fail(t, a)
	member.Trip()
	cb.Must(r.Breaker("p/x")).Trip()
	for range 2 {
		_, err := stack.Acquire(t.Context())
		require.NoError(t, err)
	}

	assert.Equal(t, []string{"a", "k", "p", "s"}, r.load(fmt.Sprintf(file, 2)).Changed)
	fail(t, a)
	assert.Equal(t, cb.Open, a.State(), "the failure from before the reload counts")
	assert.Equal(t, cb.Open, member.State())
	assert.Equal(t, 2, member.Config().MinCalls)
	assert.Equal(t, cb.Open, cb.Must(r.Breaker("p/x")).State())
	_, added := pool.Lookup("h2")
	assert.True(t, added)
	_, err := stack.Acquire(t.Context())
	assert.ErrorIs(t, err, guard.ErrBulkheadFull)

	r.load("breakers: {a: }")
	assert.Equal(t, breakerWith(), a.Config(), "a key that is dropped goes back to its default")
}

func TestAnOperatorsModeLastsUntilTheFilesChanges(t *testing.T) {
	const file = "defaults: {mode: %s, probes: %d}\nbreakers: {a: }\nsets: {s: }"
	r := newRig(t)
	r.load(fmt.Sprintf(file, "metrics-only", 1))
	breakers := []*cb.Breaker{cb.Must(r.Breaker("a")), cb.Must(r.Set("s")).Get("m")}
	for _, b := range breakers {
		assert.Equal(t, cb.MetricsOnly, b.Mode())
		b.SetMode(cb.ForcedOpen)
	}
	r.load(fmt.Sprintf(file, "metrics-only", 2))
	for _, b := range breakers {
		assert.Equal(t, cb.ForcedOpen, b.Mode())
	}
	r.load(fmt.Sprintf(file, "auto", 2))
	for _, b := range breakers {
		assert.Equal(t, cb.Auto, b.Mode())
	}
}

func TestTheProgramsOptionsSurviveAReload(t *testing.T) {
	var events []string
	ignore := func(error) cb.Outcome { return cb.Ignored }
	r := newRig(t,
		config.Each(cb.OnTransition(func(e cb.Event) { events = append(events, e.To.String()) })),
		config.For("a", cb.Classify(ignore)), config.For("s", cb.Classify(ignore)), config.ForStack("k", guard.Classify(ignore)),
	)
	r.load("breakers: {a: }\nsets: {s: }\nstacks: {k: }")
	r.load("defaults: {consecutive: 1, attempts: 3}\nbreakers: {a: , late: }\nsets: {s: }\nstacks: {k: }")
	for _, b := range []*cb.Breaker{cb.Must(r.Breaker("a")), cb.Must(r.Set("s")).Get("m")} {
		fail(t, b)
		assert.Equal(t, cb.Closed, b.State())
		b.Trip()
	}
	fail(t, cb.Must(r.Breaker("late")))
	assert.Equal(t, []string{"open", "open", "open"}, events)

	attempt, err := cb.Must(r.Stack("k")).Acquire(t.Context())
	require.NoError(t, err)
	attempt.Finish(errDown)
	_, retried := attempt.Retry()
	assert.False(t, retried)
}

func TestOptionsThatTheFileWouldUndoAreRefused(t *testing.T) {
	for _, opt := range []config.Option{config.Each(cb.Probes(9)), config.EachStack(guard.Retry())} {
		r := newRig(t, opt)
		_, err := r.Apply(parse(t, "breakers: {a: }\nstacks: {a: }"))
		assert.ErrorContains(t, err, "belongs to the file")
		assert.Empty(t, r.names())
	}
}

func TestNamesComeAndGo(t *testing.T) {
	const whole = "breakers: {a: {mode: forced-open}, b: , unheld: }\nstacks: {a: , b: }"
	r := newRig(t)
	r.load(whole)
	a, b, stack := cb.Must(r.Breaker("a")), cb.Must(r.Breaker("b")), cb.Must(r.Stack("a"))
	unheld := weak.Make(cb.Must(r.Breaker("unheld")))

	report := r.load("breakers: {b: , c: }\nstacks: {a: {breaker: c}}")
	assert.Equal(t, config.Report{Added: []string{"c"}, Changed: []string{"a", "b"}, Removed: []string{"unheld"}}, report)
	assert.Equal(t, []registry.Entry{{Name: "a", Stack: stack}, {Name: "b", Breaker: b}}, []registry.Entry{r.entry("a"), r.entry("b")})
	assert.Equal(t, "c", stack.Breaker().Name())
	assert.Equal(t, cb.Auto, a.Mode(), "the file's mode leaves with the name")
	runtime.GC()
	assert.Nil(t, unheld.Value())

	r.load("breakers: {b: }")
	r.load(whole)
	assert.Equal(t, registry.Entry{Name: "a", Breaker: a, Stack: stack}, r.entry("a"))
	assert.Same(t, a, stack.Breaker())
	assert.Equal(t, cb.ForcedOpen, a.Mode())
}

func (r rig) entry(name string) registry.Entry {
	e, _ := r.registry.Lookup(name)
	return e
}

func TestWhatTheProgramRegisteredTakesTheFilesSettings(t *testing.T) {
	r := newRig(t)
	shards := cb.Must(keyed.New[int]("shards"))
	require.NoError(t, r.registry.AddSet(shards))
	r.load("sets: {shards: {probes: 5, keys: {7: {probes: 6}}}}")
	assert.Equal(t, 5, shards.Get(1).Config().Probes)
	assert.Equal(t, 6, shards.Get(7).Config().Probes)
	r.load("breakers: {a: }")
	assert.Equal(t, []string{"a", "shards"}, r.names())
}

func TestARefusedReloadChangesNothing(t *testing.T) {
	const changed = "defaults: {probes: 9, mode: disabled, timeout: 9s}\nbreakers: {a: , added: %s}\n"
	for text, want := range map[string]string{
		"":      "describes no",
		"{a: [": "not valid YAML",
		fmt.Sprintf(changed, "") + "sets: {gone: }":                                   `:3: set "gone": the program is using a breaker of this name`,
		fmt.Sprintf(changed, "") + "stacks: {k: {}}":                                  `:3: stack "k": a stack in use cannot lose its breaker`,
		fmt.Sprintf(changed, "") + "stacks: {k: {breaker: a, pool: on, bulkhead: 1}}": "cannot become a pool",
		fmt.Sprintf(changed, "") + "pools: {mine: {hosts: [a]}}":                      "does not have strings for hosts",
		fmt.Sprintf(changed, ", mine/1: "):                                            `:2: breaker "mine/1": registry: duplicate name`,
	} {
		r := newRig(t)
		require.NoError(t, r.registry.AddSet(cb.Must(keyed.NewPool("mine", []int{1}))))
		const first = "breakers: {a: , gone: }\nstacks: {k: {breaker: a}}"
		r.load(first)
		path := filepath.Join(t.TempDir(), "f.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))

		_, err := r.Load(path)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, []string{"a", "gone", "k", "mine"}, r.names())
		assert.Equal(t, cb.Auto, cb.Must(r.Breaker("a")).Mode())
		assert.True(t, r.load(first).Quiet(), want)
	}
}

func TestReloadsLoseNoCall(t *testing.T) {
	r := newRig(t)
	files := []*config.File{
		parse(t, "breakers: {a: }\nstacks: {a: {bulkhead: 8}}"),
		parse(t, "breakers: {a: {count_window: 9}, b: }\nstacks: {a: {attempts: 2}}"),
	}
	cb.Must(r.Apply(files[0]))
	stack := cb.Must(r.Stack("a"))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range 200 {
				attempt, err := stack.Acquire(t.Context())
				assert.NoError(t, err)
				_, err = r.Apply(files[i%2])
				assert.NoError(t, err)
				attempt.Finish(nil)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 800, stack.Breaker().Totals().Successes)
}

func TestWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, path := newRig(t), filepath.Join(t.TempDir(), "f.yaml")
		told := make(chan string, 10)
		after := func(text string, reads int) (log []string) {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			time.Sleep(time.Duration(reads) * second)
			synctest.Wait()
			for len(told) > 0 {
				log = append(log, <-told)
			}
			return log
		}
		after("breakers: {a: }", 0)
		cb.Must(r.Load(path))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go r.Watch(ctx, path, second, func(report config.Report, err error) { told <- fmt.Sprint(report.Added, report.Removed, err != nil) })

		assert.Empty(t, after("breakers: {a: }", 5))
		assert.Empty(t, after("breakers:\n  b:\n", 1), "a half-written file")
		assert.Equal(t, []string{"[b] [] false"}, after("breakers:\n  b:\n  a:\n", 2))
		assert.Equal(t, []string{"[] [] true"}, after("", 9), "a broken file is told once")
		assert.Equal(t, []string{"[] [b] false"}, after("breakers: {a: }", 2))
	})
}
