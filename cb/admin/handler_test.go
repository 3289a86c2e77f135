package admin_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func TestWorksUnderAnyPrefix(t *testing.T) {
	h := newService(t).handler
	for _, prefix := range []string{"", "/ops", "/api", "/api/breakers"} {
		for _, mounted := range []http.Handler{h, http.StripPrefix(prefix, h), http.StripPrefix(prefix+"/", h)} {
			get := func(path string) *httptest.ResponseRecorder {
				w := httptest.NewRecorder()
				mounted.ServeHTTP(w, httptest.NewRequest(http.MethodGet, prefix+path, nil))
				return w
			}
			page := get("/")
			assert.Contains(t, page.Body.String(), "<title>Breakers</title>", prefix)
			assert.Regexp(t, "^default-src 'none'.*frame-ancestors 'none'", page.Header().Get("Content-Security-Policy"))
			assert.Equal(t, 3, decode[admin.Listing](t, get("/api/breakers"), http.StatusOK).Matched)
		}
	}
}

func TestBadRequests(t *testing.T) {
	s := newService(t)
	for _, c := range []struct {
		method, path string
		status       int
		want         string
	}{
		{"GET", "/api/actions", 405, "the method is GET, want POST"},
		{"POST", "/api/breakers", 405, "want GET"},
		{"POST", "/", 405, "want GET"},
		{"GET", "/api/other", 404, `no endpoint "other"`},
		{"GET", "/api/detail?name=db/c", 404, `named "db/c"`},
		{"GET", "/api/breakers?show=ajar", 400, `show is "ajar"`},
		{"GET", "/api/breakers?limit=10001", 400, `limit is "10001", want 1 to 10000`},
		{"GET", "/api/breakers?offset=-1", 400, `offset is "-1"`},
	} {
		assert.Contains(t, decode[admin.Problem](t, s.send(c.method, c.path, forceOpenPay), c.status).Message, c.want)
	}
	assert.Equal(t, admin.Census{All: 3, Closed: 3}, s.list("").Census)
}

func TestNewRefusesBadSettings(t *testing.T) {
	_, err := admin.New(nil)
	require.EqualError(t, err, "admin: the registry is nil")
	_, err = admin.New(registry.New(), admin.Logger(nil))
	require.ErrorContains(t, err, "Logger is nil")
	_, err = admin.New(registry.New(), admin.TrustOrigin("ops.test"))
	require.ErrorContains(t, err, `"ops.test"`)
}
