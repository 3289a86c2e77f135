package cb

import (
	"math/bits"
	"time"
)

// A ticket numbers a probe within its half-open period, from 1.
type ticket uint64

const (
	// noTicket is on the permit of a call that holds no probe's slot.
	noTicket ticket = 0
	// shadow is on the permit of a call that only MetricsOnly let through.
	shadow = ^noTicket
)

// leases is the probes in flight, as a tree that never changes; nil is empty.
// An update copies one path, so 10,000 probes cost little more each than 3.
//
// It is a search tree by ticket, which is also the order of expiry, and a heap
// by rank, which balances it because tickets are consecutive.
type leases struct {
	ticket      ticket
	until       time.Duration
	size        int
	left, right *leases
}

func (t ticket) rank() int { return bits.TrailingZeros64(uint64(t)) }

func (l *leases) count() int {
	if l == nil {
		return 0
	}
	return l.size
}

func (l *leases) over(left, right *leases) *leases {
	return &leases{ticket: l.ticket, until: l.until, size: left.count() + 1 + right.count(), left: left, right: right}
}

// join merges two trees, where every ticket in a is below every ticket in b.
func join(a, b *leases) *leases {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.ticket.rank() > b.ticket.rank():
		return a.over(a.left, join(a.right, b))
	}
	return b.over(join(a, b.left), b.right)
}

// with adds the newest ticket.
func (l *leases) with(t ticket, until time.Duration) *leases {
	return join(l, &leases{ticket: t, until: until, size: 1})
}

// without returns l itself if t is not in it.
func (l *leases) without(t ticket) *leases {
	if l == nil {
		return nil
	}
	left, right := l.left, l.right
	switch {
	case t < l.ticket:
		left = left.without(t)
	case t > l.ticket:
		right = right.without(t)
	default:
		return join(left, right)
	}
	if left == l.left && right == l.right {
		return l
	}
	return l.over(left, right)
}

func (l *leases) unexpired(now time.Duration) *leases {
	if l == nil {
		return nil
	}
	if now >= l.until {
		return l.right.unexpired(now)
	}
	if left := l.left.unexpired(now); left != l.left {
		return l.over(left, l.right)
	}
	return l
}

// firstExpiry is for a tree that is not empty.
func (l *leases) firstExpiry() time.Duration {
	for l.left != nil {
		l = l.left
	}
	return l.until
}
