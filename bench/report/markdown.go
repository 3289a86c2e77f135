package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The benchmarks behind the headline figures.
const (
	headlinePrefix = "Core/window=time/api=allow/case="
	floorCase      = "Floor/case=uncontended"
	tailGroup      = "Tail"
	tailCase       = tailGroup + "/case=healthy"
)

var headlineLoads = []struct{ name, title string }{{"healthy", "Healthy"}, {"failing", "10% failing"}, {"open", "Open"}}

// lead is the ratio to the fastest library below which a case is listed apart.
const lead = 2

// A page is Markdown being written.
type page struct{ strings.Builder }

func (p *page) para(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

// table writes rows, the heading first, less the columns that have nothing in them.
func (p *page) table(rows [][]string) {
	for col := len(rows[0]) - 1; col > 0; col-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[col] != absent }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], col, col+1)
			}
		}
	}
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		for _, text := range row {
			p.WriteString("| " + escape.Replace(text) + " ")
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
}

var escape = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "[", `\[`)

// byCores joins one text for each core count.
func byCores(coreCounts []int, text func(cores int) string) string {
	texts := make([]string, len(coreCounts))
	for i, cores := range coreCounts {
		texts[i] = text(cores)
	}
	if !slices.ContainsFunc(texts, func(s string) bool { return s != absent }) {
		return absent
	}
	return strings.Join(texts, " / ")
}

func coresHeading(coreCounts []int) string {
	last := len(coreCounts) - 1
	return strings.TrimPrefix(byCores(coreCounts[:last], func(n int) string { return fmt.Sprint(n) })+" / ", absent+" / ") + coresLabel(coreCounts[last])
}

// Headline returns the README's figures in Markdown, with the plot that is in the
// folder img. It needs the default breaker's three loads.
func (r *Results) Headline(img string) (string, error) {
	var p page
	if err := r.headline(&p, img); err != nil {
		return "", err
	}
	return p.String(), nil
}

func (r *Results) headline(p *page, img string) error {
	var cores []int
	rows := [][]string{{"Default settings", "ns per call", "Against the fastest other library", "Against the faster mutex design"}}
	for _, load := range headlineLoads {
		c := r.find(headlinePrefix + load.name)
		if c == nil || !slices.Contains(c.impls, ours) {
			return errors.New("the results lack Benchmark" + headlinePrefix + load.name + "/impl=" + ours)
		}
		if cores == nil {
			cores = c.cores
		}
		rows = append(rows, []string{
			load.title,
			byCores(cores, func(n int) string { return c.figure(ours, n, perCall).nanos() }),
			byCores(cores, func(n int) string { return c.against(isLibrary, n).short() }),
			byCores(cores, func(n int) string { return c.against(isMutex, n).short() }),
		})
	}
	p.para("`Allow` and `Done` at %s, and how many times as fast that is:", coresHeading(cores))
	p.table(rows)

	most := slices.Max(cores)
	var notes []string
	if floor := r.find(floorCase); floor != nil {
		if add := r.find(headlinePrefix+"healthy").ratio(floor.figure("atomic-add", 1, perCall), 1, perCall); add != nil {
			notes = append(notes, fmt.Sprintf("A healthy call costs %s× one uncontended atomic add.", digits(1/add.value(), 2)))
		}
	}
	if c := r.find(tailCase); c != nil {
		tail := func(impl string) string { return c.figure(impl, most, tailUnit).nanos() }
		notes = append(notes, fmt.Sprintf("With more goroutines than cores its p99.9 is %s ns, timer included, against %s ns with a `sync.Mutex` and %s ns with a `sync.RWMutex`.", tail(ours), tail("mutex"), tail("rwmutex")))
	}
	notes = append(notes, fmt.Sprintf("Measured on %s. Nothing was measured beyond that.", r.machine()))
	p.para("%s", strings.Join(notes, "\n"))
	p.para("![Calls per second by cores, for quickbreak, mutex designs and other libraries](%s/%s)", img, throughputFile)
	return nil
}

// Figures returns every figure in Markdown, with the plots that are in the folder
// img. It needs what Headline does.
func (r *Results) Figures(img string) (string, error) {
	var p page
	p.para("## Headline")
	if err := r.headline(&p, img); err != nil {
		return "", err
	}
	r.everyImplementation(&p)
	r.tails(&p, img)
	r.exceptions(&p)

	p.para("## Every case")
	var groups []string
	for _, c := range r.where((*benchCase).timed) {
		groups = include(groups, c.group())
	}
	for _, group := range groups {
		if cases := r.where(func(c *benchCase) bool { return c.timed() && c.group() == group && slices.Contains(c.impls, ours) }); len(cases) > 0 {
			p.para("### %s", group)
			p.table(caseRows(cases))
		}
	}
	return p.String(), nil
}

// everyImplementation writes the headline loads in full, and the floors.
func (r *Results) everyImplementation(p *page) {
	healthy := r.find(headlinePrefix + "healthy")
	times := func(c *benchCase, impl string) string {
		return byCores(healthy.cores, func(n int) string { return c.figure(impl, n, perCall).nanos() })
	}
	rows := [][]string{{"ns at " + coresHeading(healthy.cores)}}
	for _, impl := range healthy.impls {
		rows = append(rows, []string{impl})
	}
	for _, load := range headlineLoads {
		rows[0] = append(rows[0], load.title)
		for i, impl := range healthy.impls {
			rows[i+1] = append(rows[i+1], times(r.find(headlinePrefix+load.name), impl))
		}
	}
	if floor := r.find(floorCase); floor != nil {
		for _, impl := range floor.impls {
			rows = append(rows, []string{"Floor: one " + impl, times(floor, impl), absent, absent})
		}
	}
	p.table(rows)
}

func (r *Results) tails(p *page, img string) {
	cases := r.where((*benchCase).hasPercentiles)
	if len(cases) == 0 {
		return
	}
	p.para("## Single calls")
	p.para("![Time of a single call from p50 to p99.99](%s/%s)", img, latencyFile)
	for _, c := range cases {
		p.para("`%s`, in ns:", c.name)
		p.table(c.percentileRows(c.cores[len(c.cores)-1:]))
	}
}

func (r *Results) exceptions(p *page) {
	type exception struct {
		ratio float64
		row   []string
	}
	var found []exception
	for _, c := range r.cases {
		worst := exception{ratio: lead}
		for _, cores := range c.cores {
			if x := c.against(isLibrary, cores); x != nil && x.value() < worst.ratio {
				worst = exception{x.value(), []string{c.name, fmt.Sprint(cores), x.ours.nanos(), x.other.impl + ", " + x.other.nanos(), x.long()}}
			}
		}
		if worst.row != nil {
			found = append(found, worst)
		}
	}
	p.para("## Where the lead is under %d×", lead)
	if len(found) == 0 {
		p.para("In no case.")
		return
	}
	slices.SortStableFunc(found, func(a, b exception) int { return cmp.Compare(a.ratio, b.ratio) })
	rows := [][]string{{"Case", "Cores", "quickbreak, ns", "Fastest other library, ns", "Ratio"}}
	for _, e := range found {
		rows = append(rows, e.row)
	}
	p.para("Each case is shown at its worst core count. Below 1×, quickbreak is the slower.")
	p.table(rows)
}

func caseRows(cases []*benchCase) [][]string {
	cores := coreCounts(cases)
	heading := []string{"Case", "ns at " + coresHeading(cores), "Allocations", "With no breaker, ns"}
	for _, n := range cores {
		heading = append(heading, "Fastest other library, "+coresLabel(n))
	}
	rows := [][]string{append(heading, "Faster mutex design")}
	for _, c := range cases {
		allocations := absent
		if f := c.figure(ours, c.cores[0], "allocs/op"); f != nil {
			allocations = fmt.Sprintf("%.0f", f.Center)
		}
		row := []string{
			cmp.Or(strings.ReplaceAll(c.rest(), "/", " "), c.name),
			byCores(cores, func(n int) string { return c.figure(ours, n, perCall).nanos() }),
			allocations,
			byCores(cores, func(n int) string { return c.figure(noBreaker, n, perCall).nanos() }),
		}
		for _, n := range cores {
			text := absent
			if x := c.against(isLibrary, n); x != nil {
				text = x.long() + " " + x.other.impl
			}
			row = append(row, text)
		}
		rows = append(rows, append(row, byCores(cores, func(n int) string { return c.against(isMutex, n).short() })))
	}
	return rows
}

const startMarker, endMarker = "<!-- figures -->", "<!-- /figures -->"

// Splice returns doc with figures in place of whatever lies between its lines
// <!-- figures --> and <!-- /figures -->.
func Splice(doc, figures string) (string, error) {
	before, rest, _ := strings.Cut(doc, startMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found || strings.Count(doc, startMarker) > 1 {
		return "", fmt.Errorf("want one line %s, and after it one line %s", startMarker, endMarker)
	}
	return before + startMarker + "\n\n" + figures + endMarker + after, nil
}
