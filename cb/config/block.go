package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A setting is a key with the value that a file gives it.
type setting struct {
	*key
	line      int
	assign    func(*values)
	off       bool
	inherited bool
}

// A block is the settings that the file gives one thing.
type block []setting

// block reads the keys of a scope. It returns the pairs named in others apart.
func (p *problems) block(of pair, s scope, others ...string) (b block, rest map[string]pair) {
	var scratch *values
	for _, given := range p.pairs(of, relax) {
		name := relax(given.key)
		switch k := keysByName[name]; {
		case slices.Contains(others, name):
			if rest == nil {
				rest = map[string]pair{}
			}
			rest[name] = given
		case k == nil:
			p.unknown(given.line, given.key, append(s.names(), others...))
		case k.scope&s == 0:
			p.fail(given.line, "%s is a setting of %s, which %s is not", k.name, k.scope.owner(), quote(of.key))
		default:
			text, ok := p.text(given)
			if !ok {
				continue
			}
			assign, ok := k.parse(text)
			if !ok {
				p.fail(given.line, "%s is %s, want %s", k.name, quote(text), k.want)
				continue
			}
			if scratch == nil {
				scratch = new(values)
			}
			assign(scratch)
			b = append(b, setting{key: k, line: given.line, assign: assign, off: k.isOff(scratch)})
		}
	}
	p.checkRivals(b)
	return b, rest
}

func (p *problems) checkRivals(b block) {
	for i, s := range b {
		for _, earlier := range b[:i] {
			if !s.off && !earlier.off && (slices.Contains(s.rivals, earlier.name) || slices.Contains(earlier.rivals, s.name)) {
				p.fail(s.line, "%s cannot go with the %s on line %d; keep one", s.name, earlier.name, earlier.line)
			}
		}
	}
}

// over returns b with what it inherits of base's settings in a scope.
func (b block) over(base block, s scope) block {
	all := make(block, 0, len(base)+len(b))
	for _, old := range base {
		replaces := func(own setting) bool {
			return own.key == old.key || !own.off && (own.resets == old.name || slices.Contains(own.rivals, old.name))
		}
		if old.scope&s != 0 && !slices.ContainsFunc(b, replaces) {
			old.inherited = true
			all = append(all, old)
		}
	}
	return append(all, b...)
}

func (b block) find(name string) (setting, bool) {
	for _, s := range b {
		if s.name == name {
			return s, true
		}
	}
	return setting{}, false
}

func (b block) has(names ...string) bool {
	return slices.ContainsFunc(b, func(s setting) bool { return slices.Contains(names, s.name) })
}

func (b block) assign(v *values) {
	for _, s := range b {
		s.assign(v)
	}
}

// A subject is something that the file describes, for blaming it.
type subject struct {
	// label is such as `breaker "payments"`.
	label string
	line  int
	block block
}

// dropUnused gives the keys whose feature is off their values in unused. It is a
// mistake for the subject itself to have set one.
func (p *problems) dropUnused(of subject, s scope, v, unused *values) {
	for _, k := range keys {
		if k.scope != s || k.needs == "" || !keysByName[k.needs].isOff(v) {
			continue
		}
		if own, ok := of.block.find(k.name); ok && !own.inherited && !own.off {
			p.fail(own.line, "%s: %s does nothing without %s", of.label, k.name, k.needs)
		}
		k.copy(v, unused)
	}
}

// inKeys puts the options that a cb.SettingError mentions in the file's words.
var inKeys = strings.NewReplacer(
	"TimeWindow", "time_window", "CountWindow", "count_window", "Consecutive", "consecutive",
	"Streak", "streak", "Probes", "probes",
)

// blame reports err, if there is one, at the line of the setting that it is about.
func (p *problems) blame(of subject, err error) {
	if err == nil {
		return
	}
	bad, ok := errors.AsType[*cb.SettingError](err)
	if !ok {
		p.fail(of.line, "%s: %v", of.label, err)
		return
	}
	line := of.line
	for _, s := range of.block {
		if s.option == bad.Option {
			line = s.line
		}
	}
	var names []string
	for _, k := range keys {
		if k.option == bad.Option {
			names = append(names, k.name)
		}
	}
	if names == nil {
		names = []string{bad.Option}
	}
	p.fail(line, "%s: %s %s", of.label, strings.Join(names, "/"), inKeys.Replace(bad.Problem))
}
