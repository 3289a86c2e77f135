package cbhttp

import (
	"cmp"
	"net/http"
	"strings"
)

// ByHost is a key: the host that a request goes to, in lower case, with its port
// unless that is the scheme's default. On a server it is the Host header.
func ByHost(r *http.Request) string {
	host := strings.ToLower(cmp.Or(r.URL.Host, r.Host))
	if r.URL.Scheme == "https" || r.URL.Scheme == "" && r.TLS != nil {
		return strings.TrimSuffix(host, ":443")
	}
	return strings.TrimSuffix(host, ":80")
}

// ByMethod is a key: the request's method, such as GET.
func ByMethod(r *http.Request) string { return cmp.Or(r.Method, http.MethodGet) }

// ByHeader returns a key: the first value of a header. Requests without it share
// the empty key.
func ByHeader(name string) func(*http.Request) string {
	name = http.CanonicalHeaderKey(name)
	return func(r *http.Request) string { return r.Header.Get(name) }
}
