package cbprom_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbprom"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/metrics"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// serve exports r over HTTP, and returns a function that scrapes it.
func serve(t *testing.T, r *registry.Registry, opts ...cbprom.Option) (scrape func() string) {
	gatherer := prometheus.NewPedanticRegistry()
	require.NoError(t, gatherer.Register(cb.Must(cbprom.NewCollector(r, opts...))))
	server := httptest.NewServer(promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{}))
	t.Cleanup(server.Close)
	return func() string {
		response, err := server.Client().Get(server.URL)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode, "%s", body)
		return string(body)
	}
}

// everything returns a registry that has a series of every metric, under the given name.
func everything(t *testing.T, name string) (*registry.Registry, *cb.Breaker, *keyed.Set[string]) {
	r, b, set := registry.New(), cb.Must(cb.New(name)), cb.Must(keyed.New[string](name+"s"))
	stack := cb.Must(guard.New(name, guard.Breaker(b), guard.Timeout(time.Second), guard.Pool(2, 2), guard.RateLimit(10, 10),
		guard.Retry(), guard.RetryTokens(500, 5, 10), guard.Throttle(), guard.Adaptive(), guard.Drill(0.1)))
	require.NoError(t, errors.Join(r.AddStack(stack), r.AddSet(set)))
	set.Get("a")
	return r, b, set
}

func TestScrape(t *testing.T) {
	r, b, set := everything(t, "order")
	scrape := serve(t, r, cbprom.MaxMembers(1))
	permit, _ := b.Allow()
	permit.Done(io.EOF)
	set.Get("z").TripFor(time.Hour)
	page := scrape()
	assert.Subset(t, strings.Split(page, "\n"), []string{
		`# TYPE quickbreak_breaker_calls_total counter`,
		`quickbreak_breaker_calls_total{name="order",outcome="failure",set=""} 1`,
		`# TYPE quickbreak_breaker_window_failure_ratio gauge`,
		`quickbreak_breaker_window_failure_ratio{name="order",set=""} 1`,
		`quickbreak_breaker_unhealthy_seconds{name="order",set=""} 0`,
		`quickbreak_breaker_state{name="orders/z",set="orders",state="open"} 1`,
		`quickbreak_set_members{name="orders",state="closed"} 1`,
		`quickbreak_set_omitted_members{name="orders"} 1`,
		`quickbreak_guard_limit{layer="bulkhead",name="order"} 2`,
		`quickbreak_guard_retry_tokens{name="order"} 500`,
	})
	assert.NotContains(t, page, "orders/a")
}

func TestEveryMetricPassesPromlintAndIsDocumented(t *testing.T) {
	r, _, _ := everything(t, "order")
	page := serve(t, r)()
	require.Equal(t, len(metrics.All()), strings.Count(page, "# TYPE "))
	problems, err := promlint.New(strings.NewReader(page)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)

	manual, err := os.ReadFile("../../docs/metrics.md")
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the module is published without the manual")
	}
	require.NoError(t, err)
	for line := range strings.Lines(page) {
		if words := strings.Fields(line); words[1] == "TYPE" {
			suffix := strings.SplitN(words[2], "_", 3)[2]
			assert.Contains(t, string(manual), "`"+suffix+"`", "%s is not in the manual", words[2])
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"a\"} 1\nforged 1": `"a\"} 1\nforged 1"`,
		"a\xff":            `"\"a\\xff\""`,
	} {
		r, _, set := everything(t, name)
		set.Get(name)
		assert.Contains(t, serve(t, r)(), "quickbreak_breaker_trips_total{name="+want+`,set=""} 0`)
	}
}

func TestSeriesFollowTheRegistry(t *testing.T) {
	r, b, set := everything(t, "order")
	scrape := serve(t, r)
	b.SetMode(cb.ForcedOpen)
	set.Get("a").Trip()
	require.Contains(t, scrape(), `mode="forced-open"`)

	r.Remove("order")
	r.Remove("orders")
	again := cb.Must(keyed.New[string]("orders"))
	again.Get("a")
	require.NoError(t, errors.Join(r.AddBreaker(cb.Must(cb.New("order"))), r.AddSet(again)))
	page := scrape()
	assert.NotContains(t, page, `mode="forced-open"`)
	assert.NotContains(t, page, "quickbreak_guard")
	assert.Contains(t, page, `quickbreak_breaker_mode{mode="auto",name="order",set=""} 1`)
	assert.Contains(t, page, `quickbreak_breaker_trips_total{name="orders/a",set="orders"} 0`)

	r.Remove("order")
	r.Remove("orders")
	assert.Empty(t, scrape())
}

func TestBadInput(t *testing.T) {
	_, err := cbprom.NewCollector(registry.New(), cbprom.MaxMembers(-1))
	assert.EqualError(t, err, "cbprom: MaxMembers is -1, want 0 or more")
}

func TestTwoRegistriesUnderALabel(t *testing.T) {
	gatherer := prometheus.NewPedanticRegistry()
	for _, app := range []string{"one", "two"} {
		r, _, _ := everything(t, "order")
		prometheus.WrapRegistererWith(prometheus.Labels{"app": app}, gatherer).MustRegister(cb.Must(cbprom.NewCollector(r)))
	}
	assert.NoError(t, testutil.GatherAndCompare(gatherer, strings.NewReader(`
# HELP quickbreak_set_omitted_members Breakers of the set that have no series of their own.
# TYPE quickbreak_set_omitted_members gauge
quickbreak_set_omitted_members{app="one",name="orders"} 0
quickbreak_set_omitted_members{app="two",name="orders"} 0
`), "quickbreak_set_omitted_members"))
}
