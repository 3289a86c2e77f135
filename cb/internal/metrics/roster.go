package metrics

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// recently is how long a trip keeps a breaker among those shown. It is the span
// of the rule for flapping, which needs the series while the breaker is closed too.
const recently = 15 * time.Minute

// A roster remembers a set's members from one reading to the next, so that the
// choice of those shown is steady and their counters never fall.
type roster struct {
	mu      sync.Mutex
	records map[string]*record
}

// A record follows a name for as long as every reading finds it in the set.
type record struct {
	breaker *cb.Breaker
	// carried is what the name's earlier breakers counted.
	carried cb.Totals
	trips   uint64
	// trippedAt is when a reading last found that trips had grown.
	trippedAt time.Time
	shown     atomic.Bool
}

// A member is a breaker in one reading of its set.
type member struct {
	breaker
	source  *cb.Breaker
	record  *record
	total   cb.Totals
	tripped bool
	rank    int
}

// read returns a reading of the whole set, and of the members to be shown.
func (r *roster) read(group keyed.Group, limit int) (set, []breaker) {
	members, name := r.call(group), text(group.Name())
	whole := set{Stats: group.Stats(), omitted: max(0, len(members)-limit)}
	ranked := make([]*member, len(members))
	for i := range members {
		m := &members[i]
		m.breaker = readBreaker(m.source, name)
		m.Total = m.total
		// Among equals those already shown stay, as each change starts new series.
		m.rank = 2*m.tier(whole.Mode) + oneIf(!m.record.shown.Load())
		whole.unhealthy = max(whole.unhealthy, m.unhealthy)
		ranked[i] = m
	}
	slices.SortFunc(ranked, func(a, b *member) int {
		if a.rank != b.rank {
			return a.rank - b.rank
		}
		return cmp.Or(a.UnhealthySince.Compare(b.UnhealthySince), strings.Compare(a.subject.Name, b.subject.Name))
	})
	shown := make([]breaker, 0, len(members)-whole.omitted)
	for i, m := range ranked {
		m.record.shown.Store(i < limit)
		if i < limit {
			shown = append(shown, m.breaker)
		}
	}
	return whole, shown
}

// tier orders members by how much they need watching, the most first. Failures
// alone do not count, since under a low rate of them the choice would never settle.
func (m *member) tier(setMode cb.Mode) int {
	switch {
	case m.State == cb.Open, m.State == cb.HalfOpen && m.tripped:
		return 0
	case m.State == cb.HalfOpen:
		return 1
	case m.tripped:
		return 2
	case m.Mode != setMode:
		return 3
	default:
		return 4
	}
}

// call lists the set's members and brings their records up to date. It does both
// under the lock, so that overlapping readings see a name's breakers in order.
func (r *roster) call(group keyed.Group) []member {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, size := time.Now(), group.Len()
	members, records := make([]member, 0, size), make(map[string]*record, size)
	for b := range group.Breakers() {
		rec := r.records[b.Name()]
		if rec == nil {
			rec = &record{breaker: b}
		}
		total := rec.follow(b, now)
		records[b.Name()] = rec
		members = append(members, member{source: b, record: rec, total: total, tripped: now.Before(rec.trippedAt.Add(recently))})
	}
	r.records = records
	return members
}

// follow notes that b now has the name, and returns all that the name has counted.
func (rec *record) follow(b *cb.Breaker, now time.Time) cb.Totals {
	if rec.breaker != b {
		rec.breaker, rec.carried = b, rec.carried.Add(rec.breaker.Totals())
	}
	total := rec.carried.Add(b.Totals())
	if total.Trips > rec.trips {
		rec.trips, rec.trippedAt = total.Trips, now
	}
	return total
}
