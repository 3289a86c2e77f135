package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/quickbreak-go/quickbreak/bench/harness"
	"github.com/quickbreak-go/quickbreak/bench/report"
)

type benchCmd struct {
	Files []string `arg:"" optional:"" help:"Report on this output of go test -bench, and measure nothing. - is standard input."`

	Cores  []int         `placeholder:"N" help:"Core counts to measure at (default: each that this machine has)."`
	Rounds int           `default:"8" help:"Runs of each measurement. A confidence interval needs 6."`
	Time   time.Duration `default:"15s" help:"About how long to spend on throughput in all."`
	Calls  int           `default:"500000" help:"Single calls to time in each run for latency."`
	Save   string        `placeholder:"FILE" help:"Also save the measurements, in the format of go test -bench."`
	Plots  string        `default:"out" placeholder:"DIR" help:"Folder for throughput.png and latency.png (default: ${default}). Empty draws nothing."`
}

const (
	maxBenchRounds = 1000
	maxBenchCalls  = 100_000_000
)

func (cmd *benchCmd) Help() string {
	return "Times the default breaker, and breakers with the same rules under a sync.Mutex and a sync.RWMutex: " +
		"healthy, with 10% of calls failing, and open. It takes under a minute, and wants an otherwise idle machine.\n\n" +
		"Given the output of go test -bench, it compares benchmarks whose names differ only in an impl=NAME part with impl=quickbreak."
}

// Validate is called by the parser.
func (cmd *benchCmd) Validate() error {
	for _, n := range cmd.Cores {
		if n < 1 || n > usableCores() {
			return fmt.Errorf("--cores has %d, want 1 to the %d that this process may use", n, usableCores())
		}
	}
	switch {
	case cmd.Rounds < 1 || cmd.Rounds > maxBenchRounds:
		return fmt.Errorf("--rounds is %d, want 1 to %d", cmd.Rounds, maxBenchRounds)
	case cmd.Time <= 0:
		return fmt.Errorf("--time is %v, want a time above 0", cmd.Time)
	case cmd.Calls < 1 || cmd.Calls > maxBenchCalls:
		return fmt.Errorf("--calls is %d, want 1 to %d", cmd.Calls, maxBenchCalls)
	case len(cmd.Files) > 0 && (cmd.Save != "" || len(cmd.Cores) > 0):
		return fmt.Errorf("--save and --cores are for measuring, not for reading %s", cmd.Files[0])
	}
	return nil
}

// usableCores respects a container's CPU limit, as GOMAXPROCS does by default.
func usableCores() int { return min(runtime.NumCPU(), runtime.GOMAXPROCS(0)) }

func (cmd *benchCmd) Run(ctx context.Context, c *console) error {
	var results report.Results
	if err := cmd.gather(ctx, c, &results); err != nil {
		return err
	}
	if err := results.WriteText(c.out); err != nil || cmd.Plots == "" {
		return err
	}
	paths, err := results.WritePlots(cmd.Plots)
	for _, path := range paths {
		fmt.Fprintln(c.out, "Drew", path)
	}
	return err
}

func (cmd *benchCmd) gather(ctx context.Context, c *console, results *report.Results) error {
	if len(cmd.Files) == 0 {
		return cmd.measure(ctx, c.err, results)
	}
	// Reading a terminal or a pipe blocks, and an interrupt must still end it.
	done := make(chan error, 1)
	go func() { done <- cmd.read(c.in, results) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (cmd *benchCmd) read(stdin io.Reader, results *report.Results) (err error) {
	for _, path := range cmd.Files {
		if path == "-" {
			err = results.Read("standard input", stdin)
		} else {
			err = results.ReadFile(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (cmd *benchCmd) measure(ctx context.Context, progress io.Writer, results *report.Results) error {
	session := harness.Session{Cores: slices.Compact(slices.Sorted(slices.Values(cmd.Cores))), Rounds: cmd.Rounds, Budget: cmd.Time, TailCalls: cmd.Calls}
	if len(session.Cores) == 0 {
		for n := range usableCores() {
			session.Cores = append(session.Cores, n+1)
		}
	}
	fmt.Fprintln(progress, "Measuring this machine. To read the output of go test -bench instead, name its file, or - for standard input.")
	bar := progressbar.NewOptions(session.Steps(),
		progressbar.OptionSetWriter(progress),
		progressbar.OptionThrottle(200*time.Millisecond),
		progressbar.OptionOnCompletion(func() { fmt.Fprint(progress, "\n\n") }),
	)
	var raw bytes.Buffer
	if err := session.Run(ctx, &raw, func() { _ = bar.Add(1) }); err != nil {
		_ = bar.Exit()
		return err
	}
	if cmd.Save != "" {
		if err := os.WriteFile(cmd.Save, raw.Bytes(), 0o644); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
	}
	return results.Read("measurements", &raw)
}
