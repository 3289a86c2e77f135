package admin

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// Limits on a listing.
const (
	defaultLimit = 100
	maxLimit     = 10_000
	maxOffset    = 1 << 29
	maxGroups    = 100
)

// Listing is a page of the breakers that match a filter, and what else does.
type Listing struct {
	// Now is the server's time, against which to read the others.
	Now time.Time `json:"now"`
	// Writable is whether the handler takes actions from anyone.
	Writable bool `json:"writable"`
	// Census counts every breaker, and Matched those that match.
	Census  Census `json:"census"`
	Matched int    `json:"matched"`
	// Breakers is worst first: open, half-open, forced open, then closed. The
	// unhealthy go by how long they have been so, and the closed by their share of
	// failed or slow calls.
	Breakers []Row `json:"breakers"`
	// Groups is the 100 worst sets and stacks, and MoreGroups how many that leaves out.
	Groups     []Group `json:"groups"`
	MoreGroups int     `json:"more_groups"`
	History
}

// History is the latest 30 transitions and actions, newest first.
type History struct {
	Transitions []cb.Event `json:"transitions"`
	Actions     []Record   `json:"actions"`
}

func (h *Handler) history(transition, action func(name string) bool) History {
	return History{
		Transitions: h.transitions.latest(shownHistory, func(e *cb.Event) bool { return transition(e.Name) }),
		Actions:     h.actions.latest(shownHistory, func(r *Record) bool { return action(r.Name) }),
	}
}

// Census counts breakers by state. Overridden counts those in any mode but auto.
type Census struct {
	All        int `json:"all"`
	Open       int `json:"open"`
	HalfOpen   int `json:"half_open"`
	Closed     int `json:"closed"`
	Overridden int `json:"overridden"`
}

func (c *Census) count(s *cb.Stats) {
	c.All++
	switch s.State {
	case cb.Open:
		c.Open++
	case cb.HalfOpen:
		c.HalfOpen++
	case cb.Closed:
		c.Closed++
	}
	if s.Mode != cb.Auto {
		c.Overridden++
	}
}

// Group is a set or a stack, or both if they share a name.
type Group struct {
	Name string `json:"name"`
	// Kind is "set", "pool" or "stack", or such as "set, stack".
	Kind string `json:"kind"`
	// Census counts the breakers that are registered under the name.
	Census Census `json:"census"`
	// Mode and Expiry are a set's own.
	Mode   cb.Mode `json:"mode"`
	Expiry *Expiry `json:"expiry,omitempty"`
}

type query struct {
	words         []string
	show          func(*cb.Stats) bool
	offset, limit int
}

var shows = map[string]func(*cb.Stats) bool{
	"all":        func(*cb.Stats) bool { return true },
	"open":       func(s *cb.Stats) bool { return s.State == cb.Open },
	"half-open":  func(s *cb.Stats) bool { return s.State == cb.HalfOpen },
	"closed":     func(s *cb.Stats) bool { return s.State == cb.Closed },
	"overridden": func(s *cb.Stats) bool { return s.Mode != cb.Auto },
}

func parseQuery(values url.Values) (q query, p *Problem) {
	q.words = strings.Fields(strings.ToLower(values.Get("filter")))
	if q.show = shows[cmp.Or(values.Get("show"), "all")]; q.show == nil {
		return q, problem(http.StatusBadRequest, "show is %q, want all, open, half-open, closed or overridden", values.Get("show"))
	}
	number := func(name string, usual, least, most int) int {
		n, err := strconv.Atoi(cmp.Or(values.Get(name), strconv.Itoa(usual)))
		if err != nil || n < least || n > most {
			p = problem(http.StatusBadRequest, "%s is %q, want %d to %d", name, values.Get(name), least, most)
		}
		return n
	}
	q.offset, q.limit = number("offset", 0, 0, maxOffset), number("limit", defaultLimit, 1, maxLimit)
	return q, p
}

// matches reports whether the name holds every word of the filter, in any case.
func (q query) matches(name string) bool {
	if len(q.words) == 0 {
		return true
	}
	name = strings.ToLower(name)
	return !slices.ContainsFunc(q.words, func(word string) bool { return !strings.Contains(name, word) })
}

func (h *Handler) list(r *http.Request) (Listing, *Problem) {
	q, p := parseQuery(r.URL.Query())
	if p != nil {
		return Listing{}, p
	}
	l := Listing{Now: time.Now(), Writable: h.authorize != nil, Breakers: []Row{}, Groups: []Group{}}
	ranking := ranking{keep: q.offset + q.limit}
	var reading reading
	var census Census
	visit := func(t target) {
		reading.take(t)
		l.Census.count(&reading.stats)
		census.count(&reading.stats)
		if q.show(&reading.stats) && q.matches(t.breaker.Name()) {
			l.Matched++
			ranking.offer(&reading)
		}
	}
	for e := range h.breakers.All() {
		census = Census{}
		if e.Breaker != nil {
			visit(target{breaker: e.Breaker})
		} else if set := e.Set; set != nil {
			// Entry.Breakers would sort them all by name first.
			for b := range set.Breakers() {
				visit(target{set, b})
			}
		}
		if (e.Set != nil || e.Stack != nil) && q.matches(e.Name) {
			l.Groups = append(l.Groups, h.group(e, census))
		}
	}
	worst := ranking.worst()
	for _, r := range worst[min(q.offset, len(worst)):] {
		l.Breakers = append(l.Breakers, h.row(r.target, r.stats))
	}
	slices.SortStableFunc(l.Groups, func(a, b Group) int {
		return cmp.Compare(b.Census.All-b.Census.Closed, a.Census.All-a.Census.Closed)
	})
	l.MoreGroups = max(len(l.Groups)-maxGroups, 0)
	l.Groups = l.Groups[:len(l.Groups)-l.MoreGroups]
	l.History = h.history(q.matches, q.matches)
	return l, nil
}

func (h *Handler) group(e registry.Entry, census Census) Group {
	g := Group{Name: e.Name, Kind: "stack", Census: census}
	if e.Set == nil {
		return g
	}
	g.Kind, g.Mode, g.Expiry = "set", e.Set.Mode(), h.modes.expiry(target{set: e.Set})
	if e.Set.Config().Limit == 0 {
		g.Kind = "pool"
	}
	if e.Stack != nil {
		g.Kind += ", stack"
	}
	return g
}
