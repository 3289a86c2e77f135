package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchmath"
)

const (
	ours       = "quickbreak"
	noBreaker  = "none"
	confidence = 0.95
	// Package benchfmt turns ns into sec in every unit.
	perCall = "sec/op"
)

var percentileUnit = regexp.MustCompile(`^p(\d\d?(?:\.\d+)?)-sec$`)

// percentile returns 99.9 for the unit of p99.9, and 0 for any other kind of unit.
func percentile(unit string) float64 {
	match := percentileUnit.FindStringSubmatch(unit)
	if match == nil {
		return 0
	}
	p, _ := strconv.ParseFloat(match[1], 64)
	return p
}

func isTime(unit string) bool { return unit == perCall || percentile(unit) > 0 }

func (c *benchCase) timed() bool { return slices.Contains(c.units, perCall) }

// percentiles returns the case's units that are percentiles, in rising order.
func (c *benchCase) percentiles() []string {
	units := slices.DeleteFunc(slices.Clone(c.units), func(unit string) bool { return percentile(unit) == 0 })
	slices.SortFunc(units, func(a, b string) int { return cmp.Compare(percentile(a), percentile(b)) })
	return units
}

func (c *benchCase) hasPercentiles() bool { return len(c.percentiles()) > 0 }

func isMutex(impl string) bool { return strings.Contains(impl, "mutex") }

func isLibrary(impl string) bool {
	return !isMutex(impl) && impl != noBreaker && !strings.HasPrefix(impl, ours)
}

// A figure is the median of one implementation's runs. It is nil if there are none.
type figure struct {
	benchmath.Summary
	impl   string
	sample *benchmath.Sample
}

func (c *benchCase) figure(impl string, cores int, unit string) *figure {
	values := c.values[cell{impl, cores, unit}]
	if len(values) == 0 {
		return nil
	}
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	return &figure{benchmath.AssumeNothing.Summary(sample, confidence), impl, sample}
}

// fastest returns the lowest figure among the implementations of a kind.
func (c *benchCase) fastest(kind func(impl string) bool, cores int, unit string) (best *figure) {
	for _, impl := range c.impls {
		if f := c.figure(impl, cores, unit); f != nil && kind(impl) && (best == nil || f.Center < best.Center) {
			best = f
		}
	}
	return best
}

func (f *figure) bounded() bool { return !math.IsInf(f.Lo, 0) && !math.IsInf(f.Hi, 0) }

// nanos returns a time in nanoseconds.
func (f *figure) nanos() string {
	if f == nil {
		return absent
	}
	return digits(f.Center*1e9, 3)
}

const absent = "–"

// digits rounds v to n significant digits, and writes it without an exponent.
func digits(v float64, n int) string {
	if v == 0 {
		return "0"
	}
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', n-1, 64), 64)
	return strconv.FormatFloat(v, 'f', max(n-1-int(math.Floor(math.Log10(v)+1e-9)), 0), 64)
}

// A ratio is another implementation's time over ours. It is nil if either is missing.
type ratio struct{ ours, other *figure }

func (c *benchCase) ratio(other *figure, cores int, unit string) *ratio {
	own := c.figure(ours, cores, unit)
	if own == nil || other == nil || other.impl == ours || own.Center == 0 {
		return nil
	}
	return &ratio{own, other}
}

// against returns the ratio of time per call to the fastest of a kind.
func (c *benchCase) against(kind func(impl string) bool, cores int) *ratio {
	return c.ratio(c.fastest(kind, cores, perCall), cores, perCall)
}

func (r *ratio) value() float64 { return r.other.Center / r.ours.Center }

// short returns the ratio alone.
func (r *ratio) short() string {
	if r == nil {
		return absent
	}
	return digits(r.value(), 2) + "×"
}

// long returns the ratio with its interval, and with ~ before it if a
// Mann-Whitney test cannot tell the two apart.
func (r *ratio) long() string {
	if r == nil || !r.ours.bounded() || !r.other.bounded() || r.ours.Lo == 0 {
		return r.short()
	}
	text := fmt.Sprintf("%s (%s–%s)", r.short(), digits(r.other.Lo/r.ours.Hi, 2), digits(r.other.Hi/r.ours.Lo, 2))
	if test := benchmath.AssumeNothing.Compare(r.ours.sample, r.other.sample); test.P > test.Alpha {
		return "~" + text
	}
	return text
}

func coresLabel(n int) string {
	if n == 1 {
		return "1 core"
	}
	return fmt.Sprint(n, " cores")
}
