package config

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
)

// WriteTo writes the settings in force for each name, as a settings file with no
// defaults left to fill in. Files that mean the same give the same bytes.
func (f *File) WriteTo(w io.Writer) (int64, error) {
	var out writer
	for _, kind := range []Kind{Breaker, Set, Pool} {
		out.section(f, kind.String()+"s", func(e *Entry) bool { return e.Kind == kind }, out.breakers)
	}
	out.section(f, "stacks", func(e *Entry) bool { return e.Stack != nil }, out.stack)
	return out.WriteTo(w)
}

type writer struct{ bytes.Buffer }

func (w *writer) line(depth int, key, value string) {
	fmt.Fprintf(w, "%*s%s\n", 2*depth, "", strings.TrimSpace(key+": "+value))
}

// name begins a name's block. YAML wants a long key marked as one.
func (w *writer) name(depth int, name string) {
	const longestPlainKey = 1000
	if name = scalar(name); len(name) > longestPlainKey {
		fmt.Fprintf(w, "%*s? %s\n", 2*depth, "", name)
		name = ""
	}
	w.line(depth, name, "")
}

func (w *writer) section(f *File, heading string, belongs func(*Entry) bool, write func(*Entry)) {
	begun := false
	for i := range f.Entries {
		if e := &f.Entries[i]; belongs(e) {
			if !begun {
				w.line(0, heading, "")
				begun = true
			}
			w.name(1, e.Name)
			write(e)
		}
	}
}

func (w *writer) breakers(e *Entry) {
	w.line(2, "mode", e.Mode.String())
	switch e.Kind {
	case Set:
		w.keys(2, setKeys, &values{set: *e.Set})
	case Pool:
		w.keys(2, poolKeys, &values{set: *e.Set})
	}
	w.breaker(2, e.Breaker)
	if e.Hosts != nil {
		w.line(2, "hosts", "")
		for _, host := range e.Hosts {
			fmt.Fprintf(w, "      - %s\n", scalar(host))
		}
	}
	if e.Set != nil && len(e.Set.Overrides) > 0 {
		w.line(2, "keys", "")
		for _, key := range slices.Sorted(maps.Keys(e.Set.Overrides)) {
			w.name(3, key)
			w.breaker(4, e.Set.Overrides[key])
		}
	}
}

func (w *writer) breaker(depth int, c cb.Config) {
	v := &values{breaker: c}
	switch {
	case c.CountWindow != 0:
		w.keys(depth, breakerKeys, v, "time_window", "buckets", "consecutive")
	case c.TimeWindow != 0:
		w.keys(depth, breakerKeys, v, "count_window", "consecutive")
	default:
		v.consecutive = c.Streak
		w.keys(depth, breakerKeys, v, append([]string{"failure_rate", "min_calls"}, keysByName["consecutive"].rivals...)...)
	}
}

func (w *writer) stack(e *Entry) {
	if e.StackBreaker != "" {
		w.line(2, "breaker", scalar(e.StackBreaker))
	}
	v := &values{stack: *e.Stack, throttle: e.Stack.ThrottleK != 0, adaptive: e.Stack.AdaptiveMax != 0}
	if e.Stack.RetryTokens != 0 {
		w.keys(2, stackKeys, v, "retry_budget", "retry_floor")
	} else {
		w.keys(2, stackKeys, v, "retry_tokens")
	}
}

// keys writes those of a scope, less the tuning of features that are off.
func (w *writer) keys(depth int, s scope, v *values, omit ...string) {
	for _, k := range keys {
		if k.scope == s && !slices.Contains(omit, k.name) && (k.needs == "" || !keysByName[k.needs].isOff(v)) {
			w.line(depth, k.name, k.format(v))
		}
	}
}

var plain = regexp.MustCompile(`^\w[\w./-]*$`)

// scalar returns text as YAML. Go's escapes are all YAML's too.
func scalar(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
