//go:build quickbreak_explore

package explore

import (
	"cmp"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// An outcome takes effect at some moment of its call, and a history does not say
// which. So this file works out the least and the most that a closed period can
// hold at a given mark, from the calls alone.

// stallCalls is how many calls the Stall option documents as having to start.
const stallCalls = 8

// A trait is what a rate counts. Whether a call was slow can depend on when in
// the call the clock was read.
type trait func(*period, *call) (perhaps, surely bool)

func failed(_ *period, c *call) (perhaps, surely bool) {
	return c.outcome == cb.Failure, c.outcome == cb.Failure
}

func slow(p *period, c *call) (perhaps, surely bool) {
	return p.SlowOver > 0 && c.to-c.admission.from > p.SlowOver, p.SlowOver > 0 && c.from-c.admission.to > p.SlowOver
}

func (p *period) bucketAt(t time.Duration) int {
	if p.TimeWindow == 0 {
		return 0
	}
	return int(max(t-p.window.origin, 0) * time.Duration(p.Buckets) / p.TimeWindow)
}

// firstBucket returns the earliest bucket that a result can land in. Only a
// success may rely on a timer.
func (p *period) firstBucket(c *call) int {
	if c.outcome == cb.Success {
		return p.bucketAt(c.trusted)
	}
	return p.bucketAt(c.from)
}

// An entry is a result that may be in a window.
type entry struct {
	*call
	sure bool
}

// A filling is the entries of one window, at one mark and in one position.
type filling struct {
	p       *period
	entries []entry
}

// fillings returns a filling for each position that p's window can have at a mark.
func (h *history) fillings(p *period, mark int, now time.Duration) []filling {
	results := slices.DeleteFunc(h.results(p), func(c *call) bool { return c.begin > mark || c.end < p.window.begin })
	recorded := func(c *call) bool { return c.end <= mark && c.begin > p.window.begin }
	oldest := 0
	for _, c := range results {
		if recorded(c) {
			oldest = max(oldest, p.firstBucket(c))
		}
	}
	var all []filling
	for current := oldest; current <= p.bucketAt(now); current++ {
		f := filling{p: p}
		inside := func(bucket int) bool { return p.TimeWindow == 0 || bucket+p.Buckets > current }
		for _, c := range results {
			if inside(p.bucketAt(c.to)) {
				f.entries = append(f.entries, entry{c, recorded(c) && inside(p.firstBucket(c))})
			}
		}
		all = append(all, f)
	}
	return all
}

// calls returns the fewest and the most calls that the window can hold.
func (f filling) calls() (fewest, most uint64) {
	for _, e := range f.entries {
		if most += e.n; e.sure {
			fewest += e.n
		}
	}
	return min(fewest, f.room()), min(most, f.room())
}

func (f filling) room() uint64 {
	if f.p.TimeWindow > 0 {
		return never
	}
	return uint64(f.p.CountWindow)
}

// extreme arranges the entries to make a trait's share highest, or else lowest:
// those that help are all in and come as late as they can, and the others are in
// only if they must be, as early as they can.
func (f filling) extreme(has trait, highest bool) (with, calls uint64) {
	type placed struct {
		at  int
		n   uint64
		has bool
	}
	var order []placed
	for _, e := range f.entries {
		perhaps, surely := has(f.p, e.call)
		if has := surely || perhaps && highest; has == highest {
			order = append(order, placed{e.end, e.n, has})
		} else if e.sure {
			order = append(order, placed{e.begin, e.n, has})
		}
	}
	slices.SortFunc(order, func(a, b placed) int { return cmp.Compare(b.at, a.at) })
	for _, e := range order {
		n := min(e.n, f.room()-calls)
		if calls += n; e.has {
			with += n
		}
	}
	return with, calls
}

func (f filling) canHave(has trait, n uint64) bool {
	fewest, _ := f.extreme(has, false)
	most, _ := f.extreme(has, true)
	return fewest <= n && n <= most
}

func (f filling) canMeet(has trait, rate float64) bool {
	_, most := f.calls()
	with, calls := f.extreme(has, true)
	return most >= uint64(f.p.MinCalls) && float64(with)/float64(max(calls, uint64(f.p.MinCalls))) >= rate
}

func (h *history) windowCanHold(p *period, window cb.Counts) bool {
	return slices.ContainsFunc(h.fillings(p, h.m.marks, h.m.now), func(f filling) bool {
		fewest, most := f.calls()
		return fewest <= window.Calls() && window.Calls() <= most && f.canHave(failed, window.Failures) && f.canHave(slow, window.Slow)
	})
}

// canFallShort reports whether a window that had reached MinCalls can since have
// been short of it, through a rotation or new settings.
func (h *history) canFallShort() bool {
	p := h.last()
	return p.bucketAt(h.m.now) > 0 || h.settled(p) > p.stay.begin
}

// longestRun returns the members that, at a mark, can all have come after every ender.
func longestRun(members, enders []*call, mark int) []*call {
	return slices.DeleteFunc(slices.Clone(members), func(c *call) bool {
		return c.begin > mark || slices.ContainsFunc(enders, func(e *call) bool { return e.end <= mark && e.begin > c.end })
	})
}

func (h *history) failuresAndSuccesses(p *period) (failures, successes []*call) {
	for _, c := range h.results(p) {
		if c.outcome == cb.Failure {
			failures = append(failures, c)
		} else {
			successes = append(successes, c)
		}
	}
	return failures, successes
}

// settled returns the mark since which the settings have been those of p.
func (h *history) settled(p *period) int {
	for i, earlier := range slices.Backward(h.periods) {
		if earlier == p.stay || h.periods[i-1].Config != p.Config {
			return earlier.begin
		}
	}
	return 0
}

// sureStreak returns the failures that came after every success, by p's settings.
func (h *history) sureStreak(p *period) []*call {
	failures, successes := h.failuresAndSuccesses(p)
	settled := h.settled(p)
	since := settled
	for _, c := range failures {
		// One that is under way may still have to time the streak, which starts it over.
		if c.begin < settled && p.StreakOver == 0 && h.timedDuring(c) {
			since = max(since, c.end)
		}
	}
	for _, c := range successes {
		since = max(since, c.end)
	}
	return slices.DeleteFunc(failures, func(c *call) bool { return p.Streak == 0 || p.Mode == cb.Disabled || c.begin < since })
}

func (h *history) timedDuring(c *call) bool {
	return slices.ContainsFunc(h.periods, func(p *period) bool { return p.overlaps(c) && p.StreakOver > 0 })
}

func always(*call) bool { return true }

func (h *history) streakCanBe(p *period, n uint64) bool {
	failures, successes := h.failuresAndSuccesses(p)
	return count(h.sureStreak(p), always) <= n && n <= count(longestRun(failures, successes, h.m.marks), always)
}

// timeAfter returns a time that the clock had not passed by the mark after this one.
func (h *history) timeAfter(mark int) time.Duration {
	now := h.m.now
	for _, c := range h.calls {
		if c.begin > mark {
			now = min(now, c.from)
		} else if c.end > mark {
			now = min(now, c.to)
		}
	}
	return now
}

// tripBacked reports whether the rule that ended a closed period can have been
// met at some moment of the call that tripped it.
func (h *history) tripBacked(was, p *period) bool {
	lasted := func(run []*call, n int, over, now time.Duration) bool {
		return n > 0 && count(run, always) >= uint64(n) && run[0].from+over <= now
	}
	for mark := p.by.begin; mark < p.begin; mark++ {
		met, now := false, min(h.timeAfter(mark), p.at)
		switch p.Reason {
		case cb.ReasonFailureRate:
			met = slices.ContainsFunc(h.fillings(was, mark, now), func(f filling) bool { return f.canMeet(failed, was.FailureRate) })
		case cb.ReasonSlowCalls:
			met = slices.ContainsFunc(h.fillings(was, mark, now), func(f filling) bool { return f.canMeet(slow, was.SlowRate) })
		case cb.ReasonStreak:
			failures, successes := h.failuresAndSuccesses(was)
			// A failure may be timed at one moment of its call and counted at another.
			met = lasted(longestRun(failures, successes, mark), was.Streak, was.StreakOver, p.at)
		case cb.ReasonStall:
			started := h.where(asking, func(c *call) bool { return c.end > was.stay.begin })
			met = was.Stall > 0 && lasted(longestRun(started, h.reports(was), mark), stallCalls+1, was.Stall, now)
		}
		if met {
			return true
		}
	}
	return false
}

// unjudged returns a rule that the breaker, at rest, meets and has not acted on.
func (h *history) unjudged() cb.Reason {
	p := h.last()
	if p.State == cb.HalfOpen {
		return h.probesUnjudged(p)
	}
	// New settings wait for the next outcome.
	since := h.settled(p)
	if p.State == cb.Open || !slices.ContainsFunc(h.results(p), func(c *call) bool { return c.begin > since }) {
		return ""
	}
	s := h.peek()
	switch judged := s.Window.Calls() >= uint64(p.MinCalls); {
	case judged && s.Window.FailureRate() >= p.FailureRate:
		return cb.ReasonFailureRate
	case judged && p.SlowOver > 0 && s.Window.SlowRate() >= p.SlowRate:
		return cb.ReasonSlowCalls
	case p.Streak > 0 && p.StreakOver == 0 && s.Streak >= uint64(p.Streak):
		return cb.ReasonStreak
	}
	streak := h.sureStreak(p)
	for _, last := range streak {
		earlier := count(streak, func(c *call) bool { return c.end < last.begin })
		if earlier+1 >= uint64(p.Streak) && earlier > 0 && last.from-streak[0].to >= p.StreakOver {
			return cb.ReasonStreak
		}
	}
	return ""
}
