package config

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// A plan is everything that a load will do. Making it tries each step out and
// changes nothing, so that the program alone can make committing it fail.
type plan struct {
	problems
	loader *Loader
	next   *File
	// breakers has each name's breaker, for the stacks to call through.
	breakers map[string]*cb.Breaker
	touched  map[string]bool

	// Commit takes these in order.
	remove    []string
	add       []registry.Entry
	addStacks []*guard.Stack
	changes   []func() error
	fresh     []registry.Entry
}

func newPlan(l *Loader, next *File) *plan {
	p := &plan{problems: problems{file: next.Name}, loader: l, next: next, breakers: map[string]*cb.Breaker{}, touched: map[string]bool{}}
	for i := range l.last.Entries {
		old := &l.last.Entries[i]
		p.planRemoval(old, entryIn(next, old.Name))
	}
	for i := range next.Entries {
		if e := &next.Entries[i]; e.Kind != NoBreaker {
			old := entryIn(l.last, e.Name)
			p.blame(subject{label: e.label(), line: e.line}, p.planBreakers(old, e))
			p.planInitialState(old, e)
		}
	}
	for i := range next.Entries {
		if e := &next.Entries[i]; e.Stack != nil && !p.failed() {
			p.blame(subject{label: label("stack", e.Name), line: e.stackLine}, p.planStack(entryIn(l.last, e.Name), e))
		}
	}
	if !p.failed() && len(p.add) > 0 {
		p.tryNames()
	}
	return p
}

var noEntry Entry

func entryIn(f *File, name string) *Entry { return cmp.Or(f.Lookup(name), &noEntry) }

func (p *plan) change(name string, step func() error) {
	p.touched[name], p.changes = true, append(p.changes, step)
}

func (p *plan) setMode(name string, of moded, m cb.Mode) {
	p.change(name, func() error { of.SetMode(m); return nil })
}

func (p *plan) register(name string, e registry.Entry) {
	e.Name = name
	p.touched[name], p.add = true, append(p.add, e)
}

func (p *plan) registerNew(name string, e registry.Entry) {
	e.Name = name
	p.register(name, e)
	p.fresh = append(p.fresh, e)
}

// planRemoval lets go of the parts of an entry that the next file lacks.
func (p *plan) planRemoval(old, e *Entry) {
	live, _ := p.loader.registry.Lookup(old.Name)
	ours, kept := p.loader.made[old.Name], live
	if old.Kind != NoBreaker && e.Kind == NoBreaker && kindOf(live) == old.Kind {
		p.touched[old.Name] = true
		if of := modeOf(live); of.Mode() == old.Mode && old.Mode != cb.Auto {
			p.setMode(old.Name, of, cb.Auto)
		}
		if own := ours.alive(old.Kind); own.Breaker == live.Breaker && own.Set == live.Set {
			kept.Breaker, kept.Set = nil, nil
		}
	}
	if old.Stack != nil && e.Stack == nil {
		p.touched[old.Name] = true
		if ours.stack.Value() == live.Stack {
			kept.Stack = nil
		}
	}
	if kept == live {
		return
	}
	// A registry removes only whole entries.
	p.remove = append(p.remove, old.Name)
	p.register(old.Name, registry.Entry{Breaker: kept.Breaker, Set: kept.Set})
	if kept.Stack != nil {
		p.addStacks = append(p.addStacks, kept.Stack)
	}
}

func (p *plan) planBreakers(old, e *Entry) error {
	live, _ := p.loader.registry.Lookup(e.Name)
	switch kind := kindOf(live); kind {
	case e.Kind:
	case NoBreaker:
		if live = p.loader.made[e.Name].alive(e.Kind); kindOf(live) == NoBreaker {
			live, err := p.loader.newBreakers(e)
			p.breakers[e.Name] = live.Breaker
			p.registerNew(e.Name, live)
			return err
		}
		p.register(e.Name, live)
	default:
		return errors.New("the program is using a " + kind.String() + " of this name; choose another name, or restart")
	}
	p.breakers[e.Name] = live.Breaker
	if e.Mode != old.Mode {
		p.setMode(e.Name, modeOf(live), e.Mode)
	}
	if live.Set != nil {
		return p.planGroup(old, e, live.Set)
	}
	opts := e.BreakerOptions()
	if live.Breaker.Config() != e.Breaker {
		p.change(e.Name, func() error { return live.Breaker.Reconfigure(opts...) })
	}
	_, err := live.Breaker.Template().Reconfigure(opts...)
	return err
}

// planInitialState acts only as a breaker joins the file, so a reload keeps its state.
func (p *plan) planInitialState(old, e *Entry) {
	switch b := p.breakers[e.Name]; {
	case old.Kind != NoBreaker:
	case e.initial == cb.Open:
		p.change(e.Name, func() error { b.Trip(); return nil })
	case e.initial == cb.HalfOpen:
		p.change(e.Name, func() error { b.TripFor(0); return nil })
	}
}

func (p *plan) planGroup(old, e *Entry, group keyed.Group) error {
	if !reflect.DeepEqual(group.Config(), *e.Set) {
		opts := e.SetOptions()
		if err := group.Check(opts...); err != nil {
			return err
		}
		p.change(e.Name, func() error { return group.Reconfigure(opts...) })
	}
	if e.Hosts == nil || slices.Equal(e.Hosts, old.Hosts) {
		return nil
	}
	pool, ok := group.(*keyed.Pool[string])
	if !ok {
		return errors.New("the program's pool does not have strings for hosts; leave hosts out")
	}
	p.change(e.Name, func() error { pool.SetHosts(e.Hosts...); return nil })
	return nil
}

func (p *plan) planStack(old, e *Entry) error {
	opts, breaker := e.StackOptions(), p.breakers[e.StackBreaker]
	if e.StackBreaker != "" {
		opts = append(opts, guard.Breaker(breaker))
	}
	live, _ := p.loader.registry.Lookup(e.Name)
	stack := live.Stack
	if stack == nil {
		if stack = p.loader.made[e.Name].stack.Value(); stack == nil || !canBecome(stack, e) {
			stack, err := p.loader.newStack(e.Name, opts)
			p.registerNew(e.Name, registry.Entry{Stack: stack})
			return err
		}
		p.touched[e.Name], p.addStacks = true, append(p.addStacks, stack)
	}
	switch {
	case old.StackBreaker != "" && e.StackBreaker == "":
		return errors.New("a stack in use cannot lose its breaker; give the breaker \"mode: disabled\" instead")
	case e.Stack.Pool && !stack.Pooled():
		return errors.New("a stack in use cannot become a pool, as its callers may not use Submit; choose another name, or restart")
	case stack.Config() != *e.Stack || breaker != nil && breaker != stack.Breaker():
		p.change(e.Name, func() error { return stack.Reconfigure(opts...) })
	}
	_, err := stack.Check(opts...)
	return err
}

// canBecome reports whether a stack that once left the file suits its new entry.
func canBecome(s *guard.Stack, e *Entry) bool {
	return (s.Pooled() || !e.Stack.Pool) && (s.Breaker() == nil || e.StackBreaker != "")
}

// tryNames finds clashes with the program's own names, on a copy of the registry.
func (p *plan) tryNames() {
	trial := registry.New()
	for e := range p.loader.registry.All() {
		e.Stack = nil
		p.blame(subject{label: "the registry"}, addTo(trial, e))
	}
	p.rearrange(&registryEdit{registry: trial})
}

func (p *plan) report() Report {
	r := Report{Notices: p.next.Notices}
	for _, e := range p.next.Entries {
		if p.loader.last.Lookup(e.Name) == nil {
			r.Added = append(r.Added, e.Name)
		} else if p.touched[e.Name] {
			r.Changed = append(r.Changed, e.Name)
		}
	}
	for _, old := range p.loader.last.Entries {
		if p.next.Lookup(old.Name) == nil {
			r.Removed = append(r.Removed, old.Name)
		}
	}
	return r
}
