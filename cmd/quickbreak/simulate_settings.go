package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb/config"
)

type settingsFlags struct {
	Settings []string `sep:"none" placeholder:"FILE" help:"Add a candidate for each entry of this settings file. May be repeated."`
	Entry    []string `sep:"none" placeholder:"NAME" help:"Take only this entry of the settings files. May be repeated."`
	Profile  []string `placeholder:"NAME" help:"The active profiles of a Spring file."`
}

// candidates writes the files' notices to notes. An entry that cannot be simulated
// is one too, unless it was asked for by name or its file has no other.
func (f settingsFlags) candidates(notes io.Writer) ([]sim.Candidate, error) {
	var candidates []sim.Candidate
	missing := slices.Clone(f.Entry)
	for _, path := range f.Settings {
		file, err := config.Read(path, f.Profile...)
		if err != nil {
			return nil, err
		}
		printNotices(notes, file)
		var refusals []error
		for _, entry := range file.Entries {
			if len(f.Entry) > 0 && !slices.Contains(f.Entry, entry.Name) {
				continue
			}
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == entry.Name })
			if candidate, err := sim.FromSettings(path+": "+entry.Name, file, &entry); err != nil {
				refusals = append(refusals, err)
			} else {
				candidates = append(candidates, candidate)
			}
		}
		if len(refusals) == len(file.Entries) || len(refusals) > 0 && len(f.Entry) > 0 {
			return nil, errors.Join(refusals...)
		}
		for _, err := range refusals {
			fmt.Fprintln(notes, "left out", err)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("--entry: no file given with --settings has an entry called %q", missing[0])
	}
	return candidates, nil
}
