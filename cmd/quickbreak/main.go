// Command quickbreak shows, measures, simulates and operates circuit breakers.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// Each command's Run method may take a context.Context, which ends on an
// interrupt, and a *console.
type cli struct {
	Version kong.VersionFlag `help:"Print the version and exit."`

	Demo     demoCmd     `cmd:"" help:"Send the same load to a failing dependency with and without a breaker."`
	Simulate simulateCmd `cmd:"" help:"Run breakers through an outage in virtual time."`
	Bench    benchCmd    `cmd:"" help:"Measure quickbreak against mutex designs on this machine."`
	Check    checkCmd    `cmd:"" help:"Check a settings file and print the settings in force."`
	Ctl      ctlCmd      `cmd:"" help:"See and control the breakers of a running service."`
}

// console is a command's standard streams. Results go to out, progress to err.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser(ctx, &console{in: os.Stdin, out: os.Stdout, err: os.Stderr})
	parser.FatalIfErrorf(run(parser, args))
}

func newParser(ctx context.Context, c *console) *kong.Kong {
	return kong.Must(new(cli),
		kong.Name("quickbreak"),
		kong.Description("Tools for the quickbreak circuit breaker library."),
		kong.Vars{"version": "quickbreak " + version()},
		kong.Writers(c.out, c.err),
		kong.Bind(c),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
}

func run(parser *kong.Kong, args []string) error {
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	return command.Run()
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
