package sim

import "time"

// An event is the time at which the call in a slot next needs attention.
type event struct {
	at   time.Duration
	slot int32
}

// An agenda is a binary heap of events, the earliest first. container/heap would
// allocate for each one.
type agenda []event

func (a *agenda) push(e event) {
	h := append(*a, e)
	i := len(h) - 1
	for ; i > 0 && h[(i-1)/2].at > e.at; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *a = e, h
}

func (a *agenda) pop() event {
	h := *a
	first, last := h[0], h[len(h)-1]
	i := 0
	for child := 1; child < len(h)-1; child = 2*i + 1 {
		// The right child may be last itself, which then stops the descent.
		right := 0
		if h[child+1].at < h[child].at {
			right = 1
		}
		if child += right; h[child].at >= last.at {
			break
		}
		h[i], i = h[child], child
	}
	h[i], *a = last, h[:len(h)-1]
	return first
}
