package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// controlPage returns the handler of n breakers, in one set or each on its own. One
// in a hundred is open, and the rest have had a few calls.
func controlPage(b *testing.B, held string, n int) *admin.Handler {
	settings := []cb.Option{cb.TimeWindow(time.Hour, 10)}
	r, set := registry.New(), cb.Must(keyed.New[string]("orders", keyed.Each(settings...)))
	require.NoError(b, r.AddSet(set))
	h := cb.Must(admin.New(r))
	for i := range n {
		var breaker *cb.Breaker
		if held == "set" {
			breaker = set.Get(shardName(i))
		} else {
			breaker = cb.Must(cb.New(shardName(i), settings...))
			require.NoError(b, r.AddBreaker(breaker))
		}
		callShard(breaker, cb.Failure)
		for range i % 7 {
			callShard(breaker, cb.Success)
		}
		if i%100 == 0 {
			breaker.TripFor(time.Hour)
		}
	}
	return h
}

// BenchmarkAdminListing times the request that the control page makes each second.
// It has one reader, so its calls are not made in parallel.
func BenchmarkAdminListing(b *testing.B) {
	for _, held := range []string{"set", "alone"} {
		for _, n := range []int{1_000, 10_000} {
			b.Run(fmt.Sprintf("held=%s/breakers=%d/impl=quickbreak", held, n), func(b *testing.B) {
				h := controlPage(b, held, n)
				defer h.Close()
				request := httptest.NewRequest(http.MethodGet, "/api/breakers?limit=50", nil)
				var w *httptest.ResponseRecorder
				b.ReportAllocs()
				for b.Loop() {
					w = httptest.NewRecorder()
					h.ServeHTTP(w, request)
				}
				var l admin.Listing
				require.NoError(b, json.Unmarshal(w.Body.Bytes(), &l))
				require.Equal(b, admin.Census{All: n, Open: n / 100, Closed: n - n/100}, l.Census)
				require.Len(b, l.Breakers, 50)
				b.ReportMetric(float64(w.Body.Len()), "B/answer")
			})
		}
	}
}
