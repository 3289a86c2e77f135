package sim

import (
	"math/rand/v2"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// coldShare is how much of its capacity a server has when it starts to warm up.
const coldShare = 0.2

// A model is the world that a Scenario describes.
type model struct {
	*layout
	stages            []stage
	healthy           health
	arrivals, repeats *rand.Rand
	// Arrivals are drawn ahead of the present, so each has its own stage.
	lastArrival       time.Duration
	arriving, present int

	// servers has one for each shard, or none if load does not matter.
	servers []server
}

// A stage is a Phase with its length drawn and its gaps filled.
type stage struct {
	end time.Duration
	// gap is the mean time between arrivals in nanoseconds, +Inf for none.
	gap float64
	// The shards below struck have this health, and the others are healthy.
	struck int32
	health health
}

type health struct {
	fault              bool
	fail               float32
	latency, failAfter Span
	capacity           float64
}

func (s *Scenario) begin(seed uint64) (world, *layout, error) {
	if err := s.Check(); err != nil {
		return nil, nil, err
	}
	m := &model{
		arrivals: newRandom(seed, streamArrivals),
		repeats:  newRandom(seed, streamRepeats),
		healthy:  health{fail: float32(s.Fail), latency: s.Latency, failAfter: s.Latency, capacity: 1},
	}
	draw := func(span Span) time.Duration { return span.at(m.arrivals.Float64()) }
	m.layout = &layout{instances: max(s.Instances, 1), shards: max(s.Shards, 1), attempts: max(s.Retry.Attempts, 1)}
	for _, p := range s.Phases {
		from := m.length
		m.length += draw(p.For)
		latency := or(p.Latency, s.Latency)
		st := stage{end: m.length, gap: float64(time.Second) / or(p.Rate, s.Rate), struck: int32(m.shards), health: health{
			fault: p.fault(s), fail: float32(or(p.Fail, s.Fail)),
			latency: latency, failAfter: or(p.FailAfter, latency), capacity: float64(or(p.Capacity, 1)),
		}}
		if p.Shards > 0 {
			st.struck = int32(p.Shards)
		}
		if st.health.fault {
			m.faults = append(m.faults, Interval{from, m.length})
		}
		m.stages = append(m.stages, st)
	}
	m.timeout, m.backoff = draw(s.Timeout), draw(s.Retry.Backoff)
	if s.Server != nil {
		shard := server{
			capacity: s.Server.Capacity / float64(m.shards), warmUp: float64(s.Server.WarmUp) / float64(m.shards),
			queue: draw(s.Server.Queue), collapseAt: draw(s.Server.CollapseAt), collapseTo: float64(s.Server.CollapseTo),
		}
		for range m.shards {
			m.servers = append(m.servers, shard)
		}
	}
	return m, m.layout, nil
}

func (m *model) arrive(r *request) (time.Duration, bool) {
	for ; m.arriving < len(m.stages); m.arriving++ {
		st := &m.stages[m.arriving]
		if gap := m.arrivals.ExpFloat64() * st.gap; gap < float64(st.end-m.lastArrival) {
			m.lastArrival += time.Duration(gap + 0.5)
			if m.instances > 1 || m.shards > 1 {
				r.instance, r.shard = m.arrivals.Int32N(int32(m.instances)), m.arrivals.Int32N(int32(m.shards))
			}
			r.draw(m.arrivals)
			return m.lastArrival, true
		}
		// Poisson arrivals have no memory, so the next stage may start afresh.
		m.lastArrival = st.end
	}
	return 0, false
}

func (r *request) draw(random *rand.Rand) { r.luck, r.pace = random.Float32(), random.Float32() }

func (m *model) repeat(_ time.Duration, r *request) { r.draw(m.repeats) }

func (m *model) healthOf(r *request) *health {
	if st := &m.stages[m.present]; r.shard < st.struck {
		return &st.health
	}
	return &m.healthy
}

// advance moves to the stage that holds now. The last one has no end.
func (m *model) advance(now time.Duration) {
	for ; now >= m.stages[m.present].end && m.present < len(m.stages)-1; m.present++ {
		if st := &m.stages[m.present]; st.health.fault && m.servers != nil {
			for i := range st.struck {
				m.servers[i].cold = m.servers[i].warmUp
			}
		}
	}
}

func (m *model) foresee(now time.Duration, r *request) answer {
	m.advance(now)
	h := m.healthOf(r)
	if r.luck < h.fail {
		return answer{took: h.failAfter.at(float64(r.pace)), outcome: cb.Failure, trouble: h.fault}
	}
	a := answer{took: h.latency.at(float64(r.pace)), trouble: h.fault}
	if m.servers != nil {
		wait, full := m.servers[r.shard].wait(now)
		if full {
			return answer{took: a.took, outcome: cb.Failure, trouble: true}
		}
		a.took += wait
		a.trouble = a.trouble || wait > 0
	}
	return a
}

func (m *model) send(now time.Duration, r *request) {
	if h := m.healthOf(r); m.servers != nil && r.luck >= h.fail {
		m.servers[r.shard].take(now, h.capacity)
	}
}

// A server is a queue. When it will have drained is all that need be kept of it.
type server struct {
	capacity, collapseTo, warmUp float64
	queue, collapseAt            time.Duration

	drained time.Duration
	// cold is how many calls are left of the warm-up.
	cold float64
}

func (s *server) wait(now time.Duration) (wait time.Duration, full bool) {
	wait = max(s.drained-now, 0)
	return wait, wait > s.queue
}

// take queues a call if there is room, with that share of the capacity left.
func (s *server) take(now time.Duration, share float64) {
	wait, full := s.wait(now)
	if full {
		return
	}
	if s.collapseAt > 0 && wait > s.collapseAt {
		share *= s.collapseTo
	}
	if s.cold > 0 {
		share *= 1 - (1-coldShare)*s.cold/s.warmUp
		s.cold--
	}
	s.drained = now + wait + time.Duration(min(float64(time.Second)/(s.capacity*share), float64(maxTime)))
}
