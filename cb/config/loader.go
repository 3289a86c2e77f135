package config

import (
	"errors"
	"fmt"
	"sync"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// ErrNotFound matches the error for a name that has nothing of the kind asked for.
var ErrNotFound = errors.New("not in the settings")

// Loader keeps a registry in step with one settings file. It is safe for
// concurrent use, but a listener must not load.
//
// It makes what the file names, with strings for keys. What the program has
// registered under such a name already, such as a set with keys of another type,
// takes the file's settings instead.
type Loader struct {
	registry *registry.Registry
	breakers extras[cb.Option]
	stacks   extras[guard.Option]
	profiles []string

	mu sync.Mutex
	// last is the file in force.
	last *File
	made map[string]made
}

// Report says what a load has done. Each list is in order of name.
type Report struct {
	Added, Changed, Removed []string
	Notices                 []Notice
}

// Quiet reports whether the load changed nothing.
func (r Report) Quiet() bool { return len(r.Added)+len(r.Changed)+len(r.Removed) == 0 }

// NewLoader returns a loader that fills r, and has loaded nothing yet.
func NewLoader(r *registry.Registry, opts ...Option) *Loader {
	l := &Loader{registry: r, last: new(File), made: map[string]made{}}
	for _, opt := range opts {
		opt(l)
	}
	return l
}

// Load reads the file at path and applies it. Call it again to reload.
func (l *Loader) Load(path string) (Report, error) {
	data, err := readFile(path)
	return l.load(path, data, err)
}

func (l *Loader) load(path string, data []byte, errRead error) (Report, error) {
	if errRead != nil {
		return Report{}, errRead
	}
	f, err := Parse(path, data, l.profiles...)
	if err != nil {
		return Report{}, err
	}
	return l.Apply(f)
}

// Apply puts f in force in place of the last file, or changes nothing and returns
// an error. Leave f as it is afterwards.
//
// What stays in the file keeps its identity and its state, as in Reconfigure. Its
// mode is set only if the file's differs from the last file's, so an operator's
// choice lasts. What leaves the file leaves the registry, unless the program put
// it there, and loses a mode that the file gave it. It goes on working for those
// who hold it, and is taken back if its name returns.
func (l *Loader) Apply(f *File) (Report, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := newPlan(l, f)
	if p.failed() {
		return Report{}, p.err()
	}
	report := p.report()
	if err := p.commit(); err != nil {
		return Report{}, err
	}
	return report, nil
}

// Breaker returns the breaker with this name, which may be a set's "set/key".
func (l *Loader) Breaker(name string) (*cb.Breaker, error) {
	b, ok := l.registry.Breaker(name)
	return found(b, ok, "breaker", name)
}

// Set returns the set with this name, if its keys are strings.
func (l *Loader) Set(name string) (*keyed.Set[string], error) {
	e, _ := l.registry.Lookup(name)
	s, ok := e.Set.(*keyed.Set[string])
	return found(s, ok, "set", name)
}

// Pool returns the pool with this name, if its hosts are strings.
func (l *Loader) Pool(name string) (*keyed.Pool[string], error) {
	e, _ := l.registry.Lookup(name)
	p, ok := e.Set.(*keyed.Pool[string])
	return found(p, ok, "pool", name)
}

// Stack returns the stack with this name.
func (l *Loader) Stack(name string) (*guard.Stack, error) {
	e, _ := l.registry.Lookup(name)
	return found(e.Stack, e.Stack != nil, "stack", name)
}

func found[T any](v *T, ok bool, noun, name string) (*T, error) {
	if !ok {
		return nil, fmt.Errorf("config: %s %q is %w", noun, name, ErrNotFound)
	}
	return v, nil
}
