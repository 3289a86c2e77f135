//go:build quickbreak_explore

package explore

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// A history is all that happened in one run of a Program.
//
// It knows two things of the breaker's insides: that a single pointer changes
// when anything but a count does, and that a permit begins with a copy of it. At
// each write to that pointer it takes a reading through the public API, and so
// has the exact sequence of periods to hold the calls against. Order is told by
// the numbers of the machine's marks.
type history struct {
	m *Machine
	b *cb.Breaker

	calls     []*call
	periods   []*period
	listeners []*listener

	// active is each actor's innermost call, as a listener's may be inside another.
	active   [alone + 1]*call
	kept     map[string]*call
	reaction Script
	hearing  bool
}

type callKind uint8

const (
	other callKind = iota
	asking
	reporting
	tripping
	resetting
	settingMode
)

// never is the mark of something that has not happened.
const never = math.MaxInt

// A call is one call of the library, or n like ones in a row.
type call struct {
	name       string
	kind       callKind
	n          uint64
	begin, end int
	// from and to are the times at begin and end. A call that relies on a timer
	// may take the time to be as early as trusted.
	from, to, trusted time.Duration
	// needs, if set, must hold for some period that the call overlaps.
	needs func(*period) bool

	permit          cb.Permit
	admitted, probe bool
	// issuer is the period that gave the permit.
	issuer *period
	// report and admission link the two calls of one permit.
	report, admission *call
	outcome           cb.Outcome

	stats   *cb.Stats
	wait    time.Duration
	options []cb.Option
}

// A period is the breaker from one write of its pointer to the next.
type period struct {
	cb.Config
	State  cb.State
	Mode   cb.Mode
	Reason cb.Reason
	Window cb.Counts
	trips  uint64
	// until is the end of the wait, or peekTime if none is running.
	until    time.Duration
	template cb.Template
	address  unsafe.Pointer

	begin, end int
	at         time.Duration
	by         *call
	// stay is the period since which permits count, and window the one since
	// which outcomes do. Buckets are counted from the window's origin.
	stay, window *period
	origin       time.Duration
	// announced is set if listeners are to hear of the period.
	announced bool
}

func (p *period) overlaps(c *call) bool { return p.begin < c.end && c.begin < p.end }

func newHistory(m *Machine, p *Program) *history {
	h := &history{m: m, kept: map[string]*call{}}
	opts := append([]cb.Option{
		cb.OpenFor(time.Second, time.Second), cb.Jitter(0), cb.Streak(0, 0), cb.Random(func() float64 { return 0.5 }),
	}, p.Options...)
	if !p.Unheard {
		opts = append(opts, cb.OnTransition(h.newListener().hear))
	}
	if p.Arbitrated {
		opts = append(opts, cb.Arbiter(h.arbitrate))
	}
	h.b = cb.Must(cb.New("explored", opts...))

	// Mode loads the pointer and nothing else.
	atom.Step = func(at unsafe.Pointer, _ bool) { m.watched = at }
	h.b.Mode()
	m.install()
	m.onSwap = h.observe
	h.observe()
	return h
}

func (h *history) last() *period { return h.periods[len(h.periods)-1] }

func (h *history) peek() (s cb.Stats) {
	h.m.Peek(func() { s = h.b.Stats() })
	return s
}

// observe records the period that the running actor has just put in force.
func (h *history) observe() {
	m := h.m
	m.marks++
	s := h.peek()
	p := &period{
		State: s.State, Mode: s.Mode, Reason: s.Reason, Window: s.Window, trips: s.Total.Trips, until: peekTime + s.RetryAfter,
		begin: m.marks, end: never, at: m.now, by: h.active[m.running.id], origin: m.running.read,
	}
	m.Peek(func() { p.template, p.address = h.b.Template(), *(*unsafe.Pointer)(m.watched) })
	p.Config, p.stay, p.window = p.template.Config(), p, p
	if len(h.periods) > 0 {
		was := h.last()
		was.end = p.begin
		p.announced = p.State != was.State || p.Mode != was.Mode || p.by.kind == resetting
		sameProbing := p.Probes == was.Probes && p.ProbeFailures == was.ProbeFailures && p.ProbeLease == was.ProbeLease
		if !p.announced && (p.State != cb.HalfOpen || sameProbing) {
			p.stay = was.stay
			if p.TimeWindow == was.TimeWindow && p.Buckets == was.Buckets && p.CountWindow == was.CountWindow {
				p.window = was.window
			}
		}
		if p.announced {
			m.Tell("  makes it %v, in mode %v", p.State, p.Mode)
		}
	}
	h.periods = append(h.periods, p)
}

// do makes and records a call.
func (h *history) do(c *call, body func(*call)) *call {
	m := h.m
	c.n, c.begin, c.end = max(c.n, 1), m.Mark(), never
	c.from, c.trusted = m.now, m.trusted()
	h.calls = append(h.calls, c)
	if c.kind != asking {
		m.Tell("%s", c.name)
	}
	active := &h.active[m.running.id]
	outer := *active
	*active = c
	body(c)
	*active = outer
	c.end = m.Mark()
	c.to = m.now
	return c
}

func (h *history) allow() *call {
	c := h.do(&call{name: "Allow", kind: asking}, func(c *call) {
		var err error
		c.permit, err = h.b.Allow()
		c.admitted, c.probe = err == nil, c.permit.Probe()
		if c.admitted {
			address := reflect.ValueOf(&c.permit).Elem().Field(0).UnsafePointer()
			c.issuer = h.periods[slices.IndexFunc(h.periods, func(p *period) bool { return p.address == address })]
		}
	})
	switch {
	case c.probe:
		h.m.Tell("Allow gives a probe")
	case c.admitted:
		h.m.Tell("Allow gives a permit")
	default:
		h.m.Tell("Allow rejects")
	}
	return c
}

var (
	errFailed   = errors.New("failed")
	reportNames = map[cb.Outcome]string{cb.Success: "reports a success", cb.Failure: "reports a failure", cb.Ignored: "reports an ignored call"}
)

func (h *history) report(admission *call, outcome cb.Outcome) {
	if !admission.admitted {
		return
	}
	admission.report = &call{name: reportNames[outcome], kind: reporting, admission: admission, outcome: outcome}
	h.do(admission.report, func(*call) {
		// Keeping an error takes a CAS, which would hide the lack of a fence.
		if outcome == cb.Failure && !h.m.hardware.Buffered {
			admission.permit.Done(errFailed)
		} else {
			admission.permit.Record(outcome)
		}
	})
}

func (h *history) burst(n int, outcome cb.Outcome) {
	m, before := h.m, h.last()
	admission := h.do(&call{name: "Allow", kind: asking, n: uint64(n), issuer: before}, func(c *call) {
		for i := range n {
			m.running.stripe = i % min(2, m.hardware.Stripes)
			permit, err := h.b.Allow()
			permit.Record(outcome)
			m.drain()
			c.admitted, m.spent = err == nil, 0
		}
		m.running.stripe = 0
	})
	m.Tell("makes %d calls, and if admitted each %s", n, reportNames[outcome])
	if h.last() != before {
		m.Failf("a Burst has changed the breaker")
	}
	if admission.admitted {
		report := *admission
		report.kind, report.admission, report.outcome = reporting, admission, outcome
		admission.report = &report
		h.calls = append(h.calls, &report)
	}
}

func (h *history) arbitrate(v cb.Verdict) {
	if all := h.totals(always); v.Window.Successes > all.Successes || v.Window.Failures > all.Failures {
		h.m.Failf("promise 5: the arbiter is shown a window of %+v, more than was ever reported", v.Window)
	}
	v.Trip()
}

type listener struct {
	h *history
	// added is the mark from which the listener must hear everything.
	added int
	heard []cb.Event
}

func (h *history) newListener() *listener {
	l := &listener{h: h}
	h.listeners = append(h.listeners, l)
	return l
}

func (l *listener) hear(e cb.Event) {
	h := l.h
	h.m.Mark()
	h.m.Tell("  tells a listener: %v to %v", e.From, e.To)
	if h.hearing {
		h.m.Failf("promise 2: two events are being delivered at once")
	}
	h.hearing, l.heard = true, append(l.heard, e)
	reaction := h.reaction
	h.reaction = nil
	reaction.play(h)
	h.m.Mark()
	h.hearing = false
}

// where returns the calls of a kind for which keep holds.
func (h *history) where(kind callKind, keep func(*call) bool) []*call {
	return slices.DeleteFunc(slices.Clone(h.calls), func(c *call) bool { return c.kind != kind || !keep(c) })
}

// shadow reports whether only MetricsOnly let an admission through.
func (c *call) shadow() bool { return c.admitted && !c.probe && c.issuer.State != cb.Closed }

// reports returns the reports on permits that p's stay issued.
func (h *history) reports(p *period) []*call {
	return h.where(reporting, func(c *call) bool { return c.admission.issuer.stay == p.stay && !c.admission.shadow() })
}

// results is reports without the ignored ones.
func (h *history) results(p *period) []*call {
	return slices.DeleteFunc(h.reports(p), func(c *call) bool { return c.outcome == cb.Ignored })
}

// count returns how many of the calls keep holds for.
func count(calls []*call, keep func(*call) bool) (n uint64) {
	for _, c := range calls {
		if keep(c) {
			n += c.n
		}
	}
	return n
}

// totals returns what the calls for which keep holds add to Total.
func (h *history) totals(keep func(*call) bool) (t cb.Totals) {
	for _, c := range h.calls {
		switch {
		case !keep(c):
		case c.kind == asking && !c.admitted:
			t.Rejected += c.n
		case c.kind == asking && c.shadow():
			t.WouldReject += c.n
		case c.kind != reporting:
		case c.outcome == cb.Success:
			t.Successes += c.n
		case c.outcome == cb.Failure:
			t.Failures += c.n
		default:
			t.Ignored += c.n
		}
	}
	return t
}
