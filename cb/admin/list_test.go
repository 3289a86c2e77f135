package admin_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func TestListingIsWorstFirstAndFilters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t)
		s.add("forced").SetMode(cb.ForcedOpen)
		s.add("probing").TripFor(time.Second)
		s.add("open-long").TripFor(time.Hour)
		time.Sleep(time.Second)
		s.add("open-just").TripFor(time.Hour)
		s.add("Off").SetMode(cb.Disabled)
		call(s.add("streak", cb.Consecutive(5)), 0, 1)
		call(s.db.Get("b"), 9, 1)
		call(s.pay, 6, 4)

		for query, want := range map[string][]string{
			"":                        {"open-long", "open-just", "probing", "forced", "pay", "streak", "db/b", "Off", "db/a"},
			"offset=2&limit=2":        {"probing", "forced"},
			"offset=9":                nil,
			"filter=oFF":              {"Off"},
			"filter=+long+OPEN":       {"open-long"},
			"filter=.*":               nil,
			"show=open":               {"open-long", "open-just", "forced"},
			"show=half-open":          {"probing"},
			"show=overridden":         {"forced", "Off"},
			"show=closed&filter=db/a": {"db/a"},
		} {
			l := s.list(query)
			assert.Equal(t, want, names(l), query)
			assert.Equal(t, admin.Census{All: 9, Open: 3, HalfOpen: 1, Closed: 5, Overridden: 2}, l.Census)
		}
		assert.Equal(t, 2, s.list("filter=db&limit=1").Matched)
	})
}

func TestEveryPageIsASliceOfTheWholeRanking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, random := newService(t), rand.New(rand.NewPCG(1, 2))
		for i := range 500 {
			call(s.db.Get(fmt.Sprint(i)), random.IntN(20), random.IntN(15))
		}
		all := names(s.list("limit=10000"))
		require.Len(t, all, 503)
		for offset := 0; offset < len(all); offset += 37 {
			assert.Equal(t, all[offset:min(offset+7, len(all))], names(s.list(fmt.Sprint("limit=7&offset=", offset))))
		}
	})
}

func TestGroupsAreWorstFirstAndBounded(t *testing.T) {
	s := newService(t)
	require.NoError(t, s.breakers.AddSet(cb.Must(keyed.NewPool("hosts", []string{"x"}))))
	require.NoError(t, s.breakers.AddStack(cb.Must(guard.New("db"))))
	for i := range 100 {
		require.NoError(t, s.breakers.AddStack(cb.Must(guard.New(fmt.Sprint("stack-", i)))))
	}
	s.act("force-open hosts")
	l := s.list("")
	assert.Equal(t, []admin.Group{
		{Name: "hosts", Kind: "pool", Mode: cb.ForcedOpen, Census: admin.Census{All: 1, Open: 1, Overridden: 1}},
		{Name: "db", Kind: "set, stack", Census: admin.Census{All: 2, Closed: 2}},
		{Name: "stack-0", Kind: "stack"},
	}, l.Groups[:3])
	assert.Equal(t, []int{100, 2}, []int{len(l.Groups), l.MoreGroups})
}

func TestBarsAreTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t)
		fine := s.add("fine", cb.TimeWindow(time.Hour, 3600))
		call(fine, 1, 2)
		time.Sleep(time.Second)
		call(fine, 1, 0)
		time.Sleep(2 * time.Minute)
		call(fine, 5, 0)
		want := make([]cb.Counts, 30)
		want[28], want[29] = cb.Counts{Successes: 2, Failures: 2}, cb.Counts{Successes: 5}
		assert.Equal(t, want, s.detail("fine").Breaker.Stats.Bars)

		call(s.pay, 3, 1)
		assert.Equal(t, s.pay.Buckets(), s.list("filter=pay").Breakers[0].Bars)
	})
}

func TestDetail(t *testing.T) {
	s := newService(t)
	require.NoError(t, s.db.Reconfigure(keyed.ForText("a", cb.Probes(7))))
	require.NoError(t, s.breakers.AddStack(cb.Must(guard.New("db", guard.Timeout(time.Second)))))
	s.add("db2").Trip()
	s.act("trip db/a 1h")

	member := s.detail("db/a")
	assert.Equal(t, "db", member.Breaker.Stats.Set)
	assert.Equal(t, s.db.Get("a").Config(), member.Breaker.Config)
	assert.Equal(t, admin.Section{Title: "Totals", Fields: []admin.Field{{Name: "trips", Value: "1"}}}, member.Sections[0])
	assert.Contains(t, member.Sections[1].Fields, admin.Field{Name: "time window", Value: "10s"})
	assert.Empty(t, s.detail("db/b").Transitions)

	set := s.detail("db")
	assert.Equal(t, 1, set.Set.Stats.Open)
	assert.Equal(t, time.Second, set.Stack.Config.Timeout)
	assert.Contains(t, set.Sections[1].Fields, admin.Field{Name: "overrides", Value: "a"})
	require.Len(t, set.Transitions, 1)
	assert.Equal(t, member.Transitions, set.Transitions)
}

func TestHistoryIsBounded(t *testing.T) {
	s := newService(t)
	s.pay.TripFor(time.Hour)
	for range 16_383 {
		s.db.Get("a").Reset()
	}
	assert.Len(t, s.detail("pay").Transitions, 1)
	s.db.Get("b").TripFor(time.Hour)
	assert.Empty(t, s.detail("pay").Transitions)
	latest := s.list("").Transitions
	assert.Len(t, latest, 30)
	assert.Equal(t, "db/b", latest[0].Name)
}

func TestNoAnswerHoldsACallsError(t *testing.T) {
	s := newService(t)
	call(s.add("geo", cb.Consecutive(1), cb.OpenFor(time.Hour, time.Hour)), 0, 2)
	for _, path := range []string{"/api/breakers", "/api/detail?name=geo"} {
		body := s.send(http.MethodGet, path, "").Body.String()
		assert.Contains(t, body, `"reason":"streak"`)
		assert.NotContains(t, body, "hunter2")
	}
}
