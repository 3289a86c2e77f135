package keyed

import "github.com/quickbreak-go/quickbreak/cb"

// Stats is a reading of a Set or a Pool.
type Stats struct {
	Mode cb.Mode `json:"mode"`
	// Len is how many breakers there are, and Open and HalfOpen how many of those
	// are in each state.
	Len      int `json:"len"`
	Open     int `json:"open"`
	HalfOpen int `json:"half_open"`
	// Evicted counts the keys dropped to stay within Limit, and Expired those
	// dropped for being idle.
	Evicted uint64 `json:"evicted"`
	Expired uint64 `json:"expired"`
	// Spared counts the ejections from a Pool that MaxEjected has refused.
	Spared uint64    `json:"spared"`
	Total  cb.Totals `json:"total"`
}

// lingering is how many breakers stay in the totals after they have left.
const lingering = 1024

// departed keeps the counts of the breakers that have left. The latest are still
// read, as calls in flight on them have yet to report.
type departed struct {
	recent []*cb.Breaker
	oldest int
	folded cb.Totals
}

func (d *departed) depart(b *cb.Breaker) {
	if len(d.recent) < lingering {
		d.recent = append(d.recent, b)
		return
	}
	d.folded = d.folded.Add(d.recent[d.oldest].Totals())
	d.recent[d.oldest] = b
	d.oldest = (d.oldest + 1) % lingering
}

// Totals returns the sum over every breaker that the set has held. No field ever
// falls. A breaker that leaves goes on counting until 1,024 more have left.
func (s *Set[K]) Totals() (sum cb.Totals) {
	s.read(func() {
		sum = s.folded
		for _, b := range s.recent {
			sum = sum.Add(b.Totals())
		}
		for _, m := range s.members {
			sum = sum.Add(m.breaker.Totals())
		}
	})
	return sum
}

// Stats returns a reading, in time that grows with Len.
func (s *Set[K]) Stats() Stats {
	stats := Stats{Mode: s.Mode()}
	for b := range s.Breakers() {
		stats.Len++
		switch b.State() {
		case cb.Open:
			stats.Open++
		case cb.HalfOpen:
			stats.HalfOpen++
		}
	}
	stats.Total = s.Totals()
	s.read(func() { stats.Evicted, stats.Expired = s.evicted, s.expired })
	return stats
}
