package admin_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// A service has the breaker "pay", and the set "db" with the keys "a" and "b".
type service struct {
	t        *testing.T
	breakers *registry.Registry
	pay      *cb.Breaker
	db       *keyed.Set[string]
	handler  *admin.Handler
	log      strings.Builder
}

func newService(t *testing.T, opts ...admin.Option) *service {
	s := &service{t: t, breakers: registry.New(), pay: cb.Must(cb.New("pay")), db: cb.Must(keyed.New[string]("db", keyed.IdleAfter(0)))}
	s.db.Get("a")
	s.db.Get("b")
	require.NoError(t, errors.Join(s.breakers.AddBreaker(s.pay), s.breakers.AddSet(s.db)))
	s.handler = cb.Must(admin.New(s.breakers, append([]admin.Option{
		admin.Logger(slog.New(slog.NewTextHandler(&s.log, nil))),
		admin.Authorize(func(r *http.Request) (string, bool) { return "on-call", r.Header.Get("X-Stranger") == "" }),
	}, opts...)...))
	t.Cleanup(s.handler.Close)
	return s
}

func (s *service) add(name string, opts ...cb.Option) *cb.Breaker {
	b := cb.Must(cb.New(name, opts...))
	require.NoError(s.t, s.breakers.AddBreaker(b))
	return b
}

// send takes headers as name, value, name, value.
func (s *service) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	s.handler.ServeHTTP(w, r)
	return w
}

func decode[T any](t *testing.T, w *httptest.ResponseRecorder, status int) (body T) {
	t.Helper()
	require.Equal(t, status, w.Code, w.Body.String())
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &body))
	return body
}

// try posts an action written as "verb name [duration]".
func (s *service) try(action string) *httptest.ResponseRecorder {
	words := append(strings.Fields(action), "")
	body := cb.Must(json.Marshal(admin.Action{Verb: admin.Verb(words[0]), Name: words[1], For: words[2]}))
	return s.send(http.MethodPost, "/api/actions", string(body))
}

func (s *service) act(action string) admin.Record {
	s.t.Helper()
	return decode[admin.Record](s.t, s.try(action), http.StatusOK)
}

func (s *service) list(query string) admin.Listing {
	s.t.Helper()
	return decode[admin.Listing](s.t, s.send(http.MethodGet, "/api/breakers?"+query, ""), http.StatusOK)
}

func (s *service) detail(name string) admin.Detail {
	s.t.Helper()
	return decode[admin.Detail](s.t, s.send(http.MethodGet, "/api/detail?name="+url.QueryEscape(name), ""), http.StatusOK)
}

func names(l admin.Listing) (all []string) {
	for _, row := range l.Breakers {
		all = append(all, row.Name)
	}
	return all
}

func call(b *cb.Breaker, successes, failures int) {
	for range successes {
		permit, _ := b.Allow()
		permit.Done(nil)
	}
	for range failures {
		permit, _ := b.Allow()
		permit.Done(errors.New("password=hunter2"))
	}
}
