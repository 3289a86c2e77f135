package cbhttp_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func ExampleTransport() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer server.Close()

	b := cb.Must(cb.New("payments", cb.Consecutive(2), cb.OpenFor(time.Minute, time.Hour)))
	client := &http.Client{Transport: cbhttp.Transport(http.DefaultTransport, b)}
	for range 3 {
		resp, err := client.Get(server.URL)
		if err != nil {
			fmt.Println("rejected:", errors.Is(err, cb.ErrOpen))
			continue
		}
		fmt.Println(resp.Status)
		resp.Body.Close()
	}
	// Output:
	// 502 Bad Gateway
	// 502 Bad Gateway
	// rejected: true
}

func ExampleKeyedTransport() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	hosts := cb.Must(keyed.New[string]("hosts"))
	layers := cb.Must(guard.New("outbound", guard.Timeout(time.Minute), guard.Retry(), guard.Bulkhead(100)))
	client := &http.Client{Transport: cbhttp.KeyedTransport(nil, hosts, cbhttp.ByHost, cbhttp.Guard(layers))}
	if resp, err := client.Get(server.URL); err == nil {
		resp.Body.Close()
		fmt.Println(resp.Status, "from", hosts.Len(), "host")
	}
	// Output: 404 Not Found from 1 host
}

func ExampleGuardedMiddleware() {
	limit := cb.Must(guard.New("api", guard.RateLimit(0.1, 1)))
	handler := cbhttp.GuardedMiddleware(limit)(http.NotFoundHandler())
	for range 2 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(w.Code, w.Header().Values("Retry-After"))
	}
	// Output:
	// 404 []
	// 503 [10]
}
