package fuzz

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/quickbreak-go/quickbreak/fuzz/model"
)

var breakerStories = harness{folder: "model", write: writeBreakerStory, newPlayer: newBreakerPlayer}

func FuzzModel(f *testing.F)       { breakerStories.fuzz(f) }
func TestModelSaved(t *testing.T)  { breakerStories.checkSaved(t) }
func TestModelSeeded(t *testing.T) { breakerStories.checkSeeded(t, *stories) }

const (
	ms  = time.Millisecond
	day = 24 * time.Hour
)

// Settings and steps share a few round times, so that stories land on the very
// edges of waits, leases and buckets.
func someTime(d *dice) time.Duration {
	return pick(d, 100*ms, 50*ms, 250*ms, 500*ms, time.Second, 5*time.Second)
}

func someOffset(d *dice) time.Duration { return pick[time.Duration](d, 0, -1, 0, 1, -ms) }

// A counter spreads after 512 quick counts and a timer is set after 128 clock
// reads, so the longer bursts reach the busy paths.
func someCalls(d *dice) int { return pick(d, 1, 2, 3, 4, 5, 9, 19, 20, 21, 50, 140, 300, 600, 1100) }

var endingNames = slices.Sorted(maps.Keys(endings))

func someEnding(d *dice) string {
	if name := pick(d, "success", "failure", "success", "failure", ""); name != "" {
		return name
	}
	return pick(d, endingNames...)
}

func somePattern(d *dice) string {
	switch d.roll(6) {
	case 0:
		return "success"
	case 1:
		return someEnding(d)
	case 2:
		return someEnding(d) + " " + someEnding(d) + " " + someEnding(d)
	case 3:
		return fmt.Sprintf("%s*%d success", someEnding(d), pick(d, 2, 3, 9, 19))
	}
	return fmt.Sprintf("success*%d %s", pick(d, 1, 2, 3, 9, 40), someEnding(d))
}

func someOption(d *dice) string {
	rate := func() float64 { return pick(d, 0.5, 0.1, 0.25, 1.0/3, 0.9, 1, 0.01) }
	orOff := func(t time.Duration) time.Duration { return pick(d, t, t, t, 0) }
	switch d.roll(21) {
	case 0, 1:
		return fmt.Sprintf("FailureRate(%v)", rate())
	case 2, 3:
		return fmt.Sprintf("MinCalls(%d)", pick(d, 1, 2, 3, 5, 20, 100, 700))
	case 4, 5:
		return fmt.Sprintf("TimeWindow(%v,%d)", pick(d, time.Second, 500*ms, 100*ms, time.Minute), pick(d, 1, 2, 3, 4, 10, 100))
	case 6, 7:
		return fmt.Sprintf("CountWindow(%d)", pick(d, 1, 2, 3, 5, 20, 64, 100, 700))
	case 8:
		return fmt.Sprintf("Streak(%d,%v)", pick(d, 1, 2, 3, 20), orOff(someTime(d)))
	case 9:
		return "Streak(0,0)"
	case 10:
		return fmt.Sprintf("Consecutive(%d)", pick(d, 1, 2, 3, 5, 600))
	case 11:
		return pick(d, fmt.Sprintf("SlowCalls(%v,%v)", someTime(d), rate()), "SlowCalls(50ms,0.5)", "SlowCalls(0,0)")
	case 12:
		return fmt.Sprintf("Stall(%v)", orOff(someTime(d)))
	case 13:
		first := someTime(d)
		return fmt.Sprintf("OpenFor(%v,%v)", first, pick(d, first, 2*first, 5*first, 100*first))
	case 14:
		return pick(d, "Growth(1)", "Growth(1.5)", "Growth(1e300)", "Jitter(0)", "Jitter(0.5)", "Jitter(0.99)")
	case 15:
		return fmt.Sprintf("Probes(%d)", pick(d, 1, 2, 3, 5, 40))
	case 16:
		return fmt.Sprintf("ProbeFailures(%d)", pick(d, 1, 2, 0))
	case 17:
		return fmt.Sprintf("ProbeLease(%v)", someTime(d))
	case 18:
		return fmt.Sprintf("RampUp(%v)", orOff(someTime(d)))
	case 19:
		return fmt.Sprintf("HonorRetryAfter(%v)", orOff(someTime(d)))
	}
	return pick(d, "Classify", "Classify", "Defaults")
}

func writeBreakerStory(d *dice) story {
	first := []string{"new"}
	first = append(first, pick(d, nil, []string{"Clock"})...)
	first = append(first, pick(d, nil, nil, nil, []string{"Arbiter"})...)
	// New gets no contradictions, as they would end the story. Reconfigure does.
	chosen := settings{Settings: model.Defaults()}
	for range d.roll(12) {
		word, next := someOption(d), chosen
		next.option(word)
		if _, ok := next.InForce(); ok {
			first, chosen = append(first, word), next
		}
	}
	s := story{first}
	if slices.Contains(first, "Arbiter") {
		s.add(pick(d, "veto", "consent"))
	}
	for len(*d) > 0 && len(s) < maxSteps {
		writeBreakerStep(d, &s)
	}
	return s
}

func writeBreakerStep(d *dice, s *story) {
	permit := func() string { return pick(d, "a", "b", "c") }
	switch n := d.roll(40); {
	case n < 9:
		takes := pick(d, 0, 0, 0, 0, 0, 0, 100*time.Microsecond, ms, 50*ms, 50*ms+1, 250*ms, 6*time.Second)
		s.add(pick(d, "calls", "calls", "calls", "do"), someCalls(d), takes, somePattern(d))
	case n < 14:
		s.add("allow", permit())
	case n < 19:
		s.add("done", permit(), someEnding(d))
	case n < 20:
		s.add("answered", permit())
	case n < 22:
		s.add("lose", pick(d, 1, 2, 3, 7, 8, 9, 12, 40), pick(d, 0, 0, 25*ms, 50*ms, 100*ms, 250*ms))
	case n < 25:
		s.add("wait", someTime(d)+someOffset(d))
	case n < 26:
		s.add("wait", pick(d, 1, ms, 4*time.Second, 10*time.Second, time.Hour, 100*day))
	case n < 30:
		s.add("wait-out", someOffset(d))
	case n < 32:
		s.add("wait-for-edge", someOffset(d))
	case n < 33:
		s.add("random", pick(d, 0, 0.0625, 0.125, 0.25, 0.5, 0.75, 0.999))
	case n < 34:
		s.add(pick(d, "state", "stats", "watch", "do-too-late", "veto", "veto", "consent"))
	case n < 36:
		s.add(pick(d, "trip", "trip", "reset", "reset", "trip-for 0s", "trip-for -1s", "trip-for 250ms", "trip-for 1m"))
	case n < 37:
		s.add("mode", pick(d, "auto", "auto", "auto", "metrics-only", "metrics-only", "forced-open", "disabled"))
	case n < 39:
		s.add("reconfigure", someOption(d))
	default:
		s.add("reconfigure", someOption(d), someOption(d), someOption(d))
	}
}
