package gobreaker

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// machine is the breaker behind both exported types.
//
// While its gate holds, a closed breaker's admissions and successes only add to
// striped counters. Whatever else happens takes mu, and first posts what those
// counters have gathered to the ledger, which keeps the order of outcomes.
type machine struct {
	gate     atomic.Pointer[gate]
	settings Settings
	// bucketLength is how long one of the ledger's buckets lasts, or 0 for ever.
	bucketLength time.Duration

	mu     sync.Mutex
	ledger ledger
}

// A gate is the state for a stretch of time in which nothing is due. It is also
// the ticket of each call that it admits.
type gate struct {
	alarm  clock.Alarm
	until  time.Duration
	bucket uint64
	*generation
	// done reports a call that this gate admitted.
	done func(error)
	// Every caller reads the gate, so it keeps a cache line to itself.
	_ [24]byte
}

// never is the end of a gate that only an outcome can replace.
const never time.Duration = math.MaxInt64

// A generation ends with each change of state, and when an Interval without
// buckets is up. Calls from an earlier one count for nothing.
type generation struct {
	state State
	began time.Duration
	// asked counts the calls that met the gate without mu, and succeeded those
	// of them that also ended without it. posted is how many the ledger has.
	asked, succeeded bucket.Counter
	posted           struct{ asked, succeeded uint64 }
}

func (m *machine) init(s Settings) {
	n, length := s.buckets()
	m.settings, m.bucketLength, m.ledger.buckets = s.withDefaults(), length, make([]Counts, n)
	m.begin(StateClosed, clock.System())
}

func (g *gate) holds() bool { return g.alarm.Armed() || clock.System() < g.until }

func (m *machine) admit() (*gate, error) {
	g := m.gate.Load()
	if g.state == StateHalfOpen || !g.holds() {
		return m.admitLocked()
	}
	if nth := g.asked.Bucket().AddSuccess(); nth%clock.WatchEvery == 0 && g.until != never {
		m.watch(g, nth)
	}
	if g.state == StateOpen {
		return nil, ErrOpenState
	}
	return g, nil
}

// watch sets g's timer, and once in a while checks that it is not late.
func (m *machine) watch(g *gate, nth uint64) {
	if !g.alarm.Armed() {
		g.alarm.Watch(g.until - clock.System())
	} else if nth%clock.TrustFor == 0 {
		m.current()
	}
}

func (m *machine) admitLocked() (*gate, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	g, total := m.catchUp(), &m.ledger.total
	switch {
	case g.state == StateOpen:
		return nil, ErrOpenState
	case g.state == StateHalfOpen && total.Requests-min(total.TotalExclusions, total.Requests) >= m.settings.MaxRequests:
		return nil, ErrTooManyRequests
	}
	m.ledger.add(g.bucket, Counts{Requests: 1})
	return g, nil
}

func (m *machine) report(ticket *gate, err error) {
	sameGate := m.gate.Load() == ticket && ticket.holds()
	if !sameGate && m.current().generation != ticket.generation {
		return
	}
	switch s := &m.settings; {
	case s.IsExcluded != nil && s.IsExcluded(err):
		m.reportLocked(ticket, Counts{TotalExclusions: 1})
	case s.IsSuccessful == nil && err != nil, s.IsSuccessful != nil && !s.IsSuccessful(err):
		m.reportLocked(ticket, Counts{TotalFailures: 1})
	case sameGate && ticket.state == StateClosed:
		ticket.succeeded.Bucket().AddSuccess()
	default:
		m.reportLocked(ticket, Counts{TotalSuccesses: 1})
	}
}

func (m *machine) reportLocked(ticket *gate, result Counts) {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := m.catchUp()
	if g.generation != ticket.generation {
		return
	}
	m.ledger.add(ticket.bucket, result)
	switch probing := g.state == StateHalfOpen; {
	case result.TotalFailures > 0 && (probing || m.settings.ReadyToTrip(m.ledger.total)):
		m.change(StateOpen, clock.System())
	case probing && m.ledger.total.ConsecutiveSuccesses >= m.settings.MaxRequests:
		m.change(StateClosed, clock.System())
	}
}

// current returns the gate, having first done whatever time has made due.
func (m *machine) current() *gate {
	if g := m.gate.Load(); g.until == never || clock.System() < g.until {
		return g
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.catchUp()
}

func (m *machine) counts() Counts {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.post()
	return m.ledger.total
}

// The methods from here on need mu.

func (m *machine) post() *gate {
	g := m.gate.Load()
	if g.state == StateClosed {
		// Read in this order, no success is posted ahead of its request.
		succeeded := g.succeeded.Bucket().Counts().Successes
		asked := g.asked.Bucket().Counts().Successes
		m.ledger.add(g.bucket, Counts{Requests: uint32(asked - g.posted.asked), TotalSuccesses: uint32(succeeded - g.posted.succeeded)})
		g.posted.asked, g.posted.succeeded = asked, succeeded
	}
	return g
}

func (m *machine) catchUp() *gate {
	g := m.post()
	if g.until == never {
		return g
	}
	switch now := clock.System(); {
	case now < g.until:
	case g.state == StateOpen:
		m.change(StateHalfOpen, now)
	case len(m.ledger.buckets) == 1:
		m.begin(StateClosed, now)
	default:
		age := now - g.began
		m.ledger.advance(uint64(age / m.bucketLength))
		until := clock.After(now-age%m.bucketLength, m.bucketLength)
		m.publish(&gate{until: until, bucket: m.ledger.newest, generation: g.generation})
	}
	return m.gate.Load()
}

func (m *machine) change(to State, now time.Duration) {
	from := m.gate.Load().state
	m.begin(to, now)
	if m.settings.OnStateChange != nil {
		m.settings.OnStateChange(m.settings.Name, from, to)
	}
}

func (m *machine) begin(state State, now time.Duration) {
	g := &gate{generation: &generation{state: state, began: now}}
	// Timeout and Interval include their last instant. A bucket does not.
	switch {
	case state == StateOpen:
		g.until = clock.After(now, m.settings.Timeout) + 1
	case state == StateHalfOpen || m.bucketLength == 0:
		g.until = never
		g.alarm.ArmForever()
	case len(m.ledger.buckets) == 1:
		g.until = clock.After(now, m.bucketLength) + 1
	default:
		g.until = clock.After(now, m.bucketLength)
	}
	m.ledger.reset(0)
	m.publish(g)
}

func (m *machine) publish(g *gate) {
	g.done = func(err error) { m.report(g, err) }
	m.gate.Store(g)
}
