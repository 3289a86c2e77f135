package ring

import "github.com/quickbreak-go/quickbreak/internal/atom"

// places logs where one sort of outcome, failures say, fell among all outcomes.
//
// Entry i is the place of the ith such outcome: i, plus the number of other
// outcomes before it. Places only grow, so a slot never holds the same value
// twice and a stalled writer's CAS cannot land on a later lap. A writer fills
// the slot after the newest entry and then moves length. One that finds that
// slot already above the newest entry moves length for the writer before it.
type places struct {
	length atom.Word
	// slots has entry i at i modulo its length, which is one more than the
	// window's size, so that the slot being written is never in the window.
	slots atom.Pointer[[]atom.Word]
}

// log appends an entry and returns its number. others counts the outcomes of
// every other sort.
func (p *places) log(size uint64, others func() uint64) uint64 {
	if p.slots.Load() == nil {
		// A loser uses the winner's slots.
		slots := make([]atom.Word, size+1)
		p.slots.CompareAndSwap(nil, &slots)
	}
	slots := *p.slots.Load()
	for {
		length := p.length.Load()
		at := length % (size + 1)
		slot := &slots[0]
		if at < size {
			slot = &slots[at+1]
		}
		newest, old := slots[at].Load(), slot.Load()
		if p.length.Load() != length {
			continue
		}
		// The max matters only once the bucket has ended and its counts mean nothing.
		won := old <= newest && slot.CompareAndSwap(old, max(others()+length, newest)+1)
		// Whoever filled the slot, it is filled now.
		p.length.CompareAndSwap(length, length+1)
		if won {
			return length + 1
		}
	}
}

// recent returns how many of the first length entries are among the last size
// outcomes. It reports false if writers have since overwritten one that it read.
func (p *places) recent(length, others, size uint64) (n uint64, ok bool) {
	if length == 0 {
		return 0, true
	}
	if others+length <= size {
		return length, true
	}
	slots := *p.slots.Load()
	at, edge := length%(size+1), others+length-size
	// Search for the number of entries, newest first, that lie past the edge.
	lo, hi, deepest := uint64(0), min(length, size), uint64(0)
	for lo < hi {
		back := lo + (hi-lo)/2
		deepest = max(deepest, back)
		i := at - back
		if back > at {
			i += size + 1
		}
		if slots[i].Load() > edge {
			lo = back + 1
		} else {
			hi = back
		}
	}
	// Writers have got as far as one slot past the length that they have set.
	return lo, p.length.Load()-length+deepest < size
}
