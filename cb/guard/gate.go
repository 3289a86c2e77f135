package guard

import "github.com/quickbreak-go/quickbreak/internal/atom"

// occupancy is a gate's calls in flight, in the low half, and the calls waiting
// for a slot, in the high half. They share a word so that a newcomer cannot
// overtake a waiter, and so that of a release and a new waiter at least one
// sees the other. MaxLimit keeps each within its half.
type occupancy uint64

const (
	oneInFlight occupancy = 1
	oneWaiting  occupancy = 1 << 32
)

func (o occupancy) inFlight() int { return int(uint32(o)) }
func (o occupancy) waiting() int  { return int(o >> 32) }

// A gate caps calls in flight without a lock.
type gate struct {
	limit atom.Word
	// Every call writes the word, so it keeps a cache line to itself.
	_    [56]byte
	word atom.Word
	_    [56]byte
}

func (g *gate) load() occupancy { return occupancy(g.word.Load()) }

// enter takes a slot unless there is none or somebody is waiting for one.
func (g *gate) enter() bool {
	for {
		// With any waiter the word is above every limit.
		seen := g.word.Load()
		if seen >= g.limit.Load() {
			return false
		}
		// A loser saw a count that another call has changed, and looks again.
		if g.word.CompareAndSwap(seen, seen+1) {
			return true
		}
	}
}

// promote takes a slot for a waiter, if one is free.
func (g *gate) promote() bool {
	for {
		seen := g.load()
		if uint64(seen.inFlight()) >= g.limit.Load() {
			return false
		}
		if g.word.CompareAndSwap(uint64(seen), uint64(seen-oneWaiting+oneInFlight)) {
			return true
		}
	}
}

func (g *gate) add(o occupancy) { g.word.Add(uint64(o)) }

// remove returns what is left.
func (g *gate) remove(o occupancy) occupancy { return occupancy(g.word.Add(-uint64(o))) }
