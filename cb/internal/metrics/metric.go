package metrics

import (
	"slices"
	"strconv"
	"unicode/utf8"
)

// The labels that say what a sample is about.
const (
	NameLabel = "name"
	SetLabel  = "set"
)

// The units that show in a Prometheus name.
const (
	Seconds = "s"
	Ratio   = "1"
)

// Metric describes one metric, in OpenTelemetry's terms.
type Metric struct {
	Name, Unit, Help string
	// Counter tells a count that never falls from a gauge.
	Counter bool
	// InSet tells whether the metric has SetLabel beside NameLabel.
	InSet bool
	// Label is the one that tells a subject's series apart, if it has several.
	Label string
}

// Sample is the value of one series.
type Sample struct {
	Metric  *Metric
	Subject Subject
	// Variant is the value of the metric's Label.
	Variant string
	Value   float64
}

// Subject is the breaker, set or stack that a sample is about, in valid UTF-8.
// Set is empty unless it is a set's member.
type Subject struct{ Name, Set string }

// All returns every metric that a Reader may sample.
func All() []*Metric {
	return slices.Concat(breakerMetrics.metrics(), setMetrics.metrics(), stackMetrics.metrics())
}

// A family is a metric, and how to find its series in a reading of type R.
type family[R any] struct {
	Metric
	series []series[R]
}

// A series is left out of a reading for which it has a present that says no.
type series[R any] struct {
	variant string
	value   func(*R) float64
	present func(*R) bool
}

type number interface{ int | uint64 | float64 }

// is returns the series in which a family's label has the given value.
func is[R any, N number](variant string, value func(*R) N) series[R] {
	return series[R]{variant: variant, value: func(r *R) float64 { return float64(value(r)) }}
}

// only returns the series of a family that has no label.
func only[R any, N number](value func(*R) N) series[R] { return is("", value) }

// when leaves s out while on says no and it is zero. A counter that has counted
// thus outlasts the feature that fed it.
func (s series[R]) when(on func(*R) bool) series[R] {
	s.present = func(r *R) bool { return on(r) || s.value(r) != 0 }
	return s
}

func counter[R any](name, unit, label, help string, all ...series[R]) *family[R] {
	f := gauge(name, unit, label, help, all...)
	f.Counter = true
	return f
}

func gauge[R any](name, unit, label, help string, all ...series[R]) *family[R] {
	return &family[R]{Metric{Name: name, Unit: unit, Label: label, Help: help}, all}
}

// A table is the families of one kind of subject.
type table[R any] []*family[R]

func newTable[R any](kind string, inSet bool, families ...*family[R]) table[R] {
	for _, f := range families {
		f.Name, f.InSet = "quickbreak."+kind+"."+f.Name, inSet
	}
	return families
}

func (t table[R]) metrics() []*Metric {
	all := make([]*Metric, len(t))
	for i, f := range t {
		all[i] = &f.Metric
	}
	return all
}

// An output takes the samples of one reading.
type output struct {
	emit func(Sample)
	// limit is how many series a metric may have, or 0 for any number.
	limit   int
	used    map[*Metric]int
	omitted int
	// pending is reused for each subject.
	pending []Sample
}

// sample emits all of a subject's series or none, and reports which.
func (t table[R]) sample(subject Subject, r *R, out *output) bool {
	out.pending = out.pending[:0]
	for _, f := range t {
		before := len(out.pending)
		for _, s := range f.series {
			if s.present == nil || s.present(r) {
				out.pending = append(out.pending, Sample{&f.Metric, subject, s.variant, s.value(r)})
			}
		}
		if out.limit > 0 && out.used[&f.Metric]+len(out.pending)-before > out.limit {
			out.omitted++
			return false
		}
	}
	for _, s := range out.pending {
		if out.limit > 0 {
			out.used[s.Metric]++
		}
		out.emit(s)
	}
	return true
}

// text returns a name as valid UTF-8, without which a whole scrape is refused.
// Different names have different texts.
func text(name string) string {
	if needsQuotes(name) {
		return strconv.Quote(name)
	}
	return name
}

// needsQuotes reports whether name is invalid, or reads as another name's text.
func needsQuotes(name string) bool {
	if !utf8.ValidString(name) {
		return true
	}
	inner, err := strconv.Unquote(name)
	return err == nil && strconv.Quote(inner) == name && needsQuotes(inner)
}
