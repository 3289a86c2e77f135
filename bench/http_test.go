package bench

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// canned is a base transport that answers at once, and allocates nothing. Each
// goroutine has its own, which its request's context carries.
type canned struct {
	bytes.Reader
	content  []byte
	response http.Response
}

type cannedKey struct{}

func (*canned) Close() error { return nil }

type cannedTransport struct{}

func (cannedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c := r.Context().Value(cannedKey{}).(*canned)
	c.Reset(c.content)
	c.response.StatusCode, c.response.ContentLength, c.response.Body = http.StatusOK, int64(len(c.content)), c
	return &c.response, nil
}

// timeTransport fetches size bytes again and again, 4 KiB at a time.
func timeTransport(b *testing.B, rt http.RoundTripper, size int) {
	content := make([]byte, size)
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		ctx := context.WithValue(context.Background(), cannedKey{}, &canned{content: content})
		req, buffer := httptest.NewRequestWithContext(ctx, http.MethodGet, "http://shop.test/", nil), make([]byte, 4<<10)
		for pb.Next() {
			if resp, err := rt.RoundTrip(req); err == nil {
				for err == nil {
					_, err = resp.Body.Read(buffer)
				}
				_ = resp.Body.Close()
			}
		}
	})
	b.StopTimer()
}

func BenchmarkHTTPTransport(b *testing.B) {
	for _, size := range []int{100, 1 << 20} {
		name := "case=healthy/bytes=" + strconv.Itoa(size)
		b.Run(name+"/impl=none", func(b *testing.B) { timeTransport(b, cannedTransport{}, size) })
		b.Run(name+"/impl=quickbreak", func(b *testing.B) {
			breaker := cb.Must(cb.New("bench"))
			timeTransport(b, cbhttp.Transport(cannedTransport{}, breaker), size)
			require.Equal(b, cb.Totals{Successes: uint64(b.N)}, breaker.Totals())
		})
	}
	b.Run("case=open/impl=quickbreak", func(b *testing.B) {
		breaker := cb.Must(cb.New("bench"))
		breaker.TripFor(time.Hour)
		timeTransport(b, cbhttp.Transport(cannedTransport{}, breaker), 100)
		require.EqualValues(b, b.N, breaker.Totals().Rejected)
	})
	b.Run("case=keyed/impl=quickbreak", func(b *testing.B) {
		set := cb.Must(keyed.New[string]("bench"))
		timeTransport(b, cbhttp.KeyedTransport(cannedTransport{}, set, cbhttp.ByHost), 100)
		require.Equal(b, cb.Totals{Successes: uint64(b.N)}, set.Get("shop.test").Totals())
	})
	for _, timeout := range []time.Duration{0, time.Minute} {
		b.Run("case=stack/timeout="+timeout.String()+"/impl=quickbreak", func(b *testing.B) {
			breaker := cb.Must(cb.New("bench"))
			stack := cb.Must(guard.New("bench", guard.Breaker(breaker), guard.Retry(), guard.Bulkhead(1000), guard.Timeout(timeout)))
			timeTransport(b, cbhttp.GuardedTransport(cannedTransport{}, stack), 100)
			require.Equal(b, cb.Totals{Successes: uint64(b.N)}, breaker.Totals())
		})
	}
}

// nowhere is a ResponseWriter that keeps nothing.
type nowhere struct{ header http.Header }

func (n nowhere) Header() http.Header       { return n.header }
func (nowhere) Write(p []byte) (int, error) { return io.Discard.Write(p) }
func (nowhere) WriteHeader(int)             {}

func BenchmarkHTTPMiddleware(b *testing.B) {
	serve := func(b *testing.B, middleware func(http.Handler) http.Handler) {
		h := middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) }))
		b.ReportAllocs()
		b.RunParallel(func(pb *testing.PB) {
			w, req := nowhere{http.Header{}}, httptest.NewRequest(http.MethodGet, "/", nil)
			for pb.Next() {
				h.ServeHTTP(w, req)
			}
		})
	}
	for _, c := range []struct {
		name  string
		layer func() guard.Option
	}{
		{"breaker", func() guard.Option { return guard.Breaker(cb.Must(cb.New("bench"))) }},
		{"fixed", func() guard.Option { return guard.Bulkhead(1000) }},
		{"adaptive", func() guard.Option { return guard.AdaptiveRange(1000, 1000, 2000) }},
	} {
		b.Run("case="+c.name+"/impl=quickbreak", func(b *testing.B) {
			stack := cb.Must(guard.New("bench", c.layer()))
			serve(b, cbhttp.GuardedMiddleware(stack))
			require.Equal(b, guard.AttemptStats{Successes: uint64(b.N)}, stack.Stats().Attempts)
		})
	}
	b.Run("case=tenant/impl=quickbreak", func(b *testing.B) {
		tenants := cb.Must(guard.NewTenants[string]("bench", 1000))
		serve(b, cbhttp.TenantMiddleware(tenants, cbhttp.ByHeader("Tenant")))
		require.Zero(b, tenants.Stats().Refused)
	})
	b.Run("case=open/impl=quickbreak", func(b *testing.B) {
		breaker := cb.Must(cb.New("bench"))
		breaker.TripFor(time.Hour)
		serve(b, cbhttp.Middleware(breaker))
		require.EqualValues(b, b.N, breaker.Totals().Rejected)
	})
}
