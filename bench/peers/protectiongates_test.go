package peers

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	bytedance "github.com/bytedance/gopkg/cloud/circuitbreaker"
	failsafe "github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/sony/gobreaker/v2"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
)

// A tuned peer trips on half of at least 20 calls in 10 s, as quickbreak's window
// does, stays open for 5 s, and closes after 3 probes.
const (
	tunedRate   = 0.5
	tunedCalls  = 20
	tunedWindow = 10 * time.Second
	tunedWait   = 5 * time.Second
	tunedProbes = 3
)

// A contender makes its candidate inside the synctest bubble that t belongs to.
// The candidate works only there, and for one run at a time.
type contender func(t *testing.T) sim.Candidate

var tunedPeers = []contender{
	tunedGobreaker("gobreaker, tuned", tunedWait),
	simulatedFailsafe("failsafe-go, tuned", func(b failsafe.Builder[struct{}]) {
		b.WithFailureRateThreshold(tunedRate, tunedCalls, tunedWindow).WithDelay(tunedWait).WithSuccessThreshold(tunedProbes)
	}),
	simulatedBytedance("bytedance, tuned", bytedance.Options{
		ShouldTrip: bytedance.RateTripFunc(tunedRate, tunedCalls), CoolingTimeout: tunedWait, HalfOpenSuccesses: tunedProbes,
	}),
}

var stockPeers = []contender{
	simulatedGobreaker("gobreaker, defaults", gobreaker.Settings{}),
	simulatedFailsafe("failsafe-go, defaults", func(failsafe.Builder[struct{}]) {}),
	// It has no default rule, and never trips without one.
	simulatedBytedance("bytedance, 50% of 200", bytedance.Options{ShouldTrip: bytedance.RateTripFunc(0.5, 200)}),
}

func tunedGobreaker(name string, wait time.Duration) contender {
	return simulatedGobreaker(name, gobreaker.Settings{
		MaxRequests: tunedProbes, Interval: tunedWindow, BucketPeriod: tunedWindow / 10, Timeout: wait,
		ReadyToTrip: func(c gobreaker.Counts) bool {
			finished := c.TotalSuccesses + c.TotalFailures
			return finished >= tunedCalls && float64(c.TotalFailures) >= tunedRate*float64(finished)
		},
	})
}

func always(c sim.Candidate) contender { return func(*testing.T) sim.Candidate { return c } }

// A follower drags the bubble's time along behind a run's, for peers that read the
// time package. It lags by under a millisecond, which spares a busy run most of its
// sleeps. It also keeps the peer's state, to tell which calls are probes.
type follower struct {
	env sim.Env
	// start is the bubble's time when the run began, the same for all its gates.
	start   time.Time
	checked time.Duration
	state   cb.State
}

func follow(env sim.Env) *follower { return &follower{env: env, start: time.Now()} }

func (c *follower) catchUp() {
	if now := c.env.Elapsed(); now-c.checked >= time.Millisecond {
		time.Sleep(now - time.Since(c.start))
		c.checked = now
	}
}

func (c *follower) transition(to cb.State) {
	c.state = to
	c.env.Transition(to)
}

func (c *follower) admission(admitted bool) sim.Admission {
	switch {
	case !admitted:
		return sim.Refuse
	case c.state == cb.HalfOpen:
		return sim.Probe
	}
	return sim.Admit
}

type gobreakerGate struct {
	*follower
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]
}

func simulatedGobreaker(name string, settings gobreaker.Settings) contender {
	states := map[gobreaker.State]cb.State{gobreaker.StateClosed: cb.Closed, gobreaker.StateOpen: cb.Open, gobreaker.StateHalfOpen: cb.HalfOpen}
	return always(sim.NewCandidate(name, func(env sim.Env) (sim.Gate[func(error)], error) {
		f := follow(env)
		settings.OnStateChange = func(_ string, _, to gobreaker.State) { f.transition(states[to]) }
		return &gobreakerGate{f, gobreaker.NewTwoStepCircuitBreaker[struct{}](settings)}, nil
	}))
}

func (g *gobreakerGate) Allow(done *func(error), _ int) sim.Admission {
	g.catchUp()
	var err error
	*done, err = g.breaker.Allow()
	return g.admission(err == nil)
}

func (g *gobreakerGate) Done(done *func(error), err error) {
	g.catchUp()
	(*done)(err)
}

type failsafeGate struct {
	*follower
	breaker failsafe.CircuitBreaker[struct{}]
}

func simulatedFailsafe(name string, configure func(failsafe.Builder[struct{}])) contender {
	states := map[failsafe.State]cb.State{failsafe.ClosedState: cb.Closed, failsafe.OpenState: cb.Open, failsafe.HalfOpenState: cb.HalfOpen}
	return always(sim.NewCandidate(name, func(env sim.Env) (sim.Gate[struct{}], error) {
		f := follow(env)
		builder := failsafe.NewBuilder[struct{}]().OnStateChanged(func(e failsafe.StateChangedEvent) { f.transition(states[e.NewState]) })
		configure(builder)
		return &failsafeGate{f, builder.Build()}, nil
	}))
}

func (g *failsafeGate) Allow(*struct{}, int) sim.Admission {
	g.catchUp()
	return g.admission(g.breaker.TryAcquirePermit())
}

func (g *failsafeGate) Done(_ *struct{}, err error) {
	g.catchUp()
	if err != nil {
		g.breaker.RecordFailure()
	} else {
		g.breaker.RecordSuccess()
	}
}

type bytedanceGate struct {
	*follower
	panel bytedance.Panel
	key   string
	// changes brings transitions from the goroutines that announce them.
	changes chan cb.State
}

// bytedanceTickers gives each panel a BucketTime of its own, nanoseconds off the
// default. The library keeps a ticker for each BucketTime for good, and one that
// was made in a bubble cannot be used outside it.
var bytedanceTickers atomic.Int64

func simulatedBytedance(name string, options bytedance.Options) contender {
	states := map[bytedance.State]cb.State{bytedance.Closed: cb.Closed, bytedance.Open: cb.Open, bytedance.HalfOpen: cb.HalfOpen}
	return func(t *testing.T) sim.Candidate {
		var gates sync.Map
		options.BucketTime = 100*time.Millisecond + time.Duration(bytedanceTickers.Add(1))
		panel, err := bytedance.NewPanel(func(key string, _, to bytedance.State, _ bytedance.Metricer) {
			gate, _ := gates.Load(key)
			gate.(*bytedanceGate).changes <- states[to]
		}, options)
		require.NoError(t, err)
		t.Cleanup(panel.Close)
		keys := 0
		return sim.NewCandidate(name, func(env sim.Env) (sim.Gate[struct{}], error) {
			keys++
			g := &bytedanceGate{follow(env), panel, strconv.Itoa(keys), make(chan cb.State, 16)}
			gates.Store(g.key, g)
			return g, nil
		})
	}
}

func (g *bytedanceGate) Allow(*struct{}, int) sim.Admission {
	g.catchUp()
	for len(g.changes) > 0 {
		g.transition(<-g.changes)
	}
	return g.admission(g.panel.IsAllowed(g.key))
}

func (g *bytedanceGate) Done(_ *struct{}, err error) {
	g.catchUp()
	if err != nil {
		g.panel.Fail(g.key)
	} else {
		g.panel.Succeed(g.key)
	}
}
