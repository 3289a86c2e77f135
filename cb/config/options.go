package config

import (
	"errors"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// Option gives a Loader what a file cannot say.
type Option func(*Loader)

// extras are the program's options, for everything and by name.
type extras[O any] struct {
	each   []O
	byName map[string][]O
}

func (x *extras[O]) add(name string, opts []O) {
	if x.byName == nil {
		x.byName = map[string][]O{}
	}
	x.byName[name] = append(x.byName[name], opts...)
}

func (x *extras[O]) of(name string) []O { return slices.Concat(x.each, x.byName[name]) }

// Each gives options that only code can express, such as cb.Classify and
// cb.OnTransition, to every breaker that the loader makes, in sets and pools too.
// They last through reloads. Loading refuses an option that the file would undo.
func Each(opts ...cb.Option) Option {
	return func(l *Loader) { l.breakers.each = append(l.breakers.each, opts...) }
}

// For is Each for the breaker, set or pool of one name. It comes after Each.
func For(name string, opts ...cb.Option) Option {
	return func(l *Loader) { l.breakers.add(name, opts) }
}

// EachStack is Each for stacks, with options such as guard.Classify.
func EachStack(opts ...guard.Option) Option {
	return func(l *Loader) { l.stacks.each = append(l.stacks.each, opts...) }
}

// ForStack is EachStack for the stack of one name. It comes after EachStack.
func ForStack(name string, opts ...guard.Option) Option {
	return func(l *Loader) { l.stacks.add(name, opts) }
}

// Profiles sets the active profiles of a Spring file, in place of its own
// spring.profiles.active.
func Profiles(names ...string) Option {
	return func(l *Loader) { l.profiles = slices.Clone(names) }
}

var errFileSetting = errors.New("an option from the program changes a setting that belongs to the file; move it to the file's defaults")

// template returns the program's options for a name's breakers, checked.
func (l *Loader) template(name string) (cb.Template, error) {
	t, err := cb.Template{}.With(l.breakers.of(name)...)
	if err == nil && t.Config() != breakerDefaults {
		err = errFileSetting
	}
	return t, err
}
