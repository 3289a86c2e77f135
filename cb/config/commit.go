package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// commit takes the names first, because the program may have taken one since the
// plan was made, and only that step can be undone.
func (p *plan) commit() error {
	l := p.loader
	edit := registryEdit{registry: l.registry}
	if !p.rearrange(&edit) || !p.registerStacksInUse(&edit) {
		return errors.Join(p.err(), edit.undo())
	}
	var errs []error
	for _, step := range p.changes {
		errs = append(errs, step())
	}
	for _, e := range p.fresh {
		l.made[e.Name] = l.made[e.Name].with(e)
	}
	maps.DeleteFunc(l.made, func(_ string, m made) bool { return m.gone() })
	l.last = p.next
	return errors.Join(errs...)
}

// rearrange reports whether every name could be had.
func (p *plan) rearrange(edit *registryEdit) bool {
	for _, name := range p.remove {
		edit.remove(name)
	}
	for _, e := range p.add {
		if err := edit.add(e); err != nil {
			e := entryIn(p.next, e.Name)
			p.blame(subject{label: e.label(), line: cmp.Or(e.line, e.stackLine)}, err)
			return false
		}
	}
	return true
}

// registerStacksInUse gives each stack its new breaker first, as a registry would
// add the old one along with it.
func (p *plan) registerStacksInUse(edit *registryEdit) bool {
	for _, stack := range p.addStacks {
		var err error
		e := entryIn(p.next, stack.Name())
		if old, next := stack.Breaker(), p.breakers[e.StackBreaker]; old != nil && next != nil && old != next {
			err = stack.Reconfigure(guard.Breaker(next))
			edit.undos = append(edit.undos, func() error { return stack.Reconfigure(guard.Breaker(old)) })
		}
		if err == nil {
			err = edit.add(registry.Entry{Name: stack.Name(), Stack: stack})
		}
		if err != nil {
			p.blame(subject{label: label("stack", stack.Name()), line: e.stackLine}, err)
			return false
		}
	}
	return true
}

// A registryEdit is changes to a registry that can be taken back.
type registryEdit struct {
	registry *registry.Registry
	undos    []func() error
}

func (x *registryEdit) remove(name string) {
	old, _ := x.registry.Lookup(name)
	x.registry.Remove(name)
	x.undos = append(x.undos, func() error { return addTo(x.registry, old) })
}

func (x *registryEdit) add(e registry.Entry) error {
	if err := addTo(x.registry, e); err != nil {
		return err
	}
	x.undos = append(x.undos, func() error {
		rest, _ := x.registry.Lookup(e.Name)
		if e.Stack != nil {
			rest.Stack = nil
		}
		if e.Breaker != nil || e.Set != nil {
			rest.Breaker, rest.Set = nil, nil
		}
		x.registry.Remove(e.Name)
		return addTo(x.registry, rest)
	})
	return nil
}

func (x *registryEdit) undo() error {
	var errs []error
	for _, undo := range slices.Backward(x.undos) {
		errs = append(errs, undo())
	}
	return errors.Join(errs...)
}

// addTo registers all that e holds.
func addTo(r *registry.Registry, e registry.Entry) (err error) {
	if e.Breaker != nil {
		err = r.AddBreaker(e.Breaker)
	} else if e.Set != nil {
		err = r.AddSet(e.Set)
	}
	if e.Stack != nil {
		err = errors.Join(err, r.AddStack(e.Stack))
	}
	return err
}
