package sim

import (
	"fmt"

	"github.com/quickbreak-go/quickbreak/cb/config"
)

// FromSettings returns the Candidate for one of f's entries, with its stack and the
// breakers that it calls through. They run in Auto mode whatever the file says, and
// a set gets a key for each shard. It refuses a pool, and what Setup.Candidate does.
func FromSettings(name string, f *config.File, e *config.Entry) (Candidate, error) {
	breakers := e
	if e.Kind == config.NoBreaker && e.StackBreaker != "" {
		breakers = f.Lookup(e.StackBreaker)
	}
	setup := Setup{Breaker: breakers.BreakerOptions(), Set: breakers.SetOptions(), Guard: e.StackOptions()}
	switch breakers.Kind {
	case config.NoBreaker:
		setup.Scope = NoBreaker
	case config.Set:
		setup.Scope = PerShard
	case config.Pool:
		return Candidate{}, fmt.Errorf("%q: a pool chooses where each call goes, which cannot be simulated", name)
	}
	return setup.Candidate(name)
}
