package config

import (
	"io"
	"maps"
	"os"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// MaxSize is the size of the largest file, in bytes.
const MaxSize = 4 << 20

// File is a settings file as checked, plain data.
type File struct {
	Name string
	// Entries are in order of name, and Notices in order of line.
	Entries []Entry
	Notices []Notice
}

// Kind is what an entry has by way of breakers.
type Kind uint8

// An entry with NoBreaker is only a stack.
const (
	NoBreaker Kind = iota
	Breaker
	Set
	Pool
)

func (k Kind) String() string { return [...]string{"stack", "breaker", "set", "pool"}[k] }

// Entry is the settings in force for one name: a breaker, a set or a pool, a
// stack, or a stack and one of the others. Every default is filled in.
type Entry struct {
	Name string
	Kind Kind
	Mode cb.Mode
	// Breaker is the settings of the breaker, or of each in the set or pool.
	Breaker cb.Config
	// Set is nil except for a set or a pool.
	Set *keyed.Config
	// Hosts are a pool's, sorted, or nil if the file leaves them to the program.
	Hosts []string
	// Stack is nil if there is none. StackBreaker names the entry whose breaker it
	// calls through, if any.
	Stack        *guard.Config
	StackBreaker string

	// initial is the state that a Spring file has the breaker start in.
	initial         cb.State
	line, stackLine int
}

// BreakerOptions returns the options that give a breaker the entry's settings.
func (e *Entry) BreakerOptions() []cb.Option {
	if e.Kind == NoBreaker {
		return nil
	}
	return []cb.Option{cb.WithConfig(e.Breaker)}
}

// SetOptions returns the options that give a set or a pool, new or in use, the
// entry's settings. They include those of its breakers.
func (e *Entry) SetOptions() []keyed.Option {
	if e.Set == nil {
		return nil
	}
	opts := append(e.groupOptions(), keyed.Each(e.BreakerOptions()...))
	for key, c := range e.Set.Overrides {
		opts = append(opts, keyed.ForText(key, cb.WithConfig(c)))
	}
	return opts
}

func (e *Entry) groupOptions() []keyed.Option {
	c := e.Set
	if e.Kind == Set {
		return []keyed.Option{keyed.Defaults(), keyed.Limit(c.Limit), keyed.IdleAfter(c.IdleAfter)}
	}
	return []keyed.Option{
		keyed.Defaults(), keyed.MaxEjected(c.MaxEjected), keyed.Interval(c.Interval),
		keyed.SuccessRate(c.Deviations, c.Margin), keyed.Quorum(c.QuorumHosts, c.QuorumCalls),
	}
}

// StackOptions returns the options that give a stack the entry's layers. They do
// not include its breaker.
func (e *Entry) StackOptions() []guard.Option {
	if e.Stack == nil {
		return nil
	}
	return []guard.Option{guard.WithConfig(*e.Stack)}
}

// Lookup returns the entry with this name, or nil.
func (f *File) Lookup(name string) *Entry {
	i, found := f.search(name)
	if !found {
		return nil
	}
	return &f.Entries[i]
}

func (f *File) search(name string) (int, bool) {
	return sort.Find(len(f.Entries), func(i int) int { return strings.Compare(name, f.Entries[i].Name) })
}

// Read is Parse for the file at path.
func Read(path string, profiles ...string) (*File, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, profiles...)
}

// readFile reads enough for Parse to see that a file is too large.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxSize+1))
}

// Parse reads and checks a file in either format; name is for messages. Profiles
// are the active ones of a Spring file. The error joins an *Error for each of the
// first mistakes, and a file that describes nothing is one.
func Parse(name string, data []byte, profiles ...string) (*File, error) {
	r := reader{problems: problems{file: name}, entries: map[string]*Entry{}}
	r.read(data, profiles)
	if r.failed() {
		return nil, r.err()
	}
	f := &File{Name: name, Entries: make([]Entry, 0, len(r.entries))}
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		f.Entries = append(f.Entries, *r.entries[name])
	}
	if r.checkMembers(f); r.failed() {
		return nil, r.err()
	}
	f.Notices = r.sortedNotices()
	return f, nil
}

// A reader gathers the entries of a file in either format.
type reader struct {
	problems
	entries map[string]*Entry
}

func (r *reader) read(data []byte, profiles []string) {
	if len(data) > MaxSize {
		r.fail(0, "the file is over the limit of %d MiB", MaxSize>>20)
		return
	}
	switch roots := r.documents(data); {
	case slices.ContainsFunc(roots, isSpring):
		r.readSpring(roots, profiles)
	case len(roots) > 0:
		r.readNative(roots)
	}
	if len(r.entries) == 0 && !r.failed() {
		r.fail(0, "the file describes no breaker, set, pool or stack")
	}
}

func (r *reader) entry(name string) *Entry {
	if r.entries[name] == nil {
		r.entries[name] = &Entry{Name: name}
	}
	return r.entries[name]
}

const longestName = 1024

func (r *reader) goodName(line int, name string) bool {
	switch {
	case name == "" || len(name) > longestName:
		r.fail(line, "a name has %d bytes, want 1 to %d", len(name), longestName)
	case strings.TrimFunc(name, isInvisible) != name:
		r.fail(line, "the name %s begins or ends with a space; indent with plain spaces", quote(name))
	default:
		return true
	}
	return false
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

// checkMembers finds names of the form "set/key", which a registry keeps for the
// set's members. They are next to each other in order of name.
func (r *reader) checkMembers(f *File) {
	for _, set := range f.Entries {
		if set.Set == nil || r.failed() {
			continue
		}
		prefix := set.Name + "/"
		i, _ := f.search(prefix)
		for ; i < len(f.Entries) && strings.HasPrefix(f.Entries[i].Name, prefix); i++ {
			if e := &f.Entries[i]; e.Kind != NoBreaker {
				r.fail(e.line, "%s has the name of a member of %s; put it under that one's keys", e.label(), set.label())
			}
		}
	}
}

func (e *Entry) label() string { return label(e.Kind.String(), e.Name) }

func label(noun, name string) string { return noun + " " + quote(name) }
