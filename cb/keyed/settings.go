package keyed

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
)

// settings is checked options. It never changes.
type settings[K comparable] struct {
	// Config lacks Each and Overrides; see config.
	Config
	kind *kind
	// last comes after the user's options for a breaker.
	last []cb.Option
	each *cb.Template
	// overrides is kept as options, by text, to be applied again when each changes.
	overrides map[string][]override
	byKey     map[K]*cb.Template
	byText    map[string]*cb.Template
}

func newSettings[K comparable](k *kind, opts []Option, last ...cb.Option) (*settings[K], error) {
	blank := settings[K]{kind: k, last: last, each: new(cb.Template)}
	return blank.with(append([]Option{Defaults()}, opts...), true)
}

// with returns s with more options applied. A template that they leave alone
// keeps its address.
func (s *settings[K]) with(opts []Option, forNew bool) (*settings[K], error) {
	d := draft{Config: s.Config, kind: s.kind}
	for _, opt := range opts {
		if opt == nil {
			return nil, errors.New("an Option is nil")
		}
		opt(&d)
	}
	if err := s.kind.check(&d); err != nil {
		return nil, err
	}
	next := *s
	next.Config = d.Config
	if len(d.each) > 0 {
		each, err := s.derive(*s.each, d.each, forNew)
		if err != nil {
			return nil, err
		}
		next.each = &each
	}
	next.overrides = map[string][]override{}
	if !d.fresh {
		maps.Copy(next.overrides, s.overrides)
	}
	touched, err := next.addOverrides(d.overrides)
	if err != nil {
		return nil, err
	}
	next.byKey, next.byText = map[K]*cb.Template{}, map[string]*cb.Template{}
	// In order, so that the same mistakes give the same error.
	for _, text := range slices.Sorted(maps.Keys(next.overrides)) {
		added, changed := touched[text]
		if !changed && next.each == s.each {
			next.inherit(s, text)
		} else if err := next.compile(text, added, forNew); err != nil {
			return nil, fmt.Errorf("key %q: %w", text, err)
		}
	}
	return &next, nil
}

func (s *settings[K]) derive(t cb.Template, opts []cb.Option, forNew bool) (cb.Template, error) {
	if forNew {
		return t.With(slices.Concat(opts, s.last)...)
	}
	return t.Reconfigure(opts...)
}

// addOverrides files overrides under their text. It returns how many have been
// added for each text that has changed.
func (s *settings[K]) addOverrides(more []override) (map[string]int, error) {
	added := map[string]int{}
	for _, o := range more {
		if o.key != nil {
			key, ok := (*o.key).(K)
			if !ok {
				return nil, badSetting("For", "has the key %v of type %T, want a %v", *o.key, *o.key, reflect.TypeFor[K]())
			}
			if isStrange(key) {
				o.key = nil
			}
			o.text = Text(key)
		}
		if len(o.opts) == 0 {
			delete(s.overrides, o.text)
			delete(added, o.text)
			continue
		}
		o.opts = slices.Clone(o.opts)
		s.overrides[o.text] = append(slices.Clip(s.overrides[o.text]), o)
		added[o.text]++
	}
	return added, nil
}

// compile makes the templates for a text, the last so many of whose overrides are new.
func (s *settings[K]) compile(text string, added int, forNew bool) error {
	all := s.overrides[text]
	for _, o := range all {
		if s.compiled(o) != nil {
			continue
		}
		t, err := s.derive(*s.each, optionsFor(o, all), true)
		if err == nil && !forNew {
			// Applying the new options again changes nothing, but refuses those
			// that a live breaker cannot take.
			_, err = t.Reconfigure(optionsFor(o, all[len(all)-added:])...)
		}
		if err != nil {
			return err
		}
		s.file(o, &t)
	}
	return nil
}

// optionsFor returns the options among all that reach target's key.
func optionsFor(target override, all []override) (opts []cb.Option) {
	for _, o := range all {
		if o.key == nil || target.key != nil && *o.key == *target.key {
			opts = append(opts, o.opts...)
		}
	}
	return opts
}

func (s *settings[K]) inherit(old *settings[K], text string) {
	for _, o := range s.overrides[text] {
		s.file(o, old.compiled(o))
	}
}

func (s *settings[K]) compiled(o override) *cb.Template {
	if o.key == nil {
		return s.byText[o.text]
	}
	return s.byKey[(*o.key).(K)]
}

func (s *settings[K]) file(o override, t *cb.Template) {
	if o.key == nil {
		s.byText[o.text] = t
	} else {
		s.byKey[(*o.key).(K)] = t
	}
}

// template returns the settings for a key with the given text.
func (s *settings[K]) template(key K, text string) *cb.Template {
	if t := s.byKey[key]; t != nil {
		return t
	}
	if t := s.byText[text]; t != nil {
		return t
	}
	return s.each
}

func (s *settings[K]) config() Config {
	c := s.Config
	c.Each = s.each.Config()
	if len(s.overrides) > 0 {
		c.Overrides = make(map[string]cb.Config, len(s.overrides))
	}
	for text, all := range s.overrides {
		// A key's template includes what was given for its text.
		keyed := max(slices.IndexFunc(all, func(o override) bool { return o.key != nil }), 0)
		c.Overrides[text] = s.compiled(all[keyed]).Config()
	}
	return c
}
