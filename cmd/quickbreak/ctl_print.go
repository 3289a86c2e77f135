package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
)

// printable quotes text that a terminal would act on, as a set's keys may come
// from anyone.
func printable[T ~string](text T) string {
	if strings.ContainsFunc(string(text), func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(string(text))
	}
	return string(text)
}

func printListing(w io.Writer, l admin.Listing) {
	if len(l.Breakers) > 0 {
		fmt.Fprintln(w, "NAME\tSTATE\tMODE\tCALLS\tFAILED\tREJECTED\tTRIPS\tWHY")
		for _, r := range l.Breakers {
			calls, failed := r.Window.Successes+r.Window.Failures, "-"
			if calls > 0 {
				failed = fmt.Sprintf("%.1f%%", 100*float64(r.Window.Failures)/float64(calls))
			}
			fmt.Fprintf(w, "%s\t%v\t%s\t%d\t%s\t%d\t%d\t%s\n", printable(r.Name), r.State, modeText(r.Mode, r.Expiry, l.Now),
				calls, failed, r.Total.Rejected, r.Total.Trips, cmp.Or(whyText(r, l.Now), "-"))
		}
		fmt.Fprintln(w)
	}
	if len(l.Groups) > 0 {
		fmt.Fprintln(w, "GROUP\tKIND\tBREAKERS\tUNHEALTHY\tMODE")
		for _, g := range l.Groups {
			fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%s\n", printable(g.Name), printable(g.Kind),
				g.Census.All, g.Census.All-g.Census.Closed, modeText(g.Mode, g.Expiry, l.Now))
		}
		if l.MoreGroups > 0 {
			fmt.Fprintf(w, "and %d more\n", l.MoreGroups)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Showing %d of %d that match. Of all %d: %d open, %d half-open, %d closed; %d overridden.\n",
		len(l.Breakers), l.Matched, l.Census.All, l.Census.Open, l.Census.HalfOpen, l.Census.Closed, l.Census.Overridden)
}

func modeText(mode cb.Mode, expiry *admin.Expiry, now time.Time) string {
	if expiry == nil {
		return mode.String()
	}
	return fmt.Sprintf("%v (%v in %v)", mode, expiry.Then, rounded(expiry.At.Sub(now)))
}

func whyText(r admin.Row, now time.Time) string {
	switch {
	case r.State != cb.Closed:
		why := fmt.Sprintf("%s, unhealthy for %v", printable(r.Reason), rounded(now.Sub(r.UnhealthySince)))
		if r.RetryAfter > 0 {
			why += fmt.Sprintf(", probe in %v", rounded(r.RetryAfter))
		}
		return why
	case r.Streak > 1:
		return fmt.Sprintf("%d failures in a row", r.Streak)
	}
	return ""
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return max(d, 0).Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

func printDetail(w io.Writer, d admin.Detail) {
	fmt.Fprintln(w, printable(d.Name))
	if d.Breaker != nil {
		r := d.Breaker.Stats
		fmt.Fprintf(w, "  state\t%v\n  mode\t%s\n", r.State, modeText(r.Mode, r.Expiry, d.Now))
		if why := whyText(r, d.Now); why != "" {
			fmt.Fprintf(w, "  why\t%s\n", why)
		}
		fmt.Fprintf(w, "  window\t%d succeeded, %d failed, %d slow\n", r.Window.Successes, r.Window.Failures, r.Window.Slow)
		printBars(w, r.Bars)
	}
	if d.Set != nil {
		fmt.Fprintf(w, "  mode\t%s\n", modeText(d.Set.Stats.Mode, d.Expiry, d.Now))
	}
	for _, section := range d.Sections {
		fmt.Fprintf(w, "\n%s\n", printable(section.Title))
		for _, field := range section.Fields {
			fmt.Fprintf(w, "  %s\t%s\n", printable(field.Name), printable(field.Value))
		}
	}
	fmt.Fprintln(w)
	printHistory(w, d.History)
}

// printBars draws a window's calls and failures to one scale, oldest first.
func printBars(w io.Writer, bars []cb.Counts) {
	var tallest uint64
	for _, bar := range bars {
		tallest = max(tallest, bar.Successes+bar.Failures)
	}
	if tallest == 0 {
		return
	}
	marks := []rune("·▁▂▃▄▅▆▇█")
	mark := func(n uint64) rune { return marks[(n*uint64(len(marks)-1)+tallest-1)/tallest] }
	var calls, failures []rune
	for _, bar := range bars {
		calls, failures = append(calls, mark(bar.Successes+bar.Failures)), append(failures, mark(bar.Failures))
	}
	fmt.Fprintf(w, "  calls\t%s\n  failures\t%s\n", string(calls), string(failures))
}

// printHistory lists actions and transitions together, oldest first.
func printHistory(w io.Writer, h admin.History) {
	type line struct {
		at         time.Time
		name, what string
	}
	var lines []line
	for _, r := range slices.Backward(h.Actions) {
		lines = append(lines, line{r.At, r.Name, actionText(r)})
	}
	for _, e := range slices.Backward(h.Transitions) {
		lines = append(lines, line{e.At, e.Name, fmt.Sprintf("%v -> %v (%s)", e.From, e.To, printable(e.Reason))})
	}
	if len(lines) == 0 {
		fmt.Fprintln(w, "No recent transitions or actions.")
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	for _, l := range lines {
		fmt.Fprintf(w, "%s\t%s\t%s\n", l.at.Local().Format(time.DateTime), printable(l.name), l.what)
	}
}

func actionText(r admin.Record) string {
	text := printable(r.Verb)
	for _, part := range [][2]string{{" for ", r.For}, {" by ", r.Who}, {": ", r.Note}} {
		if part[1] != "" {
			text += part[0] + printable(part[1])
		}
	}
	return text
}

func printRecord(w io.Writer, r admin.Record) {
	fmt.Fprintf(w, "%s: %s\n", printable(r.Name), actionText(r))
	if r.Breakers != 1 {
		fmt.Fprintf(w, "It applied to %d breakers.\n", r.Breakers)
	}
	if r.Created {
		fmt.Fprintln(w, "The set had no such key, and now has: check its spelling.")
	}
	if r.Expiry != nil {
		fmt.Fprintf(w, "At %s it becomes %v.\n", r.Expiry.At.Local().Format(time.DateTime), r.Expiry.Then)
	}
}
