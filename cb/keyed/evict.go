package keyed

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A rank is how much the set would forget along with a breaker.
type rank uint8

const (
	clean rank = iota
	// failedOnce is apart from failing so that a flood of one-off keys whose one
	// call fails cannot push out a shard that is about to trip.
	failedOnce
	failing
	tripped
	// forced is a breaker whose mode is not the set's.
	forced
	ranks
)

const (
	// reviewsPerKey is how many reviews each new key earns, and maxReviews how
	// many may be saved up.
	reviewsPerKey = 8
	maxReviews    = 1024
	// maxChances bounds one eviction's second chances, which busy keys would
	// otherwise renew for ever.
	maxChances = 1024
	// A set is crowded while at most one member in so many is queued as clean.
	crowdedBelow = 16
)

// An evictor chooses who leaves a full set.
//
// Calls do not tell the set how they went, so a member waits in the queue for the
// rank that it had when last looked at. Eviction looks at the head of the lowest
// queue. If that has got worse it moves up, which its failure pays for. If it has
// been used it goes to the back, which that Get pays for. Otherwise it leaves.
//
// A member that has got better is found by a hand that goes round them all, one
// step for each eviction and more while the set is crowded. New keys pay for those.
type evictor[K comparable] struct {
	queues  [ranks]queue[K]
	hand    int
	reviews int
	// reviewed and chances count the steps since the last eviction.
	reviewed, chances int
	evicted           uint64
}

func (e *evictor[K]) earnReviews() { e.reviews = min(e.reviews+reviewsPerKey, maxReviews) }

// evictStep evicts a member from a set that holds the given surplus, or takes one
// step toward that. It may let go of mu for a time.
func (s *Set[K]) evictStep(now time.Duration, surplus int) {
	if s.reviewDue() {
		s.reviews--
		s.reviewed++
		s.hand = (s.hand + 1) % len(s.members)
		s.review(s.members[s.hand], now)
		return
	}
	m := s.candidate()
	queued := m.rank
	if !s.review(m, now) || m.rank > queued || !s.holds(surplus) {
		return
	}
	if m.marks.And(^uint32(usedSinceQueued))&usedSinceQueued != 0 && s.chances < maxChances {
		s.chances++
		s.sendBack(m, m.rank)
		return
	}
	s.drop(m)
	s.evicted++
	s.reviewed, s.chances = 0, 0
}

func (s *Set[K]) reviewDue() bool {
	if s.reviews == 0 || s.queues[clean].len == len(s.members) {
		return false
	}
	return s.reviewed == 0 || s.crowded() && s.reviewed < len(s.members)
}

// crowded reports whether few members are queued as clean, so that a new key has
// little time before it is the next to go.
func (s *Set[K]) crowded() bool { return s.queues[clean].len <= len(s.members)/crowdedBelow }

// candidate returns the member to look at next.
func (s *Set[K]) candidate() *member[K] {
	lowest := clean
	for s.queues[lowest].len == 0 {
		lowest++
	}
	m := s.queues[lowest].head
	// A flood of keys that fail once would leave one place for all new keys, and a
	// shard that hangs would be gone before its first call had failed.
	if s.crowded() && s.queues[failedOnce].len > len(s.members)/2 && m.breaker.Totals() == (cb.Totals{}) {
		return s.queues[failedOnce].head
	}
	return m
}

// review puts m in the queue for its present rank, and reports whether it is
// still a member. It may let go of mu for a time.
func (s *Set[K]) review(m *member[K], now time.Duration) bool {
	stats, present := s.inspect(m, now)
	if present {
		s.requeue(m, stats, now)
	}
	return present
}

func (s *Set[K]) requeue(m *member[K], stats cb.Stats, now time.Duration) {
	r := s.rankOf(stats)
	if r < tripped && s.idle(m, now, 1) {
		// A streak lasts until the next call, but its failures are not recent.
		r = clean
	}
	if r != m.rank {
		s.sendBack(m, r)
	}
}

func (e *evictor[K]) sendBack(m *member[K], to rank) {
	e.queues[m.rank].remove(m)
	m.rank = to
	e.queues[to].push(m)
}

// inspect reads what rankOf needs, and notes whether m has been active. It lets
// go of mu for a time unless the breaker has never had trouble.
func (s *Set[K]) inspect(m *member[K], now time.Duration) (stats cb.Stats, present bool) {
	stats.Mode, stats.Total = m.breaker.Mode(), m.breaker.Totals()
	if stats.Total.Failures > 0 || stats.Total.Trips > 0 || m.breaker.Config().SlowOver > 0 {
		s.unlocked(func() { stats = m.breaker.Stats() })
	}
	m.noteActivity(stats.Total, now)
	return stats, !m.gone.Load()
}

func (s *Set[K]) unlocked(do func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	do()
}

func (s *Set[K]) rankOf(stats cb.Stats) rank {
	trouble := max(stats.Window.Failures, stats.Window.Slow, stats.Streak)
	switch {
	case stats.Mode != s.Mode():
		return forced
	case stats.Mode == cb.ForcedOpen:
		// The key's next breaker would be forced open too.
		return clean
	case stats.State != cb.Closed:
		return tripped
	case trouble > 1:
		return failing
	case trouble == 1:
		return failedOnce
	}
	return clean
}
