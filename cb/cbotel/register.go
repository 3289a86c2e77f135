package cbotel

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/quickbreak-go/quickbreak/cb/internal/metrics"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// ScopeName is the instrumentation scope of the metrics.
const ScopeName = "github.com/quickbreak-go/quickbreak/cb/cbotel"

// Option is one setting of Register.
type Option func(*metrics.Settings)

// MaxMembers is how many of each set's breakers have series of their own: 100 by
// default, and none with 0. The set's own metrics always cover them all.
func MaxMembers(n int) Option { return func(s *metrics.Settings) { s.MaxMembers = n } }

// sdkLimit is the SDK's default cardinality limit.
const sdkLimit = 2000

// CardinalityLimit is the meter provider's limit on an instrument's series, which
// its API does not tell: 2,000 by default, as in the SDK, and none with 0 or less.
// What does not fit is left out whole, since the SDK would merge it into one
// series with a meaningless value.
func CardinalityLimit(n int) Option {
	return func(s *metrics.Settings) {
		if s.MaxSeries = 0; n > 0 {
			// The SDK keeps one place for what it merges.
			s.MaxSeries = max(n-1, 1)
		}
	}
}

// Register has provider observe whatever r holds at each collection, until the
// registration's Unregister is called.
func Register(provider metric.MeterProvider, r *registry.Registry, opts ...Option) (metric.Registration, error) {
	registration, err := register(provider, r, opts)
	if err != nil {
		return nil, fmt.Errorf("cbotel: %w", err)
	}
	return registration, nil
}

func register(provider metric.MeterProvider, r *registry.Registry, opts []Option) (metric.Registration, error) {
	if provider == nil {
		return nil, errors.New("the meter provider is nil")
	}
	reader, err := metrics.NewReader(r, append([]Option{CardinalityLimit(sdkLimit)}, opts...)...)
	if err != nil {
		return nil, err
	}
	e := &exporter{reader: reader, counters: map[*metrics.Metric]metric.Int64Observable{}, gauges: map[*metrics.Metric]metric.Float64Observable{}}
	meter := provider.Meter(ScopeName)
	e.omitted, err = meter.Float64ObservableGauge("quickbreak.omitted",
		metric.WithDescription("Breakers, sets and stacks that the cardinality limit leaves without series. Absent while there are none."))
	if err != nil {
		return nil, err
	}
	instruments := []metric.Observable{e.omitted}
	for _, m := range metrics.All() {
		unit, help := metric.WithUnit(m.Unit), metric.WithDescription(m.Help)
		if m.Counter {
			e.counters[m], err = meter.Int64ObservableCounter(m.Name, unit, help)
			instruments = append(instruments, e.counters[m])
		} else {
			e.gauges[m], err = meter.Float64ObservableGauge(m.Name, unit, help)
			instruments = append(instruments, e.gauges[m])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
	}
	return meter.RegisterCallback(e.observe, instruments...)
}

type exporter struct {
	reader   *metrics.Reader
	counters map[*metrics.Metric]metric.Int64Observable
	gauges   map[*metrics.Metric]metric.Float64Observable
	omitted  metric.Float64Observable
	warn     sync.Once
}

func (e *exporter) observe(_ context.Context, observer metric.Observer) error {
	// Most of a subject's series have no label of their own, and share these.
	var subject metrics.Subject
	var plain []metric.ObserveOption
	omitted := e.reader.Read(metrics.UnhealthyFirst, func(s metrics.Sample) {
		if plain == nil || s.Subject != subject {
			subject, plain = s.Subject, attributes(s.Subject, "", "")
		}
		opts := plain
		if s.Metric.Label != "" {
			opts = attributes(subject, s.Metric.Label, s.Variant)
		}
		if s.Metric.Counter {
			observer.ObserveInt64(e.counters[s.Metric], int64(s.Value), opts...)
		} else {
			observer.ObserveFloat64(e.gauges[s.Metric], s.Value, opts...)
		}
	})
	if omitted > 0 {
		observer.ObserveFloat64(e.omitted, float64(omitted))
		// Returning the error would make a periodic reader drop the whole collection.
		e.warn.Do(func() {
			otel.Handle(fmt.Errorf("cbotel: %d breakers, sets and stacks have no series; raise both cbotel.CardinalityLimit and the meter provider's limit", omitted))
		})
	}
	return nil
}

func attributes(subject metrics.Subject, label, variant string) []metric.ObserveOption {
	pairs := append(make([]attribute.KeyValue, 0, 3), attribute.String(metrics.NameLabel, subject.Name))
	if subject.Set != "" {
		pairs = append(pairs, attribute.String(metrics.SetLabel, subject.Set))
	}
	if label != "" {
		pairs = append(pairs, attribute.String(label, variant))
	}
	return []metric.ObserveOption{metric.WithAttributeSet(attribute.NewSet(pairs...))}
}
