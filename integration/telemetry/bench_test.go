package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/cblog"
	"github.com/quickbreak-go/quickbreak/cb/cbotel"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// An attachment attaches itself to r, and returns a function that reads it once.
type attachment func(b *testing.B, r *registry.Registry) (read func() error)

func getter(h http.Handler, path string) func() error {
	return func() error {
		response := &httptest.ResponseRecorder{}
		h.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		if response.Code != http.StatusOK {
			return fmt.Errorf("GET %s: status %d", path, response.Code)
		}
		return nil
	}
}

func attachPrometheus(_ *testing.B, r *registry.Registry) func() error {
	return getter(promhttp.HandlerFor(viaPrometheus(r), promhttp.HandlerOpts{}), "/metrics")
}

func attachOTel(b *testing.B, r *registry.Registry) func() error {
	reader := sdk.NewManualReader()
	cb.Must(cbotel.Register(sdk.NewMeterProvider(sdk.WithReader(reader), sdk.WithCardinalityLimit(0)), r))
	var data metricdata.ResourceMetrics
	return func() error { return reader.Collect(b.Context(), &data) }
}

func attachAdmin(b *testing.B, r *registry.Registry) func() error {
	h := cb.Must(admin.New(r))
	b.Cleanup(h.Close)
	return getter(h, "/api/breakers")
}

// populate registers n breakers, one in a hundred of them open.
func populate(b *testing.B, n int, inSet bool) *registry.Registry {
	r, set := registry.New(), cb.Must(keyed.New[int]("shards"))
	require.NoError(b, r.AddSet(set))
	for i := range n {
		var breaker *cb.Breaker
		if inSet {
			breaker = set.Get(i)
		} else {
			breaker = cb.Must(cb.New(fmt.Sprint("breaker-", i)))
			require.NoError(b, r.AddBreaker(breaker))
		}
		permit, _ := breaker.Allow()
		permit.Done(nil)
		if i%100 == 0 {
			breaker.TripFor(time.Hour)
		}
	}
	return r
}

func BenchmarkScrape(b *testing.B) {
	for _, exporter := range []struct {
		name   string
		attach attachment
	}{{"prometheus", attachPrometheus}, {"otel", attachOTel}} {
		for _, held := range []string{"alone", "set"} {
			for _, n := range []int{1000, 10_000} {
				b.Run(fmt.Sprintf("exporter=%s/held=%s/breakers=%d/impl=quickbreak", exporter.name, held, n), func(b *testing.B) {
					scrape := exporter.attach(b, populate(b, n, held == "set"))
					require.NoError(b, scrape())
					for b.Loop() {
						require.NoError(b, scrape())
					}
				})
			}
		}
	}
}

// attachEverything reads r in every way ten times a second, until the benchmark ends.
func attachEverything(b *testing.B, r *registry.Registry) {
	b.Cleanup(cb.Must(cblog.Watch(r, slog.New(slog.DiscardHandler))))
	for _, attach := range []attachment{attachPrometheus, attachOTel, attachAdmin} {
		read, done := attach(b, r), make(chan error, 1)
		require.NoError(b, read())
		go func() {
			var err error
			for ticks := time.Tick(100 * time.Millisecond); err == nil && b.Context().Err() == nil; {
				select {
				case <-ticks:
					err = read()
				case <-b.Context().Done():
				}
			}
			done <- err
		}()
		b.Cleanup(func() {
			if err := <-done; !errors.Is(err, context.Canceled) {
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkAttached(b *testing.B) {
	for _, state := range []cb.State{cb.Closed, cb.Open} {
		for _, attached := range []string{"nothing", "everything"} {
			b.Run(fmt.Sprintf("state=%s/attached=%s/impl=quickbreak", state, attached), func(b *testing.B) {
				r, breaker := registry.New(), cb.Must(cb.New("payments"))
				require.NoError(b, r.AddBreaker(breaker))
				if attached == "everything" {
					attachEverything(b, r)
				}
				if state == cb.Open {
					breaker.TripFor(time.Hour)
				}
				b.ResetTimer()
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						if permit, err := breaker.Allow(); err == nil {
							permit.Done(nil)
						}
					}
				})
				b.StopTimer()
				stats := breaker.Stats()
				require.Equal(b, state, stats.State)
				require.EqualValues(b, b.N, stats.Total.Successes+stats.Total.Rejected)
			})
		}
	}
}
