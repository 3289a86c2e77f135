package bucket

import "github.com/quickbreak-go/quickbreak/internal/atom"

// A cell is one stripe of a Counter. It has one writer at a time, its holder,
// and any number of readers.
//
// The counts only grow. The cell serves one bucket at a time, the newest that
// any holder has brought to it, and its share of that bucket is count − base.
// The holder that brings a newer bucket copies count to base and only then
// moves gen, so a reader that finds its own gen finds the right base. If gen
// moves on during the read, the reader's bucket has ended and what it reads has
// no meaning.
type cell struct {
	gen   atom.Word
	count [kinds]atom.Word
	tally [tallies]atom.Word
	base  [kinds]atom.Word
	// held is 1 while a goroutine has claimed the cell. A cell that belongs to
	// a processor needs no claim: being pinned there is holding it.
	held atom.Word
}

// paddedCell fills 128 bytes, as some processors fetch cache lines in pairs.
type paddedCell struct {
	cell
	_ [8]byte
}

// A lane names one of a cell's counts: a Kind, or kinds plus a Tally.
type lane uint8

// claim makes the caller the holder if nobody is. A loser goes to another cell.
func (c *cell) claim() bool { return c.held.CompareAndSwap(0, 1) }

// word returns what the holder must add to, and whether that is the lane it
// asked for and not the tally for a bucket that has ended.
func (c *cell) word(gen uint64, l lane) (w *atom.Word, inTime bool) {
	if l >= kinds {
		return &c.tally[l-kinds], true
	}
	switch serving := c.gen.Load(); {
	case serving > gen && Kind(l).Failed():
		return &c.tally[LateFailure], false
	case serving > gen:
		return &c.tally[LateSuccess], false
	case serving < gen:
		for k := range c.count {
			// Most kinds never move, and a load is far cheaper than a store.
			if n := c.count[k].Load(); n != c.base[k].Load() {
				c.base[k].Store(n)
			}
		}
		c.gen.Store(gen)
	}
	return &c.count[l], true
}

func (c *cell) addShare(gen uint64, sum *Counts) {
	if c.gen.Load() != gen {
		return
	}
	slowSuccesses, slowFailures := c.share(SlowSuccess), c.share(SlowFailure)
	sum.Failures += c.share(Failure) + slowFailures
	sum.Successes += c.share(Success) + slowSuccesses
	sum.Slow += slowSuccesses + slowFailures
}

func (c *cell) share(k Kind) uint64 {
	base := c.base[k].Load()
	return c.count[k].Load() - base
}

func (c *cell) addTotals(sum *Totals) {
	sum.Successes += c.count[Success].Load() + c.count[SlowSuccess].Load() + c.tally[LateSuccess].Load()
	sum.Failures += c.count[Failure].Load() + c.count[SlowFailure].Load() + c.tally[LateFailure].Load()
	sum.Ignored += c.tally[Ignored].Load()
	sum.Rejected += c.tally[Rejected].Load()
	sum.WouldReject += c.tally[WouldReject].Load()
}
