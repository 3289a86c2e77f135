package cb

import (
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// maxWaiting is how many events may wait for a listener before the oldest are dropped.
const maxWaiting = 1024

// Event is a transition, a reset or a change of mode.
type Event struct {
	Name string `json:"name"`
	From State  `json:"from"`
	To   State  `json:"to"`
	// Mode is the mode from this event on.
	Mode   Mode      `json:"mode"`
	Reason Reason    `json:"reason"`
	At     time.Time `json:"at"`
	// Window is what Stats would have shown just before the event.
	Window Counts `json:"window"`
}

// A queue delivers a breaker's events in order. A breaker has one from its first
// listener on.
//
// An event is part of the period that it announces, so the CAS that makes a
// transition also queues it, behind the one before. The winner then tries to
// become the deliverer. If another goroutine is, that one looks at the queue
// again after stepping down, so no event is stranded and nobody waits.
type queue struct {
	b         *Breaker
	listeners atom.Pointer[listeners]
	// taken is the number of the last event that was handed over or dropped.
	taken      atom.Word
	dropped    atom.Word
	delivering atom.Word
}

// A notice is a queued event. Notices are numbered from 1 and point backward as
// far as the last one taken.
type notice struct {
	Event
	number   uint64
	previous atom.Pointer[notice]
}

func (n *notice) then(e Event) *notice {
	next := &notice{Event: e, number: 1}
	if n != nil {
		next.number = n.number + 1
		next.previous.Store(n)
	}
	return next
}

// listeners is a list that never changes; nil is empty. Its entries are
// pointers so that they can be told apart.
type listeners []*func(Event)

func (l *listeners) all() listeners {
	if l == nil {
		return nil
	}
	return *l
}

func (l *listeners) with(listen *func(Event)) *listeners {
	return new(append(slices.Clip(l.all()), listen))
}

func (l *listeners) without(listen *func(Event)) *listeners {
	rest := slices.DeleteFunc(slices.Clone(l.all()), func(other *func(Event)) bool { return other == listen })
	if len(rest) == 0 {
		return nil
	}
	return &rest
}

// Watch adds a listener to a breaker that exists, as OnTransition does to a new
// one, and returns a function that removes it. An event that is being delivered
// may still reach the listener after that.
func (b *Breaker) Watch(listen func(Event)) (stop func()) {
	if listen == nil {
		return func() {}
	}
	q := b.events()
	update := func(change func(*listeners, *func(Event)) *listeners) {
		for {
			if old := q.listeners.Load(); q.listeners.CompareAndSwap(old, change(old, &listen)) {
				return
			}
		}
	}
	update((*listeners).with)
	// A transition under way may have found no queue. This makes it lose its CAS.
	for p := b.period.Load(); p.grant.isRetired() && p.amend(&p.terms) == nil; {
		p = b.period.Load()
	}
	return func() { update((*listeners).without) }
}

func (b *Breaker) events() *queue {
	// A loser uses the winner's queue.
	b.queue.CompareAndSwap(nil, &queue{b: b})
	return b.queue.Load()
}

// announce is called by the winner of a transition.
func (q *queue) announce() {
	for q.take(maxWaiting) != nil {
		q.dropped.Add(1)
	}
	if q.delivering.CompareAndSwap(0, 1) {
		q.deliver(nil, nil)
	}
}

// take removes and returns the oldest event if more than keep are waiting.
func (q *queue) take(keep uint64) *notice {
	for {
		taken := q.taken.Load()
		n := q.b.period.Load().notice
		if n.number-taken <= keep {
			return nil
		}
		for n != nil && n.number > taken+1 {
			n = n.previous.Load()
		}
		// A loser's event has gone to another caller, so it tries the next.
		if n != nil && q.taken.CompareAndSwap(taken, taken+1) {
			n.previous.Store(nil)
			return n
		}
	}
}

// deliver is the deliverer's work: it gives n to the listeners that are still to
// hear it, then empties the queue and steps down.
func (q *queue) deliver(n *notice, unheard listeners) {
	done := false
	defer func() {
		// A listener has called Goexit. The work goes on while the stack unwinds.
		if !done {
			q.deliver(n, unheard)
		}
	}()
	for !done {
		for len(unheard) > 0 {
			listen := *unheard[0]
			unheard = unheard[1:]
			tell(listen, n.Event)
		}
		if n = q.take(0); n != nil {
			unheard = q.listeners.Load().all()
			continue
		}
		q.delivering.Store(0)
		done = q.taken.Load() == q.b.period.Load().notice.number || !q.delivering.CompareAndSwap(0, 1)
	}
}

func tell(listen func(Event), e Event) {
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("cb: listener panicked", "breaker", e.Name, "panic", problem, "stack", string(debug.Stack()))
		}
	}()
	listen(e)
}
