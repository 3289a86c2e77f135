package guard

import (
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// adaptive is a gate whose limit a controller sets.
type adaptive struct {
	gate
	reached *RefusedError
	refused refusals
	drops   atom.Word
	// baseline is the controller's, for Stats to read without the lock.
	baseline atom.Word

	// A call that finds mu taken leaves its sample out, and so never waits.
	mu      sync.Mutex
	control controller
}

func (l *adaptive) tune(p *plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reached == nil {
		// The limit refuses whenever demand is above capacity, while the dependency
		// is serving all it can. As a failure that would open the breaker on it.
		l.reached = refusal(p.core.name, ErrAdaptiveLimit, cb.Ignored)
		l.control.limit = float64(p.AdaptiveInitial)
		// The first calls find any queue still filling.
		l.control.round.skip = p.AdaptiveInitial
	}
	l.control.setRange(p.AdaptiveMin, p.AdaptiveInitial, p.AdaptiveMax)
	l.limit.Store(l.control.slots())
}

// observe takes the sample of a call that still holds its slot.
func (l *adaptive) observe(latency time.Duration, dropped bool) {
	if dropped {
		l.drops.Add(1)
	}
	if !l.mu.TryLock() {
		return
	}
	if l.control.observe(latency, dropped, l.load().inFlight()) {
		l.limit.Store(l.control.slots())
		l.baseline.Store(uint64(l.control.baseline))
	}
	l.mu.Unlock()
}
