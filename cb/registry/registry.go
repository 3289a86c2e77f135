package registry

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// ErrDuplicate matches the error for a name that is taken, through errors.Is.
var ErrDuplicate = errors.New("duplicate name")

// Entry is what is registered under one name: a Breaker or a Set, a Stack, or a
// Stack and one of the other two. The rest are nil.
type Entry struct {
	Name    string
	Breaker *cb.Breaker
	// Set is a *keyed.Set or a *keyed.Pool.
	Set   keyed.Group
	Stack *guard.Stack
}

// Breakers yields the entry's breaker, or those of its set in order of name.
func (e Entry) Breakers() iter.Seq[*cb.Breaker] {
	return func(yield func(*cb.Breaker) bool) {
		switch {
		case e.Breaker != nil:
			yield(e.Breaker)
		case e.Set != nil:
			byName := func(a, b *cb.Breaker) int { return strings.Compare(a.Name(), b.Name()) }
			slices.Values(slices.SortedFunc(e.Set.Breakers(), byName))(yield)
		}
	}
}

// Registry holds entries by name. It is safe for concurrent use, and the zero
// Registry is empty and ready.
type Registry struct {
	// mu is never held during a call that can deliver an event.
	mu      sync.RWMutex
	entries map[string]Entry
	names   tree
	// implied has the names of the breakers that came only with a stack.
	implied  map[string]bool
	watchers map[*watcher]bool
}

// New returns an empty registry.
func New() *Registry { return new(Registry) }

// AddBreaker registers b under its name. It is an error if another breaker or a
// set has that name, or if it begins with a set's name and a slash.
func (r *Registry) AddBreaker(b *cb.Breaker) error {
	if b == nil {
		return errors.New("registry: the breaker is nil")
	}
	r.lock()
	defer r.mu.Unlock()
	if r.implied[b.Name()] && r.entries[b.Name()].Breaker == b {
		delete(r.implied, b.Name())
		return nil
	}
	return r.add(Entry{Name: b.Name(), Breaker: b})
}

// AddSet registers a *keyed.Set or a *keyed.Pool under its name. Its members'
// names come with it, so it is also an error if any name begins with its own and
// a slash.
func (r *Registry) AddSet(s keyed.Group) error {
	if v := reflect.ValueOf(s); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("registry: the set is nil")
	}
	r.lock()
	defer r.mu.Unlock()
	return r.add(Entry{Name: s.Name(), Set: s})
}

// AddStack registers s under its name, which no other stack may have. If s has a
// breaker that is not registered, that is added too, under its own name.
func (r *Registry) AddStack(s *guard.Stack) error {
	if s == nil {
		return errors.New("registry: the stack is nil")
	}
	r.lock()
	defer r.mu.Unlock()
	name := s.Name()
	if r.entries[name].Stack != nil {
		return duplicate(name, "a stack has it")
	}
	if b := s.Breaker(); b != nil && r.breaker(b.Name()) != b {
		if err := r.add(Entry{Name: b.Name(), Breaker: b}); err != nil {
			return err
		}
		r.implied[b.Name()] = true
	}
	e := r.entries[name]
	e.Name, e.Stack = name, s
	r.entries[name] = e
	return nil
}

func (r *Registry) lock() {
	r.mu.Lock()
	if r.entries == nil {
		r.entries = map[string]Entry{}
		r.implied, r.watchers = map[string]bool{}, map[*watcher]bool{}
	}
}

// add registers e's breaker or set.
func (r *Registry) add(e Entry) error {
	old := r.entries[e.Name]
	switch set, _ := r.names.owner(e.Name); {
	case old.Breaker != nil:
		return duplicate(e.Name, "a breaker has it")
	case old.Set != nil:
		return duplicate(e.Name, "a set has it")
	case set != nil:
		return duplicate(e.Name, fmt.Sprintf("it is for a member of the set %q", set.Name()))
	case e.Set != nil && r.names.hasBelow(e.Name):
		return duplicate(e.Name, fmt.Sprintf("its members would clash with the names that begin %q", e.Name+"/"))
	}
	e.Stack = old.Stack
	r.entries[e.Name] = e
	r.names.add(e.Name, e.Set)
	for w := range r.watchers {
		w.attach(e)
	}
	return nil
}

func duplicate(name, why string) error {
	return fmt.Errorf("registry: %w %q: %s", ErrDuplicate, name, why)
}

// Remove drops the whole entry with this name, and reports whether there was one.
// What it held goes on working, unwatched. A stack's breaker that has another name
// is another entry, and stays.
func (r *Registry) Remove(name string) bool {
	r.lock()
	defer r.mu.Unlock()
	e, found := r.entries[name]
	delete(r.entries, name)
	delete(r.implied, name)
	if e.Breaker == nil && e.Set == nil {
		return found
	}
	r.names.remove(name)
	for w := range r.watchers {
		w.detach(name)
	}
	return true
}

// Len returns how many entries there are.
func (r *Registry) Len() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.entries)
}

// Lookup returns the entry with this name.
func (r *Registry) Lookup(name string) (Entry, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e, found := r.entries[name]
	return e, found
}

// Breaker returns the breaker with this name, be it registered itself or a set's
// member named "set/key".
func (r *Registry) Breaker(name string) (*cb.Breaker, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	b := r.breaker(name)
	return b, b != nil
}

func (r *Registry) breaker(name string) *cb.Breaker {
	if set, text := r.names.owner(name); set != nil {
		b, _ := set.Find(text)
		return b
	}
	return r.entries[name].Breaker
}

// Member splits a name "set/key" into the registered set and the key's text,
// whether or not the set has that key now. Either may hold slashes. To make the
// breaker, pass the text to the set's GetText.
func (r *Registry) Member(name string) (set keyed.Group, text string, ok bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	set, text = r.names.owner(name)
	return set, text, set != nil
}

// All yields the entries as they were at the start, in order of name. The loop
// may call the registry.
func (r *Registry) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		r.mu.RLock()
		entries := slices.AppendSeq(make([]Entry, 0, len(r.entries)), maps.Values(r.entries))
		r.mu.RUnlock()
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
		slices.Values(entries)(yield)
	}
}

// Breakers yields every breaker, entry by entry.
func (r *Registry) Breakers() iter.Seq[*cb.Breaker] {
	return func(yield func(*cb.Breaker) bool) {
		for e := range r.All() {
			for b := range e.Breakers() {
				if !yield(b) {
					return
				}
			}
		}
	}
}
