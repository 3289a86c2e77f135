package sim

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// WriteTable writes summaries as aligned text, one to a row.
func WriteTable(w io.Writer, summaries []Summary) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tCANDIDATE\tDOOMED\tREFUSED\tHARM\tTRIP\tRECOVERY\tIN FLIGHT\tPROBES/S\tTRANSITIONS\tSENT\tSERVED")
	for _, s := range summaries {
		harm := fmt.Sprintf("%.0f", s.Harm)
		if s.Seeds > 1 {
			harm += fmt.Sprintf(" ±%.0f", s.HarmError)
		}
		fmt.Fprintf(table, "%s\t%s\t%.0f\t%.0f\t%s\t%s\t%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f%%\n",
			printable(s.Scenario), printable(s.Candidate), s.Doomed, s.Refused, harm,
			s.delay(s.Trip, s.Tripped), s.delay(s.Recovery, s.Recovered),
			s.PeakInFlight, s.PeakProbes, s.Transitions, s.Sent, 100*s.Served/max(s.Requests, 1))
	}
	return table.Flush()
}

// delay writes a mean time, and how many runs it is the mean of unless all.
func (s Summary) delay(seconds *float64, runs int) string {
	switch {
	case !s.HasFault:
		return "-"
	case seconds == nil:
		return "never"
	}
	d := time.Duration(*seconds * float64(time.Second))
	text := d.Round(time.Millisecond).String()
	if d >= time.Second {
		text = d.Round(100 * time.Millisecond).String()
	}
	if runs < s.Seeds {
		text += fmt.Sprintf(" (%d/%d)", runs, s.Seeds)
	}
	return text
}

// printable keeps a name from breaking a row or steering a terminal.
func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, name)
}
