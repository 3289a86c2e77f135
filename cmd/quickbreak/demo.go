package main

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cmd/quickbreak/internal/demo"
)

type demoCmd struct {
	Rate  int           `default:"500" help:"Calls a second, from each of the two clients."`
	Phase time.Duration `default:"3s" help:"How long the dependency stays healthy, hangs, fails and is recovered."`
	Serve bool          `help:"Show the control page of a make-believe service on loopback instead, until interrupted."`
	Port  uint16        `help:"The port for --serve. By default it is any free one."`
}

// demoStall is how long the demo's breaker lets the dependency answer nobody.
const demoStall = 75 * time.Millisecond

func (d *demoCmd) Validate() error {
	if d.Rate < 1 || d.Rate > 5000 {
		return fmt.Errorf("--rate is %d, want 1 to 5000", d.Rate)
	}
	if d.Phase < 300*time.Millisecond || d.Phase > time.Minute {
		return fmt.Errorf("--phase is %v, want 300ms to 1m", d.Phase)
	}
	if d.Port != 0 && !d.Serve {
		return fmt.Errorf("--port is %d, but there is no --serve", d.Port)
	}
	return nil
}

func (d *demoCmd) Run(ctx context.Context, c *console) error {
	if d.Serve {
		return d.serve(ctx, c)
	}
	timeout := min(d.Phase/3, time.Second).Round(time.Millisecond)
	b, err := cb.New("demo", cb.Stall(demoStall), cb.OpenFor(timeout/2, timeout))
	if err != nil {
		return err
	}
	dependency := demo.StartDependency()
	defer dependency.Close()
	bare := demo.NewClient(dependency.URL(), demo.Transport(), timeout)
	guarded := demo.NewClient(dependency.URL(), cbhttp.Transport(demo.Transport(), b), timeout)

	fmt.Fprintf(c.out, "Two clients each send %d calls a second, with a timeout of %v, to a server on loopback.\n", d.Rate, timeout)
	fmt.Fprintf(c.out, "One has a breaker: the defaults, with Stall(%v) and OpenFor(%v, %v).\n\n", demoStall, timeout/2, timeout)

	timeline := demo.NewTimeline(c.out, b, time.Duration(len(demo.Phases))*d.Phase)
	demo.Send(ctx, d.Rate, timeline.Length(), func(elapsed time.Duration) {
		phase := demo.Phases[int(elapsed/d.Phase)]
		dependency.Set(phase)
		timeline.Show(elapsed, phase)
	}, bare, guarded)
	timeline.Close()
	if ctx.Err() != nil {
		fmt.Fprintln(c.out, "\nInterrupted. So far:")
	}
	return printComparison(c.out, bare.Report(), guarded.Report())
}

func printComparison(out io.Writer, bare, guarded demo.Report) error {
	const precision = 100 * time.Microsecond
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprint(w, "\n\tno breaker\tbreaker\n")
	fmt.Fprintf(w, "calls\t%d\t%d\n", bare.Calls(), guarded.Calls())
	fmt.Fprintf(w, "succeeded\t%d\t%d\n", bare.Succeeded, guarded.Succeeded)
	fmt.Fprintf(w, "doomed calls sent\t%d\t%d\n", bare.Doomed, guarded.Doomed)
	fmt.Fprintf(w, "calls refused\t%d\t%d\n", bare.Refused, guarded.Refused)
	fmt.Fprintf(w, "peak in flight\t%d\t%d\n", bare.PeakInFlight, guarded.PeakInFlight)
	fmt.Fprintf(w, "p99 of all calls\t%v\t%v\n", bare.P99.Round(precision), guarded.P99.Round(precision))
	return w.Flush()
}
