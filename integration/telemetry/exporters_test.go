package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otelprom "go.opentelemetry.io/otel/exporters/prometheus"
	sdk "go.opentelemetry.io/otel/sdk/metric"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbotel"
	"github.com/quickbreak-go/quickbreak/cb/cbprom"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func viaPrometheus(r *registry.Registry, opts ...cbprom.Option) prometheus.Gatherer {
	gatherer := prometheus.NewRegistry()
	gatherer.MustRegister(cb.Must(cbprom.NewCollector(r, opts...)))
	return gatherer
}

// gather returns each series' value. Like Prometheus, it drops empty labels.
func gather(t *testing.T, gatherer prometheus.Gatherer) map[string]float64 {
	families, err := gatherer.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			var labels []string
			for _, label := range m.GetLabel() {
				if label.GetValue() != "" {
					labels = append(labels, fmt.Sprintf("%s=%q", label.GetName(), label.GetValue()))
				}
			}
			values[family.GetName()+"{"+strings.Join(labels, ",")+"}"] = m.GetCounter().GetValue() + m.GetGauge().GetValue()
		}
	}
	return values
}

func TestExportersAgree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, set := registry.New(), cb.Must(keyed.New[string]("orders\xff"))
		stack := cb.Must(guard.New("pay", guard.Breaker(cb.Must(cb.New("pay"))), guard.Timeout(time.Second), guard.Pool(2, 2),
			guard.RateLimit(10, 10), guard.Retry(), guard.RetryTokens(500, 5, 10), guard.Throttle(), guard.Adaptive(), guard.Drill(0.1)))
		require.NoError(t, errors.Join(r.AddStack(stack), r.AddSet(set)))
		_, err := guard.Submit(t.Context(), stack, func(context.Context) (int, error) { return 0, io.EOF })
		require.Error(t, err)
		set.Get("a").TripFor(time.Hour)
		time.Sleep(time.Second)

		viaOTel := prometheus.NewRegistry()
		exporter := cb.Must(otelprom.New(otelprom.WithRegisterer(viaOTel), otelprom.WithoutScopeInfo(), otelprom.WithoutTargetInfo()))
		cb.Must(cbotel.Register(sdk.NewMeterProvider(sdk.WithReader(exporter)), r))
		want := gather(t, viaPrometheus(r))
		require.Greater(t, len(want), 70)
		assert.Equal(t, want, gather(t, viaOTel))
	})
}
