package keyed

import (
	"slices"
	"time"
	"weak"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

const (
	// sweepsPerIdle is how many sweeps come in one IdleAfter.
	sweepsPerIdle = 4
	shortestSweep = time.Millisecond
	// sickPatience is how many times longer a breaker that remembers a failure is
	// kept, so that a rare caller's streak can still add up.
	sickPatience = 10
)

// A sweeper drops idle keys. Get reads no clock, so a key counts as active at the
// first look that finds a mark on it or new calls in its totals.
//
// While the set has members, a one-shot timer that holds it weakly starts each
// sweep. With no timer, or one that is a whole turn late, the caller that next
// adds a key or reads the set does it.
type sweeper struct {
	scheduled bool
	// turn tells the present timer from those that it has replaced.
	turn    uint64
	overdue time.Duration
	expired uint64
}

func (s *Set[K]) scheduleSweep(now time.Duration) {
	idle := s.settings.Load().IdleAfter
	if s.scheduled || idle == 0 || len(s.members) == 0 {
		return
	}
	wait := max(idle/sweepsPerIdle, shortestSweep)
	s.turn++
	s.scheduled, s.overdue = true, clock.After(now, wait)
	if !s.clock.Timers() {
		return
	}
	s.overdue += wait
	set, turn := weak.Make(s), s.turn
	time.AfterFunc(wait, func() {
		if s := set.Value(); s != nil {
			s.ring(turn)
		}
	})
}

func (s *Set[K]) ring(turn uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scheduled && s.turn == turn {
		s.sweep(s.clock.Now())
	}
}

// sweepIfOverdue may let go of mu for a time.
func (s *Set[K]) sweepIfOverdue(now time.Duration) {
	if s.scheduled && now >= s.overdue {
		s.sweep(now)
	}
}

// sweepBatch is how many members a sweep looks at before it lets others have mu.
const sweepBatch = 256

func (s *Set[K]) sweep(now time.Duration) {
	s.scheduled = false
	s.scheduleSweep(now)
	for batch := range slices.Chunk(slices.Clone(s.members), sweepBatch) {
		for _, m := range batch {
			switch stats, present := s.inspect(m, now); {
			case !present:
			case s.expires(m, stats, now):
				s.drop(m)
				s.expired++
			default:
				s.requeue(m, stats, now)
			}
		}
		s.unlocked(func() {})
	}
}

func (s *Set[K]) expires(m *member[K], stats cb.Stats, now time.Duration) bool {
	switch s.rankOf(stats) {
	case clean:
		return s.idle(m, now, 1)
	case forced:
		return false
	default:
		return stats.State != cb.Open && s.idle(m, now, sickPatience)
	}
}

// idle reports whether m has been inactive for so many times IdleAfter.
func (s *Set[K]) idle(m *member[K], now time.Duration, times int) bool {
	idle := s.settings.Load().IdleAfter
	return idle > 0 && (now-m.activeAt)/time.Duration(times) >= idle
}

func (m *member[K]) noteActivity(t cb.Totals, now time.Duration) {
	marked := m.marks.Load()&usedSinceSwept != 0
	if marked {
		m.marks.And(^uint32(usedSinceSwept))
	}
	if calls := t.Successes + t.Failures + t.Ignored + t.Rejected + t.Trips; marked || calls != m.calls {
		m.calls, m.activeAt = calls, max(m.activeAt, now)
	}
}
