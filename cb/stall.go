package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// stallCalls is how many calls must start with none finishing before the time
// begins to count.
const stallCalls = 8

// A stall is the calls that have started since one last finished. Its run counts
// them up to stallCalls, and from then on is stamped with the time of that one,
// so healthy calls never read the clock for it.
type stall struct {
	run atom.Word
	// lastStart is when a call last started on a stamped run.
	lastStart latest
}

func (s *stall) end() {
	if s.run.Load() != 0 {
		s.run.Clear()
	}
}

// start adds a call. It reports whether the run has lasted for over, and then
// also the time.
func (s *stall) start(c *clock.Clock, over time.Duration) (now time.Duration, stalled bool) {
	for {
		old := run(s.run.Load())
		var next run
		switch {
		case old.stamped():
			now = c.Now()
			if now-max(old.stamp(), s.lastStart.load()) < over {
				s.lastStart.raise(now)
				// A call may have finished before the clock was read.
				return now, now-old.stamp() >= over && run(s.run.Load()) == old
			}
			next = countedRun(1, false)
		case old.length()+1 == stallCalls:
			next = stampedRun(c.Now())
		default:
			next = countedRun(old.length()+1, false)
		}
		// A loser has been overtaken by another call, and counts after it.
		if s.run.CompareAndSwap(uint64(old), uint64(next)) {
			return 0, false
		}
	}
}
