package gobreaker

// Counts is the calls since the last change of state, less those that Interval
// has let go. Requests rises when a call is admitted, the rest when it ends.
type Counts struct {
	Requests             uint32
	TotalSuccesses       uint32
	TotalFailures        uint32
	TotalExclusions      uint32
	ConsecutiveSuccesses uint32
	ConsecutiveFailures  uint32
}

// add takes in later counts, which have successes or failures but not both.
func (c *Counts) add(later Counts) {
	c.Requests += later.Requests
	c.TotalSuccesses += later.TotalSuccesses
	c.TotalFailures += later.TotalFailures
	c.TotalExclusions += later.TotalExclusions
	switch {
	case later.TotalSuccesses > 0:
		c.ConsecutiveSuccesses, c.ConsecutiveFailures = c.ConsecutiveSuccesses+later.TotalSuccesses, 0
	case later.TotalFailures > 0:
		c.ConsecutiveSuccesses, c.ConsecutiveFailures = 0, c.ConsecutiveFailures+later.TotalFailures
	}
}

// remove takes out the oldest bucket. A run loses the part that lay in that
// bucket only if it also takes in all of its kind from the later ones.
func (c *Counts) remove(oldest Counts) {
	c.Requests -= oldest.Requests
	c.TotalSuccesses -= oldest.TotalSuccesses
	c.TotalFailures -= oldest.TotalFailures
	c.TotalExclusions -= oldest.TotalExclusions
	if c.ConsecutiveSuccesses == oldest.ConsecutiveSuccesses+c.TotalSuccesses {
		c.ConsecutiveSuccesses = c.TotalSuccesses
	}
	if c.ConsecutiveFailures == oldest.ConsecutiveFailures+c.TotalFailures {
		c.ConsecutiveFailures = c.TotalFailures
	}
}

// A ledger is Counts by bucket. A call's result goes to the bucket that it began in.
type ledger struct {
	total Counts
	// buckets has bucket i at i modulo its length; newest is the highest i.
	buckets []Counts
	newest  uint64
}

func (l *ledger) reset(newest uint64) {
	clear(l.buckets)
	l.total, l.newest = Counts{}, newest
}

// add counts in bucket i, unless that has left the ledger.
func (l *ledger) add(i uint64, later Counts) {
	if n := uint64(len(l.buckets)); l.newest-i < n {
		l.total.add(later)
		l.buckets[i%n].add(later)
	}
}

func (l *ledger) advance(to uint64) {
	n := uint64(len(l.buckets))
	if to-l.newest >= n {
		l.reset(to)
	}
	for l.newest < to {
		l.newest++
		oldest := &l.buckets[l.newest%n]
		l.total.remove(*oldest)
		*oldest = Counts{}
	}
}
