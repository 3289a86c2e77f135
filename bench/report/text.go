package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// WriteText writes every time and its ratio to ours, for a terminal.
func (r *Results) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, r.machine())
	manyPackages := slices.ContainsFunc(r.cases, func(c *benchCase) bool { return c.pkg != r.cases[0].pkg })
	tooFew := false
	for _, c := range r.cases {
		title := c.name
		if manyPackages {
			title = c.pkg + " " + title
		}
		if c.timed() {
			fmt.Fprintf(out, "\n%s\n", title)
			tooFew = c.writeTimes(out) || tooFew
		}
		if c.hasPercentiles() {
			fmt.Fprintf(out, "\n%s, single calls in ns\n", title)
			for _, row := range c.percentileRows(c.cores) {
				fmt.Fprintln(out, "  "+strings.Join(row, "\t"))
			}
		}
	}
	fmt.Fprint(out, legend)
	if tooFew {
		fmt.Fprintln(out, "Some have too few runs for an interval: give go test -count 6 or more.")
	}
	return out.Flush()
}

const legend = `
Times are medians. A ratio is a time over quickbreak's, so above 1 quickbreak is
faster. Its interval spans both medians' 95% confidence intervals, and ~ marks a
difference that may be noise. "none" is the same run with no breaker: among
single calls, the cost of the timer, which the others include.
`

// writeTimes reports whether any figure lacked an interval.
func (c *benchCase) writeTimes(out io.Writer) (tooFew bool) {
	fmt.Fprintln(out, "  Cores\tImplementation\tns per call\tRuns\tRatio")
	for _, cores := range c.cores {
		for _, impl := range c.impls {
			f := c.figure(impl, cores, perCall)
			if f == nil {
				continue
			}
			time := f.nanos()
			if f.bounded() {
				time += " ± " + f.PctRangeString()
			} else {
				tooFew = true
			}
			fmt.Fprintf(out, "  %d\t%s\t%s\t%d\t%s\n", cores, label(impl), time, len(f.sample.Values), c.ratio(f, cores, perCall).long())
		}
	}
	return tooFew
}

func label(impl string) string {
	if impl == "" {
		return absent
	}
	return impl
}

// percentileRows returns a table of the case's percentiles, its heading first.
func (c *benchCase) percentileRows(coreCounts []int) [][]string {
	units := c.percentiles()
	compared := units[len(units)-1]
	if slices.Contains(units, tailUnit) {
		compared = tailUnit
	}
	heading := []string{"Cores", "Implementation"}
	for _, unit := range units {
		heading = append(heading, percentileLabel(unit))
	}
	rows := [][]string{append(heading, "Ratio at "+percentileLabel(compared))}
	for _, cores := range coreCounts {
		for _, impl := range c.impls {
			f := c.figure(impl, cores, compared)
			if f == nil {
				continue
			}
			row := []string{fmt.Sprint(cores), label(impl)}
			for _, unit := range units {
				row = append(row, c.figure(impl, cores, unit).nanos())
			}
			rows = append(rows, append(row, c.ratio(f, cores, compared).long()))
		}
	}
	return rows
}

// tailUnit is the percentile at which tails are compared.
const tailUnit = "p99.9-sec"

func percentileLabel(unit string) string { return strings.TrimSuffix(unit, "-sec") }

// machine describes where the results came from, as far as they say.
func (r *Results) machine() string {
	var facts []string
	for _, fact := range []string{r.settings["cpu"], strings.Trim(r.settings["goos"]+"/"+r.settings["goarch"], "/"), r.settings["toolchain"]} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	if cores := coreCounts(r.cases); len(cores) > 0 {
		facts = append(facts, "up to "+coresLabel(slices.Max(cores)))
	}
	return strings.Join(facts, ", ")
}
