package metrics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// Settings is what an exporter's options choose.
type Settings struct {
	// MaxMembers is how many of each set's breakers have series of their own.
	MaxMembers int
	// MaxSeries is how many series one metric may have, or 0 for any number.
	MaxSeries int
}

// Reader samples a registry. It is safe for concurrent use.
type Reader struct {
	registry *registry.Registry
	settings Settings

	mu      sync.Mutex
	rosters map[keyed.Group]*roster
}

// NewReader returns a reader of r, with the options applied to the defaults.
func NewReader[Option ~func(*Settings)](r *registry.Registry, opts ...Option) (*Reader, error) {
	if r == nil {
		return nil, errors.New("the registry is nil")
	}
	settings := Settings{MaxMembers: 100}
	for _, apply := range opts {
		if apply != nil {
			apply(&settings)
		}
	}
	if settings.MaxMembers < 0 {
		return nil, &cb.SettingError{Option: "MaxMembers", Problem: fmt.Sprintf("is %d, want 0 or more", settings.MaxMembers)}
	}
	return &Reader{registry: r, settings: settings}, nil
}

// Read gives emit each series once, and a subject's series together. A subject
// that would take a metric past MaxSeries has none, and Read returns how many
// such there were.
//
// Reading a breaker can end its wait and so run its listeners, which may
// themselves scrape. No lock is held then, nor during emit.
func (r *Reader) Read(order Order, emit func(Sample)) (omitted int) {
	entries, rosters := r.list()
	out := output{emit: emit, limit: r.settings.MaxSeries, used: map[*Metric]int{}}
	breakers := make([]breaker, 0, len(entries))
	var sets []*set
	for _, e := range entries {
		subject := Subject{Name: text(e.Name)}
		if e.Breaker != nil {
			breakers = append(breakers, readBreaker(e.Breaker, ""))
		}
		if e.Set != nil {
			whole, shown := rosters[e.Set].read(e.Set, r.settings.MaxMembers)
			whole.subject = subject
			for i := range shown {
				shown[i].set = &whole
			}
			sets, breakers = append(sets, &whole), append(breakers, shown...)
		}
		if e.Stack != nil {
			stackMetrics.sample(subject, &stack{e.Stack.Stats(), e.Stack.Config()}, &out)
		}
	}
	ordered := make([]*breaker, len(breakers))
	for i := range breakers {
		ordered[i] = &breakers[i]
	}
	slices.SortFunc(ordered, order.compare)
	for _, b := range ordered {
		if !breakerMetrics.sample(b.subject, b, &out) && b.set != nil {
			b.set.omitted++
		}
	}
	if order == UnhealthyFirst {
		slices.SortStableFunc(sets, func(a, b *set) int { return oneIf(a.Open+a.HalfOpen == 0) - oneIf(b.Open+b.HalfOpen == 0) })
	}
	for _, s := range sets {
		setMetrics.sample(s.subject, s, &out)
	}
	return out.omitted
}

// Order is that in which Read gives breakers, and sets.
type Order int

const (
	// ByName suits a consumer that sorts, which then takes linear time.
	ByName Order = iota
	// UnhealthyFirst suits a consumer that keeps only the first so many. Among the
	// unhealthy, as among the rest, members of sets come last.
	UnhealthyFirst
)

func (o Order) compare(a, b *breaker) int {
	if o == UnhealthyFirst {
		place := func(b *breaker) int { return 2*oneIf(b.State == cb.Closed) + oneIf(b.subject.Set != "") }
		if c := place(a) - place(b); c != 0 {
			return c
		}
	}
	return strings.Compare(a.subject.Name, b.subject.Name)
}

// list returns the entries and a roster for each set, and forgets those of the
// sets that have gone.
func (r *Reader) list() ([]registry.Entry, map[keyed.Group]*roster) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := slices.AppendSeq(make([]registry.Entry, 0, r.registry.Len()), r.registry.All())
	rosters := make(map[keyed.Group]*roster, len(r.rosters))
	for _, e := range entries {
		if e.Set == nil {
			continue
		}
		if rosters[e.Set] = r.rosters[e.Set]; rosters[e.Set] == nil {
			rosters[e.Set] = new(roster)
		}
	}
	r.rosters = rosters
	return entries, rosters
}
