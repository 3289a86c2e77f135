package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// The loads of the headline figures, with the default settings.
var (
	healthy = Case{Name: "case=healthy"}
	failing = Case{Name: "case=failing", Failing: 0.1}
	open    = Case{Name: "case=open", Phase: Open}
)

// Loads returns the three basic cases: healthy, 10% failing, and open.
func Loads() []Case { return []Case{healthy, failing, open} }

// under returns c with more options, and key=value parts before its name.
func (c Case) under(name string, opts ...cb.Option) Case {
	c.Name, c.Options = name+"/"+c.Name, opts
	return c
}

var slowCalls = cb.SlowCalls(time.Second, 0.5)

// Core returns each load through each kind of window and each way to call.
func Core() (cases []Case) {
	for _, load := range Loads() {
		cases = append(cases, load.under("window=time/api=allow"))
	}
	for _, load := range Loads() {
		do, call := load.under("window=time/api=do"), load.under("window=time/api=call")
		do.API, call.API = Do, Call
		cases = append(cases, do, call)
	}
	for _, load := range Loads() {
		cases = append(cases,
			load.under("window=count/api=allow", cb.CountWindow(100)),
			load.under("window=consecutive/api=allow", cb.Consecutive(100)),
			load.under("window=slow-calls/api=allow", slowCalls))
	}
	do := healthy.under("window=consecutive/api=do", cb.Consecutive(100))
	do.API = Do
	return append(cases, do)
}

// Settings returns the options, modes and phases that change what a call does.
func Settings() []Case {
	unmatched := func(c Case) Case { c.Unmatched = true; return c }
	classify := func(err error) cb.Outcome {
		if errors.Is(err, context.DeadlineExceeded) {
			return cb.Ignored
		}
		return cb.Failure
	}
	return []Case{
		failing.under("with=no-streak", cb.Streak(0, 0)),
		healthy.under("with=stall", cb.Stall(Forever)),
		failing.under("with=retry-after", cb.HonorRetryAfter(time.Minute)),
		unmatched(failing.under("with=classify", cb.Classify(classify))),
		unmatched(healthy.under("with=listener", cb.OnTransition(func(cb.Event) {}))),
		unmatched(healthy.under("with=arbiter", cb.Arbiter(func(cb.Verdict) {}))),
		unmatched(healthy.under("with=clock", cb.Clock(time.Now))),
		{Name: "with=ramp-up/case=ramping", Phase: Ramping, Options: []cb.Option{cb.RampUp(Forever)}},
		{Name: "with=probes/case=all-taken", Phase: Probing, Options: []cb.Option{cb.ProbeLease(Forever)}},
		{Name: "with=forced-open/case=open", Phase: Open, Mode: cb.ForcedOpen},
		{Name: "with=disabled/case=healthy", Mode: cb.Disabled},
		{Name: "with=metrics-only/case=healthy", Mode: cb.MetricsOnly},
		{Name: "with=metrics-only/case=open", Phase: Open, Mode: cb.MetricsOnly},
	}
}

// Methods returns what is done to a breaker other than calling through it.
func Methods() []Case {
	return []Case{
		{Name: "api=state/case=closed", API: State},
		{Name: "api=state/case=open", API: State, Phase: Open},
		{Name: "api=stats/case=closed", API: Stats},
		{Name: "api=new/case=default", API: New},
		{Name: "api=new/case=consecutive", API: New, Options: []cb.Option{cb.Consecutive(5)}},
	}
}

// Windows returns the smallest and the largest windows.
func Windows() (cases []Case) {
	for _, load := range []Case{healthy, failing} {
		for _, n := range []int{1, 3600} {
			cases = append(cases, load.under(fmt.Sprint("window=time/size=", n), cb.TimeWindow(10*time.Second, n)))
		}
		for _, n := range []int{10_000, 1_000_000} {
			cases = append(cases, load.under(fmt.Sprint("window=count/size=", n), cb.CountWindow(n)))
		}
	}
	return cases
}

// Traffic returns shapes of load that the basic cases leave out.
func Traffic() []Case {
	flapping := func(wait time.Duration) []cb.Option {
		return []cb.Option{cb.Consecutive(flapStreak), cb.Probes(1), cb.OpenFor(wait, wait), cb.Jitter(0)}
	}
	return []Case{
		{Name: "load=1-goroutine", Goroutines: 1, Failing: 0.1},
		{Name: "load=32-goroutines", Goroutines: 32, Failing: 0.1},
		{Name: "load=1000-goroutines", Goroutines: 1000, Failing: 0.1},
		{Name: "load=0.1%-wrapped-errors", Failing: 0.001, Wrapped: true},
		{Name: "load=1%-wrapped-errors", Failing: 0.01, Wrapped: true},
		{Name: "load=25%-wrapped-errors", Failing: 0.25, Wrapped: true},
		{Name: "load=49%-wrapped-errors", Failing: 0.49, Wrapped: true},
		{Name: "load=100000-cold-breakers", Cold: 100_000},
		{Name: "load=flapping-100us-wait", Phase: Flapping, Options: flapping(100 * time.Microsecond)},
		{Name: "load=flapping-no-wait", Phase: Flapping, Options: flapping(time.Nanosecond)},
		{Name: "load=work-between-calls", Work: 100, Failing: 0.01},
		{Name: "load=scraper-beside", Goroutines: 1, Scraper: true, Failing: 0.01},
	}
}

// Rehearsal returns every case, with the largest cut down to the size of a test.
func Rehearsal() []Case {
	const small = 100
	cases := slices.Concat(Core(), Settings(), Methods(), Windows(), Traffic())
	for i := range cases {
		c := &cases[i]
		c.Cold = min(c.Cold, small)
		if c.Config().CountWindow > small {
			c.Options = append(slices.Clip(c.Options), cb.CountWindow(small))
		}
	}
	return cases
}
