package admin

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// maxBars is the most bars that a window is drawn in.
const maxBars = 30

// Row is one breaker.
type Row struct {
	Name string `json:"name"`
	// Set is the name of the set that it is a member of, if any.
	Set string `json:"set,omitempty"`
	cb.Stats
	Expiry *Expiry `json:"expiry,omitempty"`
	// Bars is a closed breaker's time window, oldest first: its buckets, with
	// neighbours summed if there are over 30.
	Bars []cb.Counts `json:"bars,omitempty"`
}

func (h *Handler) row(t target, stats cb.Stats) Row {
	row := Row{Name: t.breaker.Name(), Stats: stats, Expiry: h.modes.expiry(t)}
	if t.set != nil {
		row.Set = t.set.Name()
	}
	buckets := t.breaker.Buckets()
	row.Bars = make([]cb.Counts, min(len(buckets), maxBars))
	for i, c := range buckets {
		bar := &row.Bars[i*len(row.Bars)/len(buckets)]
		bar.Successes, bar.Failures, bar.Slow = bar.Successes+c.Successes, bar.Failures+c.Failures, bar.Slow+c.Slow
	}
	return row
}

// Detail is all about one name. It has a Breaker or a Set, a Stack, or a Stack
// and one of the other two.
type Detail struct {
	Now     time.Time                        `json:"now"`
	Name    string                           `json:"name"`
	Breaker *Part[Row, cb.Config]            `json:"breaker,omitempty"`
	Set     *Part[keyed.Stats, keyed.Config] `json:"set,omitempty"`
	Stack   *Part[guard.Stats, guard.Config] `json:"stack,omitempty"`
	// Expiry is that of the breaker's or the set's mode.
	Expiry *Expiry `json:"expiry,omitempty"`
	// Sections has the counts and settings again, as text for people.
	Sections []Section `json:"sections"`
	// History covers a set's members, and the actions on a member's set.
	History
}

// Part is a reading of something, and its settings.
type Part[S, C any] struct {
	Stats  S `json:"stats"`
	Config C `json:"config"`
}

// Section is a titled list of values, less those that are zero or off.
type Section struct {
	Title  string  `json:"title"`
	Fields []Field `json:"fields"`
}

// Field is one value, such as "time window" and "10s".
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (h *Handler) detail(r *http.Request) (Detail, *Problem) {
	name := r.URL.Query().Get("name")
	t, found := h.find(name)
	e, _ := h.breakers.Lookup(name)
	if !found && e.Stack == nil {
		return Detail{}, notFound(name)
	}
	d := Detail{Now: time.Now(), Name: name, Sections: []Section{}}
	own, related := func(string) bool { return false }, func(string) bool { return false }
	switch {
	case t.breaker != nil:
		d.Breaker = &Part[Row, cb.Config]{h.row(t, t.breaker.Stats()), t.breaker.Config()}
		d.Expiry = d.Breaker.Stats.Expiry
		addSection(&d, "Totals", d.Breaker.Stats.Total)
		addSection(&d, "Settings", d.Breaker.Config)
		own = func(other string) bool { return other == t.breaker.Name() }
		related = func(other string) bool { return own(other) || other == t.head().Name() }
	case t.set != nil:
		d.Set = &Part[keyed.Stats, keyed.Config]{t.set.Stats(), t.set.Config()}
		d.Expiry = h.modes.expiry(t)
		addSection(&d, "Set counts", d.Set.Stats)
		addSection(&d, "Set settings", d.Set.Config)
		members := name + "/"
		own = func(other string) bool { return other == name || strings.HasPrefix(other, members) }
		related = own
	}
	if e.Stack != nil {
		d.Stack = &Part[guard.Stats, guard.Config]{e.Stack.Stats(), e.Stack.Config()}
		addSection(&d, "Stack counts", d.Stack.Stats)
		addSection(&d, "Stack settings", d.Stack.Config)
	}
	d.History = h.history(own, related)
	return d, nil
}

func addSection[T any](d *Detail, title string, data T) {
	if fields := flatten("", reflect.ValueOf(data)); len(fields) > 0 {
		d.Sections = append(d.Sections, Section{title, fields})
	}
}

// flatten lists what is not zero in v under the words of its JSON names, so a
// setting or counter that a package gains is shown with no change here.
func flatten(name string, v reflect.Value) (fields []Field) {
	switch {
	case v.IsZero():
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" {
				fields = append(fields, flatten(strings.TrimSpace(name+" "+strings.ReplaceAll(tag, "_", " ")), value)...)
			}
		}
	default:
		text := fmt.Sprint(v)
		if overrides, ok := reflect.TypeAssert[map[string]cb.Config](v); ok {
			// Each member's own detail has its settings.
			text = strings.Join(slices.Sorted(maps.Keys(overrides)), ", ")
		}
		if text != "" {
			fields = []Field{{name, text}}
		}
	}
	return fields
}
