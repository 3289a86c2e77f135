package main

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// controlled is a service on loopback with a control page at /ops/.
type controlled struct {
	t        *testing.T
	root     string
	payments *cb.Breaker
	orders   *keyed.Set[string]
}

func startControlled(t *testing.T) controlled {
	s := controlled{t: t, payments: cb.Must(cb.New("payments")), orders: cb.Must(keyed.New[string]("orders"))}
	r := registry.New()
	require.NoError(t, r.AddBreaker(s.payments))
	require.NoError(t, r.AddSet(s.orders))
	mux := http.NewServeMux()
	mux.Handle("/ops/", cb.Must(admin.New(r, admin.Logger(slog.New(slog.DiscardHandler)), admin.Authorize(func(r *http.Request) (string, bool) {
		_, password, _ := r.BasicAuth()
		return "on-call", r.Header.Get("Authorization") == "Bearer sesame" || r.Header.Get("X-Key") == "a,b" || password == "sesame"
	}))))
	mux.Handle("/moved/", http.RedirectHandler("/ops/api/breakers", http.StatusFound))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.root = server.URL
	t.Setenv("QUICKBREAK_URL", s.root+"/ops/")
	t.Setenv("QUICKBREAK_TOKEN", "sesame")
	return s
}

func (s controlled) ctl(args ...string) string {
	s.t.Helper()
	out, err := quickbreak(s.t, append([]string{"ctl"}, args...)...)
	require.NoError(s.t, err)
	return out
}

func TestCtlTakesEachAction(t *testing.T) {
	s := startControlled(t)
	for _, step := range []struct {
		verb  string
		mode  cb.Mode
		state cb.State
	}{
		{"force-open", cb.ForcedOpen, cb.Open}, {"disable", cb.Disabled, cb.Closed}, {"observe", cb.MetricsOnly, cb.Closed},
		{"auto", cb.Auto, cb.Closed}, {"trip --for 1h", cb.Auto, cb.Open}, {"reset", cb.Auto, cb.Closed},
	} {
		out := s.ctl(append(strings.Fields(step.verb), "payments")...)
		assert.Equal(t, "payments: "+strings.ReplaceAll(step.verb, "--", "")+" by on-call\n", out)
		assert.Equal(t, step.mode, s.payments.Mode(), step.verb)
		assert.Equal(t, step.state, s.payments.State(), step.verb)
	}
	assert.Regexp(t, `(?s)payments  force-open by on-call\n.*payments  closed -> open \(forced\)\n.*open -> closed \(reset\)\n$`, s.ctl("history"))
	assert.Equal(t, "No recent transitions or actions.\n", s.ctl("history", "orders"))
}

func TestCtlListsAndShows(t *testing.T) {
	s := startControlled(t)
	for _, outcome := range []cb.Outcome{cb.Success, cb.Success, cb.Success, cb.Failure} {
		permit, _ := s.payments.Allow()
		permit.Record(outcome)
	}
	assert.Regexp(t, `^orders/eu: force-open for 1h by on-call: migration\nThe set had no such key.*\nAt .* it becomes auto.\n$`,
		s.ctl("force-open", "orders/eu", "--for", "1h", "--note", "migration"))

	list := s.ctl("list")
	assert.Regexp(t, `^NAME .*\norders/eu +open +forced-open \(auto in \w+\) .* forced, unhealthy for .*\npayments +closed +auto +4 +25.0% `, list)
	assert.Regexp(t, `\norders +set +1 +1 +auto\n`, list)
	assert.Contains(t, list, "Showing 2 of 2 that match. Of all 2: 1 open, 0 half-open, 1 closed; 1 overridden.")
	assert.NotContains(t, s.ctl("list", "PAY"), "orders")
	assert.NotContains(t, s.ctl("list", "--show", "open"), "payments")
	assert.Regexp(t, `(?s)3 succeeded, 1 failed.*calls +·*█·*\n +failures +·*▂·*\n.*time window +10s\n`, s.ctl("show", "payments"))
	assert.Regexp(t, `(?s)limit +10000\n.*orders/eu +force-open`, s.ctl("show", "orders"))

	var l admin.Listing
	require.NoError(t, json.Unmarshal([]byte(s.ctl("--json", "list", "--limit=1", "--offset=1")), &l))
	require.Len(t, l.Breakers, 1)
	assert.Equal(t, "payments", l.Breakers[0].Name)
}

func TestCtlQuotesNamesThatATerminalWouldActOn(t *testing.T) {
	s := startControlled(t)
	const name = "orders/\x1b[2J\t&?#"
	for _, args := range [][]string{{"trip", name}, {"list"}, {"show", name}, {"history"}} {
		out := s.ctl(args...)
		assert.Contains(t, out, `"orders/\x1b[2J\t&?#"`)
		assert.NotContains(t, out, "\x1b")
	}
}

func TestCtlTakesAnAddressAndALoginAsPeopleGiveThem(t *testing.T) {
	s := startControlled(t)
	s.ctl("--url", s.root+"/ops", "reset", "payments")
	s.ctl("--url", " "+s.root+"/ops/#name=geo\n", "reset", "payments")
	s.ctl("--token=", "-H", "X-Key: a,b", "reset", "payments")
	s.ctl("--token=", "--url", strings.Replace(s.root, "//", "//me:sesame@", 1)+"/ops/", "reset", "payments")
}

func TestCtlSaysWhatWentWrong(t *testing.T) {
	s := startControlled(t)
	for args, want := range map[string]string{
		"disable paymnts":                               `no breaker or set is named "paymnts"`,
		"disable payments --for 10":                     `for is "10", want a duration`,
		"disable payments --token wrong":                "not authorized",
		"disable payments -H oops":                      "--header has no colon",
		"disable payments --url ops":                    "--url is not an address",
		"disable payments --url " + s.root + "/nowhere": "answered 404 Not Found",
		"disable payments --url " + s.root + "/moved":   "answered 302 Found",
		"reset payments --for 1m":                       "unknown flag --for",
		"list --limit 0":                                `limit is "0", want 1 to 10000`,
	} {
		out, err := quickbreak(t, strings.Fields("ctl "+args)...)
		require.ErrorContains(t, err, want, args)
		assert.Empty(t, out)
	}
	assert.Equal(t, cb.Auto, s.payments.Mode())
}
