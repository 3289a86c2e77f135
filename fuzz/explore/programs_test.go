//go:build quickbreak_explore

package explore

import (
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

const second = time.Second

func with(opts ...cb.Option) []cb.Option { return opts }

var (
	oneBucket  = cb.TimeWindow(second, 1)
	twoBuckets = cb.TimeWindow(2*second, 2)
	waitIsOver = Script{Trip, Pass(second)}
)

// The programs are small enough to exhaust. Those in counting are about outcomes,
// and run on every kind of hardware.
var (
	programs = slices.Concat(counting, moving)

	counting = []Program{
		{
			Name: "two-meet-on-a-quiet-counter", Options: with(cb.MinCalls(3)),
			Actors: []Script{{Succeed, Ignore}, {Fail}}, Then: Script{Fail},
		},
		{
			Name: "a-success-reaches-min-calls", Options: with(cb.MinCalls(3)),
			Start: Script{Spread, Fail}, Actors: []Script{{Fail}, {Succeed}},
		},
		{
			Name: "a-sum-over-stripes-is-torn", Options: with(cb.MinCalls(2), cb.FailureRate(0.6)),
			Start: Script{Spread, Succeed}, Actors: []Script{{Succeed, Fail}, {Fail}},
		},
		{
			Name: "a-writer-stalls-at-a-bucket-edge", Options: with(twoBuckets),
			Start:  Script{Succeed, Pass(second - 1)},
			Actors: []Script{{Fail}, {Pass(1), Succeed}}, Then: Script{Pass(second), Succeed},
		},
		{
			Name: "two-rotate-at-once", Options: with(twoBuckets),
			Start:  Script{Spread, Fail, Pass(second)},
			Actors: []Script{{Succeed}, {Fail, Pass(second), Fail}}, Then: Script{Pass(second), Succeed},
		},
		{
			Name: "a-rotation-drops-the-successes", Options: with(twoBuckets, cb.MinCalls(2)),
			Start:  Script{Spread, Times(3, Succeed), Pass(second), Fail},
			Actors: []Script{{Succeed}, {Pass(second), Fail}},
		},
		lateSuccess,
		{
			Name: "busy-successes", Start: Script{Spread, Arm},
			Actors: []Script{{Succeed, Succeed}, {Succeed, Stats}},
		},
		{
			Name: "failures-spend-an-allowance", Options: with(cb.FailureRate(0.06)),
			Start:  Script{Spread, Arm, Fail},
			Actors: []Script{{Fail, Fail}, {Fail, Fail}}, Then: slices.Repeat(Script{Fail}, 4),
		},
		{
			Name: "a-stale-verdict-leaves-an-allowance", Options: with(cb.FailureRate(0.1)),
			Start:  Script{Spread, Arm},
			Actors: []Script{{Fail}, {Times(13, Fail)}}, Then: Script{Fail, Fail},
		},
		{
			Name: "a-timer-is-set-as-it-rings", Options: with(oneBucket),
			Start:  Script{Spread, Burst(126, cb.Success)},
			Actors: []Script{{Succeed}, {Succeed, Pass(second)}}, Then: Script{Pass(second), Succeed, Fail},
		},
		{
			Name: "a-busy-success-outlives-its-window", Options: with(cb.MinCalls(2)),
			Start:  Script{Spread, Arm},
			Actors: []Script{{Succeed}, {Reset, Fail, Stats}}, Then: Script{Succeed},
		},
		{
			Name: "a-failure-outlives-its-window", Options: with(cb.MinCalls(3)),
			Start: Script{Succeed}, Actors: []Script{{Fail, Stats}, {Reset, Fail}}, Then: Script{Succeed},
		},
		{
			Name: "count-window-fills", Options: with(cb.CountWindow(3)),
			Start: Script{Fail}, Actors: []Script{{Fail}, {Succeed}},
		},
		{
			Name: "count-window-is-lapped", Options: with(cb.CountWindow(2), cb.FailureRate(1)),
			Start:  Script{Spread, Succeed},
			Actors: []Script{{Fail}, {Times(3, Script{Fail, Succeed}.play)}}, Then: Script{Fail, Fail},
		},
		{
			Name: "count-window-allowance", Options: with(cb.CountWindow(8)),
			Start:  Script{Spread, Arm, Fail},
			Actors: []Script{{Fail, Succeed}, {Fail, Fail}}, Then: Script{Fail},
		},
		{
			Name: "count-window-of-slow-calls", Options: with(cb.CountWindow(3), cb.FailureRate(1), cb.SlowCalls(second, 0.6)),
			Start:  Script{Succeed, Take("a"), Take("b"), Pass(2 * second)},
			Actors: []Script{{Report("a", cb.Success), Stats}, {Succeed, Report("b", cb.Failure)}},
		},
		{
			Name: "busy-slow-calls", Options: with(cb.SlowCalls(time.Millisecond, 0.015)),
			Start:  Script{Spread, Arm, Take("a"), Take("b"), Pass(2 * time.Millisecond)},
			Actors: []Script{{Report("a", cb.Success)}, {Succeed, Report("b", cb.Success)}},
		},
		{
			Name: "consecutive", Options: with(cb.Consecutive(3)),
			Start: Script{Spread, Fail}, Actors: []Script{{Fail, Fail}, {Succeed, Fail}}, Then: Script{Fail},
		},
		{
			Name: "busy-rejections-as-the-wait-ends", Options: with(cb.Probes(1)),
			Start:  Script{Spread, Trip, Arm},
			Actors: []Script{{Succeed, Succeed}, {Succeed, Pass(second), Succeed}},
		},
		{
			Name: "busy-rejections-as-a-slot-comes-free", Options: with(cb.Probes(1), cb.ProbeLease(second)),
			Start:  Script{Spread, Trip, Pass(second), Take("a"), Arm},
			Actors: []Script{{Report("a", cb.Ignored), Take("a")}, {Take("b"), Pass(second), Take("b")}}, Then: Script{Pass(second), Succeed},
		},
		{
			Name: "busy-failures-are-fenced-by-the-streak", Options: with(oneBucket, cb.MinCalls(3), cb.Streak(9, second)),
			Start:  Script{Spread, Fail},
			Actors: []Script{{Fail, Succeed}, {Fail}},
		},
		{
			Name: "a-busy-success-ends-a-streak", Options: with(cb.Streak(3, 0), cb.Stall(second)),
			Start:  Script{Spread, Arm, Fail},
			Actors: []Script{{Succeed, Fail}, {Fail, Fail}}, Then: Script{Fail, Fail},
		},
	}

	moving = []Program{
		{
			// A paused Reconfigure has retired the grant, whose change would force another sum.
			Name: "a-sum-misses-a-success-and-sees-a-later-failure", Options: with(cb.MinCalls(2), cb.FailureRate(0.6)),
			Start:  Script{Spread, Succeed, Take("a"), Take("b"), Take("c")},
			Actors: []Script{{Report("a", cb.Success)}, {Report("b", cb.Failure)}, {Report("c", cb.Failure)}, {Reconfigure()}},
		},
		{
			Name: "three-trip-at-once", Options: with(cb.Consecutive(1)),
			Start:  Script{Take("a"), Take("b")},
			Actors: []Script{{Report("a", cb.Failure)}, {Report("b", cb.Failure)}, {Trip}},
		},
		{
			Name: "a-timed-streak", Options: with(cb.Streak(3, second)),
			Start: Script{Fail}, Actors: []Script{{Fail}, {Pass(second), Succeed, Fail, Fail}}, Then: Script{Fail, Pass(second), Fail},
		},
		{
			Name: "a-probe-fails-while-others-ask", Options: with(cb.Probes(2)),
			Start:  append(waitIsOver, Take("a")),
			Actors: []Script{{Report("a", cb.Failure)}, {Take("b"), Stats}, {Take("c")}},
		},
		{
			Name: "two-find-the-wait-over", Options: with(cb.Probes(1)),
			Start: waitIsOver, Actors: []Script{{Succeed}, {Succeed, State}},
		},
		{
			Name: "three-want-two-slots", Options: with(cb.Probes(2)),
			Start: append(waitIsOver, State), Actors: []Script{{Take("a")}, {Take("b")}, {Ignore}}, Then: Script{Take("then")},
		},
		{
			Name: "a-result-keeps-its-slot", Options: with(cb.Probes(2)),
			Start: waitIsOver, Actors: []Script{{Succeed, Take("a")}, {Take("b")}},
		},
		{
			Name: "probes-report-at-once", Options: with(cb.Probes(3), cb.ProbeFailures(1)),
			Start:  append(waitIsOver, Take("a"), Take("b"), Take("c")),
			Actors: []Script{{Report("a", cb.Success)}, {Report("b", cb.Failure)}, {Report("c", cb.Success)}},
		},
		{
			Name: "a-lease-runs-out", Options: with(cb.Probes(1), cb.ProbeLease(second)),
			Start:  append(waitIsOver, Take("a"), Pass(second-1)),
			Actors: []Script{{Report("a", cb.Ignored), Take("a")}, {Take("b"), Pass(1), Take("b")}},
		},
		{
			Name: "a-late-result-meets-a-probe", Options: with(cb.Consecutive(1), cb.Probes(1)),
			Start:  Script{Take("a")},
			Actors: []Script{{Report("a", cb.Failure)}, {Fail, Pass(second), Take("b"), Take("b2")}},
		},
		{
			Name:  "the-wait-is-changed-as-it-ends",
			Start: Script{Trip, Pass(second - 1)}, Actors: []Script{{TripFor(2 * second)}, {Succeed, Pass(1), Succeed}},
		},
		{
			Name: "modes-against-a-trip", Options: with(cb.Consecutive(1)),
			Actors: []Script{{Fail, Pass(second), Succeed}, {SetMode(cb.ForcedOpen), SetMode(cb.Disabled)}}, Then: Script{Fail},
		},
		{
			Name:  "a-disabled-success-meets-a-change",
			Start: Script{Spread, SetMode(cb.Disabled), Arm}, Actors: []Script{{Succeed}, {Reconfigure(cb.Probes(2)), SetMode(cb.Auto), Fail}},
		},
		{
			Name: "metrics-only", Options: with(cb.Consecutive(1), cb.Probes(1)),
			Start:  Script{SetMode(cb.MetricsOnly)},
			Actors: []Script{{Fail, Pass(second), Succeed}, {Fail, Fail}},
		},
		{
			Name: "a-ramp-ends", Options: with(cb.Consecutive(1), cb.Probes(1), cb.RampUp(second)),
			Start:  append(waitIsOver, Succeed, Pass(second-1)),
			Actors: []Script{{Fail}, {Pass(1), Succeed}},
		},
		{
			Name: "reconfigure-against-a-trip", Options: with(cb.MinCalls(2)),
			Start: Script{Fail}, Actors: []Script{{Fail}, {Reconfigure(cb.FailureRate(0.6)), Succeed}},
		},
		{
			Name: "reconfigure-against-a-streak", Options: with(cb.Consecutive(2)),
			Start:  Script{Fail},
			Actors: []Script{{Fail}, {Reconfigure(cb.Probes(2))}, {Reconfigure(cb.ProbeLease(second))}}, Then: Script{Fail},
		},
		{
			Name: "reconfigure-under-a-busy-success", Start: Script{Spread, Arm},
			Actors: []Script{{Succeed}, {Reconfigure(cb.MinCalls(130), cb.FailureRate(0.001)), Fail}},
		},
		{
			Name: "reconfigure-to-another-count-window", Options: with(cb.CountWindow(8), cb.MinCalls(2), cb.FailureRate(1)),
			Start:  Script{Spread, Succeed, Times(5, Fail)},
			Actors: []Script{{Fail}, {Reconfigure(cb.CountWindow(2)), Succeed, Succeed}}, Then: Script{Fail, Fail},
		},
		{
			Name: "reconfigure-restarts-probing", Options: with(cb.Probes(1)),
			Start:  append(waitIsOver, Take("a")),
			Actors: []Script{{Report("a", cb.Success), Succeed}, {Reconfigure(cb.Probes(2)), Take("b")}},
		},
		{
			Name:   "events-stay-in-order",
			Actors: []Script{{Trip, Reset}, {Reset}},
		},
		{
			Name: "a-listener-calls-the-breaker", Options: with(cb.Consecutive(1)),
			Actors: []Script{{Fail}, {Trip}}, Listener: Script{Stats, Reset, Fail},
		},
		{
			Name: "a-listener-is-added", Unheard: true,
			Actors: []Script{{Trip}, {Watch}, {Watch}}, Then: Script{Reset},
		},
		{
			Name: "an-arbiter-meets-a-reset", Options: with(oneBucket, cb.MinCalls(1)), Arbitrated: true,
			Start:  Script{Succeed, Succeed, Fail, Pass(second)},
			Actors: []Script{{Fail}, {Reset, Succeed}},
		},
		{
			Name: "a-stall-ends-as-it-is-noticed", Options: with(cb.Stall(second)),
			Start:  Script{Take("b"), Times(stallCalls-1, Take("lost")), Pass(second / 2), Take("lost")},
			Actors: []Script{{Take("a"), Take("a")}, {Report("b", cb.Success), Pass(second / 2)}},
		},
		{
			Name: "two-notice-a-stall", Options: with(cb.Stall(second)),
			Start:  Script{Times(stallCalls, Take("lost")), Pass(second / 2), Take("lost"), Pass(second / 2)},
			Actors: []Script{{Take("a")}, {Take("b")}},
		},
	}

	// A success that trusts a late timer lands in the new bucket, and makes MinCalls.
	lateSuccess = Program{
		Name: "a-busy-success-meets-a-rotation", Options: with(oneBucket, cb.MinCalls(2)),
		Start: Script{Spread, Arm, Drift(second)}, Actors: []Script{{Succeed}, {Fail}},
	}
)
