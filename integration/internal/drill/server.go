package drill

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

// Server is a dependency that runs as a process of its own.
type Server interface {
	Kill()
	Restart()
}

// Break starts a "reset", "black hole", "latency" or "crash" on a server behind
// a proxy, and returns the function that ends it.
func Break(fault string, proxy *rig.Proxy, server Server) (mend func()) {
	map[string]func(){
		"reset": proxy.Reset, "black hole": proxy.BlackHole, "crash": server.Kill,
		"latency": func() { proxy.Latency(time.Second) },
	}[fault]()
	return func() {
		if proxy.Mend(); fault == "crash" {
			server.Restart()
		}
	}
}

// FailUntilOpen repeats a call, which must fail, until b is open. It allows some
// spare calls, as on a busy machine a deadline can pass before b is asked.
func FailUntilOpen(t *testing.T, b *cb.Breaker, call func() error) {
	t.Helper()
	for i := 0; b.State() != cb.Open; i++ {
		require.Less(t, i, 10, "it never opens")
		require.Error(t, call())
	}
}
