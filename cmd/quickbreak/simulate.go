package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/bench/sim/chart"
)

type simulateCmd struct {
	Scenarios []string `arg:"" optional:"" help:"Built-in scenarios (see --list), \"all\", scenario files (.yaml, .json), or recorded calls (.csv, or - for standard input). Default: outage hang brownout quiet."`

	Try      []string      `sep:"none" placeholder:"OPTIONS" help:"Add a candidate with these options, such as 'Stall(100ms), OpenFor(1s, 30s)'. May be repeated."`
	Files    settingsFlags `embed:""`
	Baseline bool          `default:"true" negatable:"" help:"Also run with no breaker, and with the defaults."`

	Seeds int    `default:"20" help:"How many runs each figure is the mean of."`
	Seed  uint64 `default:"1" help:"The first seed, and the one that --plot draws."`

	JSON bool   `help:"Print JSON in place of a table."`
	Plot string `placeholder:"FILE" help:"Draw the timelines to this .svg or .png file."`
	List bool   `help:"List the built-in scenarios and exit."`
	Show string `placeholder:"NAME" help:"Print a built-in scenario's file, as a start for your own, and exit."`

	Replay replayFlags `embed:"" group:"Recorded calls, where the file leaves it open"`
}

func (cmd *simulateCmd) Run(ctx context.Context, c *console) error {
	if cmd.List {
		return listScenarios(c.out)
	}
	if cmd.Show != "" {
		text, err := sim.BuiltinFile(cmd.Show)
		if err == nil {
			_, err = c.out.Write(text)
		}
		return err
	}
	candidates, err := cmd.candidates(c.err)
	if err != nil {
		return err
	}
	workloads, err := cmd.workloads(c.in)
	if err != nil {
		return err
	}
	if err := cmd.checkPlot(len(workloads) * len(candidates)); err != nil {
		return err
	}
	summaries, timelines, err := cmd.simulate(ctx, c, workloads, candidates)
	if err != nil {
		return err
	}
	if err := cmd.print(c, summaries); err != nil || cmd.Plot == "" {
		return err
	}
	var picture bytes.Buffer
	if err := chart.Draw(&picture, cmd.plotFormat(), timelines); err != nil {
		return err
	}
	return os.WriteFile(cmd.Plot, picture.Bytes(), 0o666)
}

func (cmd *simulateCmd) simulate(ctx context.Context, c *console, workloads []sim.Workload, candidates []sim.Candidate) (summaries []sim.Summary, timelines []*sim.Timeline, err error) {
	progress := newRunProgress(c.err, len(workloads)*len(candidates)*max(cmd.Seeds, 1))
	defer progress.clear()
	trials := sim.Trials{FirstSeed: cmd.Seed, Seeds: cmd.Seeds, Timeline: cmd.Plot != "", Progress: progress.add}
	for _, w := range workloads {
		rows, err := sim.Compare(ctx, w, candidates, trials)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			summaries, timelines = append(summaries, row), append(timelines, row.Timeline)
		}
	}
	return summaries, timelines, nil
}

func (cmd *simulateCmd) print(c *console, summaries []sim.Summary) error {
	if !cmd.JSON {
		return sim.WriteTable(c.out, summaries)
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(summaries)
}

func (cmd *simulateCmd) plotFormat() chart.Format {
	return chart.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(cmd.Plot), ".")))
}

// checkPlot finds what would stop the picture before the runs, which may be long.
func (cmd *simulateCmd) checkPlot(rows int) error {
	if cmd.Plot == "" {
		return nil
	}
	err := chart.Check(cmd.plotFormat(), rows)
	if err == nil {
		_, err = os.Stat(filepath.Dir(cmd.Plot))
	}
	if err != nil {
		return fmt.Errorf("--plot %s: %w", cmd.Plot, err)
	}
	return nil
}
