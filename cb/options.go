package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// Option is one setting. Options apply in order, what was set stays set, and
// defaults fill the rest.
type Option func(*draft)

// A draft is settings while options are being applied to them.
type draft struct {
	rules
	classify func(error) Outcome
	hooks    hooks
	// fixed names an option that only a new breaker can take, if one was given.
	fixed string
}

// FailureRate trips the breaker when at least this share of the window's
// successes and failures are failures. It is in (0, 1], and 0.5 by default.
func FailureRate(rate float64) Option {
	return func(d *draft) { d.FailureRate = rate }
}

// MinCalls holds back any verdict on a rate until the window has this many
// outcomes. The default is 20, or the size of a smaller count window.
func MinCalls(n int) Option {
	return func(d *draft) { d.MinCalls, d.minCallsSet = n, true }
}

// TimeWindow judges rates over the last span of time, which slides by one of
// its buckets at a time. The default is 10 seconds in 10 buckets, and the limit
// is 3,600 buckets.
func TimeWindow(span time.Duration, buckets int) Option {
	return func(d *draft) { d.setWindow(byTime, span, buckets, 0) }
}

// CountWindow judges rates over exactly the last n successes and failures, up
// to 1,000,000. It turns the default Streak off.
func CountWindow(n int) Option {
	return func(d *draft) { d.setWindow(byCount, 0, 0, n) }
}

// Streak trips the breaker on a failure that is at least the nth in a row and
// comes at least over after the first of them. The default is 20 over 250 ms.
// An n of 0 turns it off.
func Streak(n int, over time.Duration) Option {
	return func(d *draft) {
		d.Streak, d.StreakOver, d.streakSet = n, over, true
		if n == 0 {
			d.StreakOver = min(over, 0)
		}
	}
}

// Consecutive trips the breaker on the nth failure in a row, and keeps no window.
func Consecutive(n int) Option {
	return func(d *draft) {
		Streak(n, 0)(d)
		d.setWindow(noWindow, 0, 0, 0)
	}
}

// SlowCalls counts a call that takes longer than over as slow, and trips the
// breaker when at least rate of the window is slow. A slow probe has failed,
// and so has a call cancelled after over. It is off by default and with zeros.
func SlowCalls(over time.Duration, rate float64) Option {
	return func(d *draft) { d.SlowOver, d.SlowRate = over, rate }
}

// Stall sees a hang before any call times out. Once 8 calls have started with
// none finishing, it trips the breaker if that goes on for over while calls keep
// starting. A pause of over in that time starts the count again, so permits
// lost on an idle breaker never trip it. Set it well above the longest time
// that a healthy dependency goes without answering anyone. It is off by default
// and with 0.
func Stall(over time.Duration) Option {
	return func(d *draft) { d.Stall = over }
}

// OpenFor sets the wait after a trip. It starts at first and grows with each
// reopening up to longest, and starts over once the breaker has stayed closed
// for longest. The default is 0.5 s up to 4 s.
func OpenFor(first, longest time.Duration) Option {
	return func(d *draft) { d.OpenFirst, d.OpenMax = first, longest }
}

// Growth is the factor by which the wait grows: at least 1, and 2 by default.
func Growth(factor float64) Option {
	return func(d *draft) { d.Growth = factor }
}

// Jitter scales each wait at random by 1 ± fraction, after the cap, so that many
// instances do not probe together. It is in [0, 1), and 0.2 by default.
func Jitter(fraction float64) Option {
	return func(d *draft) { d.Jitter = fraction }
}

// Probes is how many results a half-open breaker needs: 3 by default, and at
// most 10,000.
func Probes(n int) Option {
	return func(d *draft) { d.Probes = n }
}

// ProbeFailures is how many of the probes may fail: fewer than Probes, and none
// by default.
func ProbeFailures(n int) Option {
	return func(d *draft) { d.ProbeFailures = n }
}

// ProbeLease is how long a probe may hold its slot, 5 s by default. A result
// that comes later still counts if the breaker is still probing.
func ProbeLease(lease time.Duration) Option {
	return func(d *draft) { d.ProbeLease = lease }
}

// RampUp raises the share of calls admitted evenly from 10% to all over this
// time, after probes have closed the breaker. It is off by default and with 0.
func RampUp(over time.Duration) Option {
	return func(d *draft) { d.RampUp = over }
}

// HonorRetryAfter opens the breaker at once on a failure whose error has a
// method RetryAfter() time.Duration with a positive result. The wait is that
// result, capped at longest and then lengthened by jitter. It is off by default
// and with 0.
func HonorRetryAfter(longest time.Duration) Option {
	return func(d *draft) { d.HonorRetryAfter = longest }
}

// Classify judges every error that is not marked, a cancellation or another
// breaker's rejection. Without it they are all failures.
func Classify(judge func(error) Outcome) Option {
	return func(d *draft) { d.classify = judge }
}

// Defaults puts every setting in Config back to its default, so that Reconfigure
// can replace the settings and not only add to them.
func Defaults() Option {
	return func(d *draft) { d.rules = rules{Config: defaults} }
}

// WithConfig sets everything that a Config holds, such as one from Breaker.Config.
func WithConfig(c Config) Option {
	return func(d *draft) {
		d.rules = rules{Config: c, minCallsSet: true, streakSet: true}
		switch {
		case c.CountWindow != 0:
			d.setWindow(byCount, 0, 0, c.CountWindow)
		case c.TimeWindow == 0 && c.Buckets == 0:
			d.window = noWindow
		}
	}
}

// WithTemplate sets all of t's settings that Reconfigure can change.
func WithTemplate(t Template) Option {
	t = t.orDefault()
	return func(d *draft) { d.rules, d.classify = *t.rules, t.classify }
}

// OnTransition adds a listener. Events come after the transition, in order and
// one at a time, on a goroutine that made a transition. A listener may call the
// breaker. Reconfigure refuses this option; see Breaker.Watch.
func OnTransition(listen func(Event)) Option {
	return func(d *draft) {
		d.fixed = "OnTransition"
		if listen != nil {
			d.hooks.listeners = d.hooks.listeners.with(&listen)
		}
	}
}

// Clock replaces the system's monotonic clock, and the breaker then sets no
// timer. It should not run backward. Reconfigure refuses this option.
func Clock(now func() time.Time) Option {
	return func(d *draft) { d.fixed, d.hooks.clock = "Clock", clock.New(now) }
}

// Random replaces the source of numbers in [0, 1) behind Jitter and RampUp, to
// make a simulation repeatable. Reconfigure refuses this option.
func Random(next func() float64) Option {
	return func(d *draft) { d.fixed, d.hooks.random = "Random", next }
}

// Arbiter gives the last word on trips to decide. When a rule is met the
// breaker calls it, on the caller's goroutine, and opens only if it calls one
// of the Verdict's methods. A declined verdict is offered again at later
// outcomes that meet a rule; a probe whose verdict is declined is as if
// ignored. Calls may overlap. Reconfigure refuses this option.
func Arbiter(decide func(Verdict)) Option {
	return func(d *draft) { d.fixed, d.hooks.arbiter = "Arbiter", decide }
}
