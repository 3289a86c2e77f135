package cbprom

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/quickbreak-go/quickbreak/cb/internal/metrics"
)

// A series is a prometheus.Metric. Unlike those of NewConstMetric it shares its
// labels with its neighbours, and they would be most of a scrape's memory.
type series struct {
	desc    *prometheus.Desc
	labels  []*dto.LabelPair
	value   float64
	counter bool
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	out.Label = s.labels
	if s.counter {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}

func labelNames(m *metrics.Metric) []string {
	names := []string{metrics.NameLabel}
	if m.InSet {
		names = append(names, metrics.SetLabel)
	}
	if m.Label != "" {
		names = append(names, m.Label)
	}
	return names
}

// A labeler makes the labels of one scrape's samples.
type labeler struct {
	// common is the name and the set of the latest subject.
	subject  metrics.Subject
	common   []*dto.LabelPair
	variants map[[2]string]*dto.LabelPair
}

// of returns labels in order of name. They have no spare capacity, so a wrapping
// registerer that adds its own makes a copy.
func (l *labeler) of(s metrics.Sample) []*dto.LabelPair {
	if l.common == nil || s.Subject != l.subject {
		l.subject = s.Subject
		l.common = []*dto.LabelPair{pair(metrics.NameLabel, s.Subject.Name), pair(metrics.SetLabel, s.Subject.Set)}
	}
	labels := l.common
	if !s.Metric.InSet {
		labels = labels[:1:1]
	}
	if s.Metric.Label == "" {
		return labels
	}
	key := [2]string{s.Metric.Label, s.Variant}
	if l.variants[key] == nil {
		l.variants[key] = pair(s.Metric.Label, s.Variant)
	}
	labels = append(labels, l.variants[key])
	slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return slices.Clip(labels)
}

func pair(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }
