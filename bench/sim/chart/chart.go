// Package chart draws the timelines of simulated runs. It stands apart from package
// sim so that only programs that draw need the fonts.
package chart

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	_ "gonum.org/v1/plot/vg/vgimg" // registers PNG
	_ "gonum.org/v1/plot/vg/vgsvg" // registers SVG

	"github.com/quickbreak-go/quickbreak/bench/sim"
)

// MaxRows is the most timelines that one picture holds.
const MaxRows = 64

// Format is a kind of picture.
type Format string

// The formats that Draw writes.
const (
	SVG Format = "svg"
	PNG Format = "png"
)

const (
	width     = 11 * vg.Inch
	rowHeight = 1.9 * vg.Inch
	keyHeight = 0.35 * vg.Inch
	margin    = 0.12 * vg.Inch
	// callsShare is how much of the width the calls take; the rest is for those in flight.
	callsShare = 0.68
)

// layers are stacked from the axis up. The colours are Okabe and Ito's, which
// colour-blind readers can tell apart.
var layers = []struct {
	label string
	color color.Color
	count func(sim.Step) int64
}{
	{"doomed: sent, and failed", color.RGBA{0xd5, 0x5e, 0x00, 0xff}, func(s sim.Step) int64 { return s.Doomed }},
	{"refused: would have worked", color.RGBA{0x00, 0x72, 0xb2, 0xff}, func(s sim.Step) int64 { return s.Refused }},
	{"sent", color.RGBA{0x99, 0xd8, 0xc7, 0xff}, func(s sim.Step) int64 { return s.Passed }},
	{"spared: would have failed", color.Gray{0xbb}, func(s sim.Step) int64 { return s.Spared }},
}

var (
	faultColor    = color.RGBA{0xff, 0xf3, 0xc4, 0xff}
	inFlightColor = color.Gray{0x55}
	typeface      = font.Font{Typeface: "Liberation", Variant: "Sans"}
)

// Check returns an error if Draw would refuse this format or this many timelines.
func Check(format Format, rows int) error {
	if format != SVG && format != PNG {
		return fmt.Errorf("the format is %q, want svg or png", format)
	}
	if rows < 1 || rows > MaxRows {
		return fmt.Errorf("there are %d timelines, want 1 to %d in a picture", rows, MaxRows)
	}
	return nil
}

// Draw writes a picture with a row for each timeline: what became of the calls, and
// how many were in flight. Rows of the same scenario share their scales.
func Draw(w io.Writer, format Format, timelines []*sim.Timeline) error {
	if err := Check(format, len(timelines)); err != nil {
		return err
	}
	picture, err := draw.NewFormattedCanvas(width, keyHeight+rowHeight*vg.Length(len(timelines)), string(format))
	if err != nil {
		return err
	}
	page := draw.New(picture)
	page.SetColor(color.White)
	page.Fill(page.Path())
	drawKey(page)

	tops := scales(timelines)
	for i, t := range timelines {
		below := rowHeight * vg.Length(len(timelines)-1-i)
		row := draw.Crop(page, margin, -margin, below+margin/2, -keyHeight-rowHeight*vg.Length(i))
		top := tops[t.Scenario]

		calls := panel(t, t.Scenario+": "+t.Candidate, "calls a second", top.calls)
		for n := len(layers); n > 0; n-- {
			calls.Add(area(t, layers[n-1].color, func(s sim.Step) float64 { return stacked(s, n) / t.Step.Seconds() }))
		}
		calls.Draw(draw.Crop(row, 0, -width*(1-callsShare), 0, 0))

		inFlight := panel(t, "calls in flight", "", top.inFlight)
		inFlight.Add(area(t, inFlightColor, func(s sim.Step) float64 { return float64(s.PeakInFlight) }))
		inFlight.Draw(draw.Crop(row, width*callsShare, 0, 0, 0))
	}
	_, err = picture.WriteTo(w)
	return err
}

// stacked sums the lowest n layers.
func stacked(s sim.Step, n int) (sum float64) {
	for _, layer := range layers[:n] {
		sum += float64(layer.count(s))
	}
	return sum
}

type scale struct{ calls, inFlight float64 }

func scales(timelines []*sim.Timeline) map[string]scale {
	tops := map[string]scale{}
	for _, t := range timelines {
		top := tops[t.Scenario]
		for _, s := range t.Steps {
			top.calls = max(top.calls, stacked(s, len(layers))/t.Step.Seconds())
			top.inFlight = max(top.inFlight, float64(s.PeakInFlight))
		}
		tops[t.Scenario] = top
	}
	return tops
}

// panel returns axes that reach a little above top, with the faults shaded.
func panel(t *sim.Timeline, title, unit string, top float64) *plot.Plot {
	if top *= 1.1; top == 0 {
		top = 1
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, "seconds", unit
	p.Title.TextStyle.Font = font.From(typeface, 11)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = font.From(typeface, 9), font.From(typeface, 8)
		axis.Padding, axis.Tick.Marker = 0, plot.TickerFunc(roundTicks)
	}
	p.X.Min, p.X.Max = 0, (t.Step * time.Duration(len(t.Steps))).Seconds()
	p.Y.Min, p.Y.Max = 0, top
	for _, fault := range t.Faults {
		p.Add(&plotter.Line{XYs: plotter.XYs{{X: fault.From.Seconds(), Y: top}, {X: fault.To.Seconds(), Y: top}}, FillColor: faultColor})
	}
	return p
}

// roundTicks marks an axis from 0 at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(_, top float64) (ticks []plot.Tick) {
	step := math.Pow(10, math.Floor(math.Log10(top/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if top/step > 6 {
			step *= factor
		}
	}
	for i := 0.0; i*step <= top; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: strconv.FormatFloat(i*step, 'f', -1, 32)})
	}
	return ticks
}

func area(t *sim.Timeline, fill color.Color, height func(sim.Step) float64) *plotter.Line {
	points := make(plotter.XYs, len(t.Steps)+1)
	for i := range points {
		points[i] = plotter.XY{X: float64(i) * t.Step.Seconds(), Y: height(t.Steps[min(i, len(t.Steps)-1)])}
	}
	return &plotter.Line{XYs: points, StepStyle: plotter.PostStep, FillColor: fill}
}

// drawKey names the colours, along the top of the page.
func drawKey(page draw.Canvas) {
	const side = 10
	style := draw.TextStyle{Color: color.Black, Font: font.From(typeface, 10), Handler: plot.DefaultTextHandler}
	at := vg.Point{X: page.Min.X + 5*margin, Y: page.Max.Y - keyHeight*0.7}
	entry := func(label string, fill color.Color) {
		page.SetColor(fill)
		page.Fill(vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: side, Y: side})}.Path())
		page.FillText(style, at.Add(vg.Point{X: 1.5 * side}), label)
		at.X += style.Width(label) + 3.5*side
	}
	for _, layer := range layers {
		entry(layer.label, layer.color)
	}
	entry("fault", faultColor)
}
