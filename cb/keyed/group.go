package keyed

import (
	"iter"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Group is a Set or a Pool of any key type, for code that watches or controls
// them all alike. The methods are described on Set.
type Group interface {
	Name() string
	Len() int
	Breakers() iter.Seq[*cb.Breaker]
	Find(text string) (*cb.Breaker, bool)
	GetText(text string) (*cb.Breaker, bool)

	Stats() Stats
	Totals() cb.Totals
	Watch(listen func(cb.Event)) (stop func())

	Config() Config
	Check(opts ...Option) error
	Reconfigure(opts ...Option) error
	Mode() cb.Mode
	SetMode(m cb.Mode)
	SetNewMode(m cb.Mode)
	Reset()
}

var (
	_ Group = (*Set[string])(nil)
	_ Group = (*Pool[string])(nil)
)

// Name returns the name that the pool was given.
func (p *Pool[K]) Name() string { return p.set.Name() }

// Len returns how many hosts there are, in or out.
func (p *Pool[K]) Len() int { return len(p.roster.Load().hosts) }

// All yields the hosts and their breakers, as Set.All does.
func (p *Pool[K]) All() iter.Seq2[K, *cb.Breaker] { return p.set.All() }

// Breakers is All without the hosts.
func (p *Pool[K]) Breakers() iter.Seq[*cb.Breaker] { return p.set.Breakers() }

// Find returns a host's breaker by what follows "pool/" in its name.
func (p *Pool[K]) Find(text string) (*cb.Breaker, bool) { return p.set.Find(text) }

// GetText is Find: only SetHosts adds to a pool.
func (p *Pool[K]) GetText(text string) (*cb.Breaker, bool) { return p.set.Find(text) }

// Stats returns a reading. The hosts that are out are the Open and the HalfOpen.
func (p *Pool[K]) Stats() Stats {
	stats := p.set.Stats()
	stats.Spared = p.spared.Load()
	return stats
}

// Totals is as Set.Totals.
func (p *Pool[K]) Totals() cb.Totals { return p.set.Totals() }

// Watch is as Set.Watch.
func (p *Pool[K]) Watch(listen func(cb.Event)) (stop func()) { return p.set.Watch(listen) }

// Config returns the settings in force.
func (p *Pool[K]) Config() Config { return p.set.Config() }

// Check returns the error that Reconfigure would, and changes nothing.
func (p *Pool[K]) Check(opts ...Option) error { return p.set.Check(opts...) }

// Reconfigure is as Set.Reconfigure. A lower MaxEjected brings hosts back at once.
func (p *Pool[K]) Reconfigure(opts ...Option) error {
	if err := p.set.Reconfigure(opts...); err != nil {
		return err
	}
	p.round.Store(&round{began: p.round.Load().began})
	p.restoreSurplus()
	return nil
}

// Mode returns the mode that new hosts start in.
func (p *Pool[K]) Mode() cb.Mode { return p.set.Mode() }

// SetMode is as Set.SetMode.
func (p *Pool[K]) SetMode(m cb.Mode) { p.set.SetMode(m) }

// SetNewMode is as Set.SetNewMode.
func (p *Pool[K]) SetNewMode(m cb.Mode) { p.set.SetNewMode(m) }

// Reset resets every host's breaker, which also forgives its ejections.
func (p *Pool[K]) Reset() { p.set.Reset() }
