package cb

import "github.com/quickbreak-go/quickbreak/ring"

// Config returns the settings in force.
func (b *Breaker) Config() Config { return b.period.Load().rules.Config }

// Template returns the settings in force, for making breakers like this one or
// for trying out a change. Listeners added by Watch are not part of them.
func (b *Breaker) Template() Template { return b.period.Load().template() }

func (p *period) template() Template {
	return Template{rules: p.rules, classify: p.classify, hooks: p.b.hooks}
}

// Reconfigure applies options on top of the present ones, all or none. It
// refuses Clock, Random, Arbiter and OnTransition.
//
// The breaker keeps its state, its mode, Total, a running wait and the permits
// in flight. It keeps the window's counts unless the window's shape changes,
// and judges them by the new rules at the next outcome. A change to the probe
// settings while half-open restarts probing.
func (b *Breaker) Reconfigure(opts ...Option) error {
	for {
		p := b.period.Load()
		next, err := p.template().Reconfigure(opts...)
		if err != nil {
			return named(b.name, err)
		}
		t := p.terms
		t.rules, t.classify = next.rules, next.classify
		switch {
		case p.state == Closed && !p.rules.sameWindow(t.rules):
			t.emptyWindow(b.now(), new(ring.Slider))
		case p.state == HalfOpen && !p.rules.sameProbing(t.rules):
			t.seq++
			t.probing = new(probing)
		}
		if p.state == Closed && p.rules.Stall == 0 {
			// Calls have been finishing without saying so.
			p.runs.stall.end()
		}
		if p.amend(&t) != nil {
			return nil
		}
	}
}
