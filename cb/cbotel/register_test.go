package cbotel_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbotel"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// values maps "kind metric{attributes}" to a value, without the common prefix.
type values = map[string]float64

func export(t *testing.T, r *registry.Registry, opts ...cbotel.Option) (collect func() values, registration metric.Registration) {
	reader := sdk.NewManualReader()
	registration, err := cbotel.Register(sdk.NewMeterProvider(sdk.WithReader(reader)), r, opts...)
	require.NoError(t, err)
	return func() values {
		var data metricdata.ResourceMetrics
		require.NoError(t, reader.Collect(t.Context(), &data))
		all := values{}
		for _, scope := range data.ScopeMetrics {
			assert.Equal(t, cbotel.ScopeName, scope.Scope.Name)
			for _, m := range scope.Metrics {
				name := strings.TrimPrefix(m.Name, "quickbreak.")
				switch data := m.Data.(type) {
				case metricdata.Sum[int64]:
					assert.True(t, data.IsMonotonic, name)
					add(all, "counter "+name, data.DataPoints)
				case metricdata.Gauge[float64]:
					add(all, "gauge "+name, data.DataPoints)
				}
			}
		}
		return all
	}, registration
}

func add[N int64 | float64](all values, name string, points []metricdata.DataPoint[N]) {
	for _, p := range points {
		all[name+"{"+p.Attributes.Encoded(attribute.DefaultEncoder())+"}"] = float64(p.Value)
	}
}

func TestCollect(t *testing.T) {
	r, b, set := registry.New(), cb.Must(cb.New("pay")), cb.Must(keyed.New[string]("orders"))
	require.NoError(t, errors.Join(r.AddStack(cb.Must(guard.New("pay", guard.Breaker(b), guard.Bulkhead(7)))), r.AddSet(set)))
	collect, _ := export(t, r, cbotel.MaxMembers(1))
	permit, _ := b.Allow()
	permit.Done(io.EOF)
	set.Get("a")
	set.Get("z").TripFor(time.Hour)
	assert.Subset(t, collect(), values{
		"counter breaker.calls{name=pay,outcome=failure}":          1,
		"gauge breaker.window.failure{name=pay}":                   1,
		"gauge breaker.state{name=orders/z,set=orders,state=open}": 1,
		"counter breaker.trips{name=orders/z,set=orders}":          1,
		"gauge set.omitted_members{name=orders}":                   1,
		"gauge guard.limit{layer=bulkhead,name=pay}":               7,
	})
}

func TestSeriesFollowTheRegistry(t *testing.T) {
	r, b := registry.New(), cb.Must(cb.New("pay"))
	require.NoError(t, r.AddBreaker(b))
	collect, registration := export(t, r)
	fresh := collect()
	require.Len(t, fresh, 15)
	b.Trip()
	b.SetMode(cb.ForcedOpen)
	require.NotEqual(t, fresh, collect())

	r.Remove("pay")
	require.NoError(t, r.AddBreaker(cb.Must(cb.New("pay"))))
	assert.Equal(t, fresh, collect())
	r.Remove("pay")
	assert.Empty(t, collect())

	require.NoError(t, errors.Join(r.AddBreaker(b), registration.Unregister()))
	assert.Empty(t, collect())
}

func TestNothingIsMergedAtTheCardinalityLimit(t *testing.T) {
	var told []error
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { told = append(told, err) }))
	r, last, set := registry.New(), cb.Must(cb.New("z")), cb.Must(keyed.New[string]("orders"))
	for i := range 700 {
		require.NoError(t, r.AddStack(cb.Must(guard.New(fmt.Sprint("b", i), guard.Breaker(cb.Must(cb.New(fmt.Sprint("b", i))))))))
	}
	require.NoError(t, errors.Join(r.AddBreaker(last), r.AddSet(set)))
	last.TripFor(time.Hour)
	set.Get("a")
	collect, _ := export(t, r)
	collect()
	all := collect()
	for series := range all {
		require.NotContains(t, series, "overflow")
	}
	assert.Equal(t, 1.0, all["gauge breaker.state{name=z,state=open}"])
	assert.Equal(t, 1.0, all["gauge set.omitted_members{name=orders}"])
	assert.Equal(t, 702.0-666+700-499, all["gauge omitted{}"])
	require.Len(t, told, 1)
	assert.ErrorContains(t, told[0], "237 breakers, sets and stacks have no series")
}

func TestCardinalityLimit(t *testing.T) {
	r := registry.New()
	for _, name := range []string{"a", "b"} {
		require.NoError(t, r.AddBreaker(cb.Must(cb.New(name))))
	}
	for limit, want := range map[int]int{0: 30, 7: 30, 6: 15 + 1, 1: 1} {
		collect, _ := export(t, r, cbotel.CardinalityLimit(limit))
		assert.Len(t, collect(), want, "limit %d", limit)
	}
}

func TestBadInput(t *testing.T) {
	_, err := cbotel.Register(nil, registry.New())
	assert.EqualError(t, err, "cbotel: the meter provider is nil")
	_, err = cbotel.Register(sdk.NewMeterProvider(), registry.New(), cbotel.MaxMembers(-1))
	assert.EqualError(t, err, "cbotel: MaxMembers is -1, want 0 or more")
}
