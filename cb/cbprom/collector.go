package cbprom

import (
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/quickbreak-go/quickbreak/cb/internal/metrics"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// Option is one setting of a Collector.
type Option func(*metrics.Settings)

// MaxMembers is how many of each set's breakers have series of their own: 100 by
// default, and none with 0. The set's own metrics always cover them all.
func MaxMembers(n int) Option { return func(s *metrics.Settings) { s.MaxMembers = n } }

// Collector is a prometheus.Collector. It has no goroutine and nothing to close.
type Collector struct {
	reader *metrics.Reader
	descs  map[*metrics.Metric]*prometheus.Desc
}

// NewCollector returns a collector of whatever r holds at each scrape.
func NewCollector(r *registry.Registry, opts ...Option) (*Collector, error) {
	reader, err := metrics.NewReader(r, opts...)
	if err != nil {
		return nil, fmt.Errorf("cbprom: %w", err)
	}
	c := &Collector{reader, map[*metrics.Metric]*prometheus.Desc{}}
	for _, m := range metrics.All() {
		c.descs[m] = prometheus.NewDesc(nameOf(m), m.Help, labelNames(m), nil)
	}
	return c, nil
}

// Describe sends the description of every metric that Collect may send.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

// Collect reads the registry. Calls may overlap.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	labels := labeler{variants: map[[2]string]*dto.LabelPair{}}
	c.reader.Read(metrics.ByName, func(s metrics.Sample) {
		out <- &series{c.descs[s.Metric], labels.of(s), s.Value, s.Metric.Counter}
	})
}

// nameOf spells a name as OpenTelemetry does for Prometheus, so that the same
// rules serve both exporters.
func nameOf(m *metrics.Metric) string {
	name := strings.ReplaceAll(m.Name, ".", "_")
	switch m.Unit {
	case metrics.Seconds:
		name += "_seconds"
	case metrics.Ratio:
		name += "_ratio"
	}
	if m.Counter {
		name += "_total"
	}
	return name
}
