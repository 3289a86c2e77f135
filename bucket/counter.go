package bucket

import (
	"time"

	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
	"github.com/quickbreak-go/quickbreak/internal/stripe"
)

// A counter is busy, and spreads, when busyCounts of one kind come within busySpan.
const (
	busyCounts = 256
	busySpan   = 25 * time.Millisecond
)

// Counter keeps totals that only grow. The zero Counter is ready to use, and
// must not be copied once used.
type Counter struct {
	stripes atom.Pointer[table]
	// first takes every add until there are stripes.
	first cell
	// paced is when a count in first last reached a multiple of busyCounts.
	paced atom.Word
}

// A table is the stripes of a counter that has spread. One that proves too
// short is put behind a longer one, where it is still read and, by callers that
// had already loaded it, written.
type table struct {
	cells []paddedCell
	older *table
	// total counts the cells here, in older tables and the counter's first.
	total int
	// Every caller reads the table, so it keeps a cache line to itself.
	_ [24]byte
}

// Bucket returns the counter's first bucket.
func (c *Counter) Bucket() Bucket { return Bucket{counter: c} }

// Add counts t, and returns how often the caller's stripe has counted it. It
// never blocks, and allocates only when the counter spreads.
func (c *Counter) Add(t Tally) uint64 {
	if t >= tallies {
		panic("bucket: unknown Tally")
	}
	n := c.AddPinned(stripe.Pinned{Stripe: uint(stripe.Pin())}, t)
	stripe.Unpin()
	if n == 0 {
		return c.add(0, kinds+lane(t))
	}
	return n
}

// Totals returns all that has been counted, in any bucket or none. It never
// blocks or allocates.
func (c *Counter) Totals() Totals {
	var sum Totals
	c.first.addTotals(&sum)
	for t := c.stripes.Load(); t != nil; t = t.older {
		for i := range t.cells {
			t.cells[i].addTotals(&sum)
		}
	}
	return sum
}

// Stripes returns how many stripes there are: 1 until the counter spreads.
func (c *Counter) Stripes() int {
	if t := c.stripes.Load(); t != nil {
		return t.total
	}
	return 1
}

// add counts one on whichever cell the caller can hold, ahead of the caller's
// later loads. It returns the cell's new count, or 0 if gen has ended.
func (c *Counter) add(gen uint64, l lane) uint64 {
	for {
		stripes := c.stripes.Load()
		switch {
		case stripes == nil:
			if c.first.claim() {
				n := c.first.addAndRelease(gen, l)
				if n%busyCounts == 0 && n > 0 && c.busy() {
					c.spread(nil)
				}
				return n
			}
		case stripe.Exclusive:
			if i := stripe.Pin(); uint(i) < uint(len(stripes.cells)) {
				w, inTime := stripes.cells[i].word(gen, l)
				n := w.Add(1)
				stripe.Unpin()
				return countIf(inTime, n)
			}
			stripe.Unpin()
		default:
			hint := uint(stripe.Pin())
			for i := range uint(len(stripes.cells)) {
				if cell := &stripes.cells[(hint+i)%uint(len(stripes.cells))]; cell.claim() {
					return cell.addAndRelease(gen, l)
				}
			}
		}
		c.spread(stripes)
	}
}

func (c *cell) addAndRelease(gen uint64, l lane) uint64 {
	w, inTime := c.word(gen, l)
	n := w.Bump()
	c.held.Store(0)
	return countIf(inTime, n)
}

func countIf(inTime bool, n uint64) uint64 {
	if inTime {
		return n
	}
	return 0
}

func (c *Counter) busy() bool {
	now := uint64(clock.System())
	took := now - c.paced.Load()
	c.paced.Store(now)
	return took < uint64(busySpan)
}

// spread puts a longer table in front of one that had no cell for the caller.
func (c *Counter) spread(short *table) {
	size, total := stripe.Count, 1
	if short != nil {
		size, total = 2*len(short.cells), short.total
	}
	// A loser uses the winner's table.
	c.stripes.CompareAndSwap(short, &table{cells: make([]paddedCell, size), older: short, total: total + size})
}
