// Package drill takes a client through an outage and its end.
package drill

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

// Fault is one way for a proxy to break a dependency.
type Fault struct {
	Name  string
	Break func(*rig.Proxy)
	// Silent means that only a deadline ends a call.
	Silent bool
}

// Faults are a reset, a connection cut after 2,000 bytes, a black hole and latency.
var Faults = []Fault{
	{"reset", (*rig.Proxy).Reset, false},
	{"cut", func(p *rig.Proxy) { p.CutAfter(2000) }, false},
	{"black-hole", (*rig.Proxy).BlackHole, true},
	{"latency", func(p *rig.Proxy) { p.Latency(10 * Deadline) }, true},
}

// Deadline is what a call is given during a silent fault. At other times it has a minute.
const Deadline = 30 * time.Millisecond

// Client is an adapter that talks through a proxy.
type Client struct {
	// Call makes one call within a time, and reads an answer of over 2,000 bytes.
	Call func(within time.Duration) error
	// Sent counts the calls that the adapter has let through.
	Sent func() int64
	// Reachable reports whether the same client, bypassing the breaker, gets an answer.
	Reachable func() bool
}

// Run tries every fault on the server at addr, with one probe and with three.
func Run(t *testing.T, addr string, connect func(t *testing.T, addr string, b *cb.Breaker) Client) {
	for _, fault := range Faults {
		for _, probes := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s/probes=%d", fault.Name, probes), func(t *testing.T) {
				t.Parallel()
				proxy, clock := rig.StartProxy(t, addr), new(rig.Clock)
				b := cb.Must(cb.New("shop", cb.Consecutive(3), cb.Probes(probes), cb.Clock(clock.Now)))
				client := connect(t, proxy.Addr(), b)
				require.NoError(t, client.Call(time.Minute))

				fault.Break(proxy)
				within := time.Minute
				if fault.Silent {
					within = Deadline
				}
				client.failUntilOpen(t, b, 3, within)
				clock.Advance(time.Minute)
				client.failUntilOpen(t, b, 1, within)

				proxy.Mend()
				require.Eventually(t, client.Reachable, time.Minute, time.Millisecond)
				clock.Advance(time.Minute)
				for range probes {
					require.Equal(t, cb.HalfOpen, b.State())
					require.NoError(t, client.Call(time.Minute))
				}
				require.Equal(t, cb.Closed, b.State())
				require.Equal(t, cb.Totals{Successes: uint64(1 + probes), Failures: 4, Rejected: 20, Trips: 2}, b.Totals())
			})
		}
	}
}

// failUntilOpen sees so many calls fail, and the next ten never sent.
func (c Client) failUntilOpen(t *testing.T, b *cb.Breaker, failures int64, within time.Duration) {
	// On a busy machine a deadline can pass before the call is sent, so count those that are.
	for last := c.Sent() + failures; c.Sent() < last; {
		err := c.Call(within)
		require.Error(t, err)
		require.NotErrorIs(t, err, cb.ErrOpen)
	}
	// A stream may be settled on another goroutine, just after its caller hears.
	require.Eventually(t, func() bool { return b.State() == cb.Open }, 10*time.Second, time.Millisecond)
	sent := c.Sent()
	for range 10 {
		require.ErrorIs(t, c.Call(time.Minute), cb.ErrOpen)
	}
	require.Equal(t, sent, c.Sent())
}
