package admin_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

const forceOpenPay = `{"name": "pay", "action": "force-open"}`

func TestActions(t *testing.T) {
	for name, story := range map[string]string{
		"modes":            "force-open pay; pay is forced-open; disable pay; pay is disabled; observe pay; pay is metrics-only; auto pay; pay is auto",
		"trip":             "trip pay; pay is open; wait 1s; pay is half-open; reset pay; pay is closed",
		"trip for a time":  "trip pay 1h; wait 59m59s; pay is open; wait 1s; pay is half-open",
		"a member":         "force-open db/a; db/a is open; db/b is closed",
		"a set":            "disable db/a; force-open db; db/a is open; db/b is open; db/new is open",
		"a set's mode too": "disable db/a; auto db; db/a is auto",
		"a set's trip":     "disable db/a; trip db 1h; db/a is closed; db/b is open; reset db; db/b is closed",
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newService(t).tell(story) })
		})
	}
}

func TestAnActionIsRecordedAndLogged(t *testing.T) {
	s := newService(t)
	w := s.send(http.MethodPost, "/api/actions", `{"name": "db", "action": "trip", "for": " 1h 30m", "note": "fail\nover"}`)
	record := decode[admin.Record](t, w, http.StatusOK)
	assert.Equal(t, admin.Action{Name: "db", Verb: admin.Trip, For: "1h30m", Note: "fail\nover"}, record.Action)
	assert.Equal(t, []admin.Record{record}, s.detail("db/a").Actions)
	assert.Empty(t, s.detail("pay").Actions)
	assert.Contains(t, s.log.String(), `msg="breaker action" who=on-call remote=192.0.2.1:1234 action=trip name=db for=1h30m note="fail\nover" breakers=2`)
}

func TestNamesThatAnActionTakes(t *testing.T) {
	s := newService(t)
	require.NoError(t, s.breakers.AddSet(cb.Must(keyed.New[int]("ports"))))
	require.NoError(t, s.breakers.AddSet(cb.Must(keyed.NewPool("hosts", []string{"x"}))))
	require.NoError(t, s.breakers.AddStack(cb.Must(guard.New("checkout", guard.Breaker(s.pay)))))
	require.NoError(t, s.breakers.AddStack(cb.Must(guard.New("bare", guard.Bulkhead(1)))))

	assert.True(t, s.act("force-open db/not/yet").Created)
	assert.Equal(t, cb.ForcedOpen, s.db.Get("not/yet").Mode())
	assert.False(t, s.act("force-open hosts/x").Created)
	assert.Equal(t, "pay", s.act("force-open checkout").Name)
	assert.Equal(t, cb.ForcedOpen, s.pay.Mode())
	for _, action := range []string{"disable ports/http", "disable hosts/y", "disable bare", "reset db/c"} {
		assert.Equal(t, http.StatusNotFound, s.try(action).Code, action)
	}
}

func TestBadActionsChangeNothing(t *testing.T) {
	s := newService(t)
	s.act("disable db/a")
	before := s.list("")
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{``, 400, "the body is not like"},
		{forceOpenPay + `{}`, 400, "more follows"},
		{`{"name": "pay", "action": "disable", "ttl": "1m"}`, 400, `unknown field "ttl"`},
		{`{"name": "pay", "action": "disable", "for": 60}`, 400, "Action.for"},
		{`{"name": "db/c", "action": "expire"}`, 400, `action is "expire", want force-open`},
		{`{"name": "db/c", "action": "disable", "for": "soon"}`, 400, `for is "soon"`},
		{`{"name": "pay", "action": "disable", "for": "0s"}`, 400, `for is "0s"`},
		{`{"name": "pay", "action": "trip", "for": "-1m"}`, 400, `for is "-1m"`},
		{`{"name": "pay", "action": "trip", "for": "169h"}`, 400, "at most 168h"},
		{`{"name": "pay", "action": "reset", "for": "1m"}`, 400, "a reset has no duration"},
		{`{"name": "pay", "action": "trip", "note": "` + strings.Repeat("é", 201) + `"}`, 400, "note has 201 characters"},
		{`{"name": "` + strings.Repeat("x", 1<<20), 413, "over 65536 bytes"},
		{`{"name": "PAY", "action": "trip"}`, 404, `no breaker or set is named "PAY"`},
		{`{"action": "trip"}`, 404, `named ""`},
		{`{"name": "db/a", "action": "trip"}`, 409, `"db/a" is disabled, so trip would do nothing`},
	} {
		assert.Contains(t, decode[admin.Problem](t, s.send(http.MethodPost, "/api/actions", c.body), c.status).Message, c.want)
	}
	after := s.list("")
	after.Now = before.Now
	assert.Equal(t, before, after)
}

func TestARefusedTripMakesNoMember(t *testing.T) {
	s := newService(t)
	s.act("disable db")
	assert.Contains(t, decode[admin.Problem](t, s.try("trip db/c"), http.StatusConflict).Message, `"db" is disabled`)
	assert.Equal(t, 2, s.db.Len())
}

func TestWhoMayAct(t *testing.T) {
	trusting := []admin.Option{admin.TrustOrigin("http://ops.test")}
	for name, c := range map[string]struct {
		opts    []admin.Option
		headers []string
		status  int
	}{
		"a terminal":         {nil, nil, 200},
		"the page":           {nil, []string{"Sec-Fetch-Site", "same-origin", "Content-Type", "application/json; charset=utf-8"}, 200},
		"the page over HTTP": {nil, []string{"Origin", "http://example.com"}, 200},
		"a trusted origin":   {trusting, []string{"Origin", "http://ops.test"}, 200},
		"read-only":          {[]admin.Option{admin.Authorize(nil)}, nil, 403},
		"a stranger":         {nil, []string{"X-Stranger", "yes"}, 403},
		"another site":       {nil, []string{"Sec-Fetch-Site", "cross-site"}, 403},
		"a sibling site":     {nil, []string{"Sec-Fetch-Site", "same-site"}, 403},
		"another origin":     {trusting, []string{"Origin", "http://other.test"}, 403},
		"a form":             {nil, []string{"Content-Type", "text/plain"}, 415},
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t, c.opts...)
			assert.Equal(t, c.status, s.send(http.MethodPost, "/api/actions", forceOpenPay, c.headers...).Code)
			assert.Equal(t, c.status == 200, s.pay.Mode() == cb.ForcedOpen)
			assert.Equal(t, c.status != 200, strings.Contains(s.log.String(), "breaker action refused"))
		})
	}
}
