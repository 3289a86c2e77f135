package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// A run is a number of like things in a row, in one word. It is 0 for none. With
// the low bit set, the rest is the time at which the run reached the one length
// that its owner dates. Otherwise the next bit says that such a time is kept
// elsewhere, and the rest is the length.
type run uint64

func stampedRun(at time.Duration) run { return run(at)<<1 | 1 }

func countedRun(length uint64, dated bool) run {
	if dated {
		return run(length)<<2 | 2
	}
	return run(length) << 2
}

func (r run) stamped() bool        { return r&1 != 0 }
func (r run) stamp() time.Duration { return time.Duration(r) >> 1 }
func (r run) dated() bool          { return r&3 != 0 }
func (r run) length() uint64       { return uint64(r >> 2) }

// latest is a time that only moves forward. Flipping the sign bit makes its zero
// the earliest of times.
type latest struct{ word atom.Word }

func (l *latest) load() time.Duration { return time.Duration(l.word.Load() ^ 1<<63) }

func (l *latest) raise(to time.Duration) {
	want := uint64(to) ^ 1<<63
	for {
		if old := l.word.Load(); old >= want || l.word.CompareAndSwap(old, want) {
			return
		}
	}
}

// A streak is the failures since the last success.
//
// Most streaks are one failure long, so the first is stamped into the run with a
// single CAS. The second moves that time to began before it replaces it with a
// length. A caller that stalls there for a whole streak does no harm, as began
// never moves back.
type streak struct {
	run   atom.Word
	began latest
}

func (s *streak) idle() bool { return s.run.Load() == 0 }

func (s *streak) end() {
	if !s.idle() {
		s.run.Clear()
	}
}

// extend adds a failure. It returns the streak's length and, if timed, how long
// ago it began. A streak that began untimed starts over when it has to be timed.
func (s *streak) extend(timed bool, now func() time.Duration) (length uint64, age time.Duration) {
	for {
		old := run(s.run.Load())
		var next run
		switch {
		case timed && !old.dated():
			length, next = 1, stampedRun(now())
		case old.stamped():
			s.began.raise(old.stamp())
			length, next = 2, countedRun(2, true)
		default:
			length = old.length() + 1
			next = countedRun(length, old.dated())
		}
		// A loser has been overtaken by another outcome, and counts after it.
		if !s.run.CompareAndSwap(uint64(old), uint64(next)) {
			continue
		}
		if timed && length > 1 {
			age = max(now()-s.began.load(), 0)
		}
		return length, age
	}
}

func (s *streak) length() uint64 {
	if r := run(s.run.Load()); !r.stamped() {
		return r.length()
	}
	return 1
}
