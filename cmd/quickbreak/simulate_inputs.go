package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/quickbreak-go/quickbreak/bench/sim"
)

type replayFlags struct {
	TimeColumn     string `placeholder:"HEADING" help:"The column that says when each call was made."`
	DurationColumn string `placeholder:"HEADING" help:"The column that says how long it took."`
	OutcomeColumn  string `placeholder:"HEADING" help:"The column that says how it went."`
	TimeUnit       string `enum:"auto,days,s,ms,us,ns" default:"auto" help:"The unit of times that are bare numbers: ${enum}."`
	DurationUnit   string `enum:"auto,s,ms,us,ns" default:"auto" help:"The unit of durations that are bare numbers: ${enum}."`
	Decimal        string `enum:"auto,point,comma" default:"auto" help:"The decimal mark: ${enum}."`
	Dates          string `enum:"auto,dmy,mdy" default:"auto" help:"The order in 01/02/2027: ${enum}."`
	Ended          bool   `help:"Each time is when the call finished, as in an access log."`
}

func (f replayFlags) format() sim.CSVFormat {
	units := map[string]time.Duration{"days": 24 * time.Hour, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}
	return sim.CSVFormat{
		TimeColumn: f.TimeColumn, DurationColumn: f.DurationColumn, OutcomeColumn: f.OutcomeColumn,
		TimeUnit: units[f.TimeUnit], DurationUnit: units[f.DurationUnit], Ended: f.Ended,
		Decimal: map[string]rune{"point": '.', "comma": ','}[f.Decimal],
		Dates:   map[string]sim.DateOrder{"dmy": sim.DayFirst, "mdy": sim.MonthFirst}[f.Dates],
	}
}

func (cmd *simulateCmd) candidates(notes io.Writer) ([]sim.Candidate, error) {
	var candidates []sim.Candidate
	if cmd.Baseline {
		candidates = append(candidates, sim.Unprotected(), sim.Breaker("defaults"))
	}
	fromFiles, err := cmd.Files.candidates(notes)
	if err != nil {
		return nil, err
	}
	candidates = append(candidates, fromFiles...)
	for _, options := range cmd.Try {
		candidate, err := sim.ParseCandidate(options)
		if err != nil {
			return nil, fmt.Errorf("--try: %w", err)
		}
		candidates = append(candidates, candidate)
	}
	if len(candidates) == 0 {
		return nil, errors.New("--no-baseline leaves nothing to run; add --try or --settings")
	}
	return candidates, nil
}

func (cmd *simulateCmd) workloads(stdin io.Reader) ([]sim.Workload, error) {
	names := cmd.Scenarios
	if len(names) == 0 {
		names = []string{"outage", "hang", "brownout", "quiet"}
	}
	if i := slices.Index(names, "all"); i >= 0 {
		names = slices.Concat(names[:i], sim.BuiltinNames(), names[i+1:])
	}
	workloads := make([]sim.Workload, len(names))
	for i, name := range names {
		var err error
		if workloads[i], err = cmd.workload(name, stdin); err != nil {
			return nil, err
		}
	}
	return workloads, nil
}

func (cmd *simulateCmd) workload(name string, stdin io.Reader) (sim.Workload, error) {
	if name == "-" {
		return sim.ReadCSV("standard input", stdin, cmd.Replay.format())
	}
	builtin, errBuiltin := sim.Builtin(name)
	if errBuiltin == nil {
		return builtin, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, errBuiltin
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return sim.ReadScenario(filepath.Base(name), file)
	case ".xlsx", ".xls", ".ods", ".gz", ".zip":
		return nil, fmt.Errorf("%s is not text; save or unpack it as CSV", name)
	}
	return sim.ReadCSV(filepath.Base(name), file, cmd.Replay.format())
}

func listScenarios(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range sim.BuiltinNames() {
		scenario, err := sim.Builtin(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%v calls/s\t%s\n", name, scenario.Rate, scenario.About)
	}
	return table.Flush()
}
