package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/ring"
)

// A period is one stay in a state.
//
// A breaker's whole state is one pointer to a period, whose terms never change.
// Every change builds a new period and swaps it in by CAS, so a state is never
// seen apart from its deadline, its settings or its probes, and a caller that
// acts on a period that has been replaced loses its CAS. The collector does not
// reuse a period that anyone still holds, so there is no ABA.
//
// A transition gives the new period the next seq. An amendment (new settings, a
// probe's start or end) keeps seq, and shares the window. A permit's outcome
// counts for as long as seq is the one that issued it.
type period struct {
	terms
	grant grant
}

type terms struct {
	// express is set when a call needs nothing at admission and is not timed.
	express bool
	// timed is set when it needs nothing but the time.
	timed bool
	state State
	mode  Mode
	// reopenings is how many times the next wait has grown.
	reopenings uint32
	seq        uint64
	trips      uint64

	b        *Breaker
	rules    *rules
	classify func(error) Outcome
	// notice is the newest event for listeners, from this period or an earlier one.
	notice *notice

	// bucket counts the outcomes of the latest closed period. While that lasts,
	// slider or count is the window over it, if the rules have one.
	bucket bucket.Bucket
	slider *ring.Slider
	count  *ring.Count
	runs   *runs

	// outage is set when calls may be rejected: unless closed, or while ramping up.
	outage  *outage
	probing *probing
}

// runs is what a closed period's callers write in common. It is kept apart from
// the terms, which they all read.
type runs struct {
	streak      streak
	stall       stall
	lastFailure errorSlot
	// closedAt is when the breaker closed. It is set before anyone shares this.
	closedAt time.Duration
}

func (t *terms) period() *period { return t.fill(new(period)) }

func (t *terms) fill(p *period) *period {
	p.terms = *t
	free := t.state == Closed && t.outage == nil && (t.mode == Disabled || t.rules.Stall == 0)
	p.timed = free && t.mode != Disabled && t.rules.SlowOver > 0
	p.express = free && !p.timed
	if t.state == Closed && t.slider == nil && t.count == nil {
		p.grant.view.Store(ring.Still())
	}
	return p
}

// following returns the terms that the period after p starts from.
func (p *period) following(state State) terms {
	next := p.terms
	next.seq++
	next.state = state
	next.slider, next.count, next.runs, next.outage, next.probing = nil, nil, nil, nil, nil
	return next
}

// replace is the one CAS that changes a breaker. Win or lose, p is out of force
// afterwards, so its grant is withdrawn beforehand.
func (p *period) replace(next *period) bool {
	p.grant.retire()
	return p.b.period.CompareAndSwap(p, next)
}

// amend replaces p within its stay. It returns nil if p was replaced first.
func (p *period) amend(t *terms) *period {
	if next := t.period(); p.replace(next) {
		return next
	}
	return nil
}

// move makes a transition from p to next, which nobody else has yet, and announces it.
func (p *period) move(next *period, reason Reason, window Counts, now time.Duration) bool {
	b := p.b
	// Watch can tell from this that the queue may have been looked for already.
	p.grant.retire()
	queue := b.queue.Load()
	if queue != nil {
		next.notice = p.notice.then(Event{
			Name: b.name, From: p.state, To: next.state, Mode: next.mode,
			Reason: reason, At: b.hooks.clock.Date(now), Window: window,
		})
	}
	// Of the callers that find cause for a transition, one wins and announces it.
	// A loser saw a period that has been replaced, and looks again.
	if !p.replace(next) {
		return false
	}
	if queue != nil {
		queue.announce()
	}
	return true
}

// inForce returns the period that now stands for p's stay, or nil if it has ended.
func (p *period) inForce() *period {
	if current := p.b.period.Load(); current.seq == p.seq {
		return current
	}
	return nil
}

// window returns the window's counts: live while closed, else as at the trip.
// They mean nothing if p's bucket has ended by the time they are read.
func (p *period) window(now time.Duration) Counts {
	switch {
	case p.state != Closed:
		return p.outage.window
	case p.slider != nil:
		return p.slider.CountsAt(now)
	case p.count != nil:
		return p.count.Counts()
	}
	return Counts{}
}
