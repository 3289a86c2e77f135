package report

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	throughputFile, latencyFile = "throughput.png", "latency.png"
	maxPanels                   = 3
)

// WritePlots draws throughput by cores and the distribution of single calls, as
// far as the results have them, and returns the paths of the files in dir. Each
// plot shows the headline cases, or without those the first three.
func (r *Results) WritePlots(dir string) (paths []string, err error) {
	plots := []struct {
		file, preferred string
		suits           func(*benchCase) bool
		panel           func(*benchCase, *styles) (*plot.Plot, error)
	}{
		{throughputFile, headlinePrefix, (*benchCase).timed, throughputPanel},
		{latencyFile, tailGroup + "/", (*benchCase).hasPercentiles, latencyPanel},
	}
	// An implementation looks the same in both plots.
	look := styles{known: []string{ours}}
	for _, p := range plots {
		cases := r.where(func(c *benchCase) bool { return p.suits(c) && strings.HasPrefix(c.name, p.preferred) })
		if len(cases) == 0 {
			cases = r.where(p.suits)
		}
		if len(cases) == 0 {
			continue
		}
		look.shown = nil
		panels := make([]*plot.Plot, min(len(cases), maxPanels))
		for i := range panels {
			if panels[i], err = p.panel(cases[i], &look); err != nil {
				return paths, fmt.Errorf("plotting %s: %w", cases[i].name, err)
			}
		}
		path := filepath.Join(dir, p.file)
		if err := save(path, panels, &look); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func throughputPanel(c *benchCase, look *styles) (*plot.Plot, error) {
	p := newPanel(c, "Cores", "Million calls a second")
	var ticks plot.ConstantTicks
	for i, cores := range c.cores {
		const maxLabels = 8
		if i%((len(c.cores)+maxLabels-1)/maxLabels) == 0 {
			ticks = append(ticks, plot.Tick{Value: float64(cores), Label: fmt.Sprint(cores)})
		}
	}
	err := look.addLines(p, c.impls, func(impl string) (line plotter.XYs) {
		for _, cores := range c.cores {
			if f := c.figure(impl, cores, perCall); f != nil && f.Center > 0 {
				line = append(line, plotter.XY{X: float64(cores), Y: 1e-6 / f.Center})
			}
		}
		return line
	})
	p.X.Tick.Marker, p.X.Min, p.X.Max = ticks, p.X.Min-0.1, p.X.Max+0.1
	p.Y.Min, p.Y.Max = 0, p.Y.Max*1.05
	return p, err
}

func latencyPanel(c *benchCase, look *styles) (*plot.Plot, error) {
	cores, units := slices.Max(c.cores), c.percentiles()
	p := newPanel(c, "Percentile, at "+coresLabel(cores), "One call and the timer")
	var ticks plot.ConstantTicks
	for i, unit := range units {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: percentileLabel(unit)})
	}
	err := look.addLines(p, c.impls, func(impl string) (line plotter.XYs) {
		for i, unit := range units {
			if f := c.figure(impl, cores, unit); f != nil {
				// A coarse timer reads 0, which has no place on a logarithmic scale.
				line = append(line, plotter.XY{X: float64(i), Y: math.Log10(max(f.Center*1e9, 1))})
			}
		}
		return line
	})
	p.X.Tick.Marker, p.X.Min, p.X.Max = ticks, -0.2, p.X.Max+0.2
	p.Y.Tick.Marker, p.Y.Min, p.Y.Max = plot.TickerFunc(decades), math.Floor(p.Y.Min), p.Y.Max+0.2
	return p, err
}

// decades marks an axis of logarithms of nanoseconds. plot.LogScale would leave a
// gap above the panel, where it believes the axis's label to be.
func decades(low, high float64) (ticks []plot.Tick) {
	const highest = 12
	for power := math.Ceil(low); power <= min(high, highest); power++ {
		ticks = append(ticks, plot.Tick{Value: power, Label: time.Duration(math.Pow(10, power)).String()})
	}
	return ticks
}

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

func newPanel(c *benchCase, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.name, x, y
	for _, load := range headlineLoads {
		if c.name == headlinePrefix+load.name || c.name == tailGroup+"/case="+load.name {
			p.Title.Text = load.title
		}
	}
	p.Title.TextStyle.Font = font.From(sans, 12)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = font.From(sans, 10), font.From(sans, 9)
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 225}
	p.Add(grid)
	return p
}

// styles gives each implementation a colour and a marker, in order of appearance.
type styles struct{ known, shown []string }

var (
	// These colours stay apart for readers with colour blindness.
	colours = []color.RGBA{
		{0, 114, 178, 255}, {213, 94, 0, 255}, {230, 159, 0, 255}, {0, 158, 115, 255},
		{204, 121, 167, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}, {150, 150, 150, 255},
	}
	markers = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.CrossGlyph{}}
)

func (s *styles) line(impl string, points plotter.XYs) (*plotter.Line, *plotter.Scatter, error) {
	line, marks, err := plotter.NewLinePoints(points)
	if err != nil {
		return nil, nil, err
	}
	s.known, s.shown = include(s.known, impl), include(s.shown, impl)
	i := slices.Index(s.known, impl)
	line.Color, marks.Color, marks.Shape = colours[i%len(colours)], colours[i%len(colours)], markers[i%len(markers)]
	switch impl {
	case ours:
		line.Width = 2.5
	case noBreaker:
		line.Dashes = []vg.Length{3, 3}
	}
	return line, marks, nil
}

func (s *styles) addLines(p *plot.Plot, impls []string, points func(impl string) plotter.XYs) error {
	for _, impl := range impls {
		line, marks, err := s.line(impl, points(impl))
		if err != nil {
			return err
		}
		p.Add(line, marks)
	}
	return nil
}

// save draws the panels side by side on one scale, with a legend to their right.
func save(path string, panels []*plot.Plot, look *styles) error {
	const panelWidth, legendWidth, height, margin = 3.1 * vg.Inch, 1.7 * vg.Inch, 3.3 * vg.Inch, 8
	low, high := math.Inf(1), 0.0
	for _, p := range panels {
		low, high = min(low, p.Y.Min), max(high, p.Y.Max)
	}
	for _, p := range panels {
		p.Y.Min, p.Y.Max = low, high
	}
	legend := plot.NewLegend()
	legend.TextStyle.Font, legend.Top, legend.Left, legend.Padding, legend.YOffs = font.From(sans, 10), true, true, 4, -3*margin
	for _, impl := range look.shown {
		line, marks, err := look.line(impl, nil)
		if err != nil {
			return err
		}
		legend.Add(label(impl), line, marks)
	}

	width := panelWidth * vg.Length(len(panels))
	image := vgimg.NewWith(vgimg.UseWH(width+legendWidth, height), vgimg.UseDPI(144))
	whole := draw.New(image)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 2 * margin, PadLeft: margin, PadRight: margin, PadTop: margin, PadBottom: margin}
	for i, canvas := range plot.Align([][]*plot.Plot{panels}, tiles, draw.Crop(whole, 0, -legendWidth, 0, 0))[0] {
		panels[i].Draw(canvas)
	}
	legend.Draw(draw.Crop(whole, width, 0, 0, 0))

	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&png); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, png.Bytes(), 0o644)
}
