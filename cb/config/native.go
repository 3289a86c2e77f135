package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

var sections = []string{"defaults", "breakers", "sets", "pools", "stacks"}

// native reads the file's own format.
type native struct {
	*reader
	defaults block
	// inherited is the kinds of key that some entry takes from the defaults.
	inherited scope
}

func (r *reader) readNative(roots []*yaml.Node) {
	if len(roots) > 1 {
		r.fail(roots[1].Line, "a second document begins here, want one; remove the \"---\" above it")
	}
	found := map[string]pair{}
	for _, section := range r.pairs(pair{"the file", roots[0].Line, roots[0]}, relax) {
		if name := relax(section.key); slices.Contains(sections, name) {
			found[name] = section
		} else if !strings.HasPrefix(section.key, "x-") {
			r.unknown(section.line, section.key, append(slices.Clip(sections), springRoot))
		}
	}
	n := native{reader: r}
	if section, ok := found["defaults"]; ok {
		n.defaults, _ = r.block(section, modeKeys|breakerKeys|setKeys|poolKeys|stackKeys)
	}
	each := func(name string, read func(pair)) {
		if section, ok := found[name]; ok {
			for _, entry := range r.pairs(section, exact) {
				if !r.full() && n.checkName(entry) {
					read(entry)
				}
			}
		}
	}
	each("breakers", n.breaker)
	each("sets", n.set)
	each("pools", n.pool)
	each("stacks", n.stack)
	for _, s := range n.defaults {
		if s.scope&n.inherited == 0 {
			r.note(s.line, "%s in defaults does nothing, as the file has no entry that inherits it", s.name)
		}
	}
}

// checkName also catches a setting that has lost its indent.
func (n *native) checkName(entry pair) bool {
	if keysByName[entry.key] != nil && entry.value.Kind == yaml.ScalarNode && !isNull(entry.value) {
		n.fail(entry.line, "%s is where a name should be; indent it under one, or move it to defaults", entry.key)
		return false
	}
	return n.goodName(entry.line, entry.key)
}

// subject reads an entry's block, over what it inherits of the defaults.
func (n *native) subject(noun string, entry pair, own, inherited scope, others ...string) (subject, map[string]pair) {
	b, rest := n.block(entry, own, others...)
	n.inherited |= inherited
	return subject{label(noun, entry.key), entry.line, b.over(n.defaults, inherited)}, rest
}

// claim returns the entry for a breaker, a set or a pool, with its mode.
func (n *native) claim(entry pair, kind Kind, of subject) *Entry {
	e := n.entry(entry.key)
	if e.Kind != NoBreaker {
		n.fail(entry.line, "%s has the name of the %v on line %d", of.label, e.Kind, e.line)
	}
	var v values
	of.block.assign(&v)
	e.Kind, e.line, e.Mode = kind, entry.line, v.mode
	return e
}

func (n *native) breaker(entry pair) {
	of, _ := n.subject("breaker", entry, modeKeys|breakerKeys, modeKeys|breakerKeys)
	n.claim(entry, Breaker, of).Breaker = n.settleBreaker(of, cb.Template{})
}

func (n *native) set(entry pair) {
	const s = modeKeys | breakerKeys | setKeys
	of, rest := n.subject("set", entry, s, s, "keys")
	n.group(n.claim(entry, Set, of), of, rest, setDefaults, cb.Template{})
}

// A pool's breakers eject hosts, so the defaults for other breakers do not suit them.
func (n *native) pool(entry pair) {
	of, rest := n.subject("pool", entry, modeKeys|breakerKeys|poolKeys, modeKeys|poolKeys, "keys", "hosts")
	e := n.claim(entry, Pool, of)
	n.group(e, of, rest, poolDefaults, poolTemplate)
	if hosts, ok := rest["hosts"]; ok {
		e.Hosts = n.hosts(hosts)
	}
}

// These are only ever asked to Check.
var blankGroups = map[Kind]keyed.Group{
	Set:  cb.Must(keyed.New[string]("")),
	Pool: cb.Must(keyed.NewPool[string]("", nil)),
}

func (n *native) group(e *Entry, of subject, rest map[string]pair, defaults keyed.Config, base cb.Template) {
	v := values{set: defaults}
	of.block.assign(&v)
	e.Set = new(v.set)
	n.blame(of, blankGroups[e.Kind].Check(e.groupOptions()...))
	e.Breaker = n.settleBreaker(of, base)
	e.Set.Each = e.Breaker
	overrides, ok := rest["keys"]
	if !ok {
		return
	}
	for _, override := range n.pairs(overrides, exact) {
		if n.full() || !n.checkName(override) {
			continue
		}
		if e.Set.Overrides == nil {
			e.Set.Overrides = map[string]cb.Config{}
		}
		b, _ := n.block(override, breakerKeys)
		member := subject{of.label + ", " + label("key", override.key), override.line, b.over(of.block, breakerKeys)}
		e.Set.Overrides[override.key] = n.settleBreaker(member, base)
	}
}

func (n *native) hosts(list pair) []string {
	if list.value.Kind != yaml.SequenceNode || len(list.value.Content) == 0 {
		n.fail(list.line, "hosts wants a list of at least one, such as [a, b]; leave it out to set them from code")
		return nil
	}
	hosts := map[string]bool{}
	for _, item := range list.value.Content {
		if host, ok := n.text(pair{"hosts", item.Line, resolve(item)}); ok {
			hosts[host] = true
		}
	}
	return slices.Sorted(maps.Keys(hosts))
}

func (n *native) stack(entry pair) {
	of, rest := n.subject("stack", entry, stackKeys, stackKeys, "breaker")
	e := n.entry(entry.key)
	e.Stack, e.stackLine = new(n.settleStack(of)), entry.line
	if e.Kind == Breaker {
		e.StackBreaker = e.Name
	}
	named, ok := rest["breaker"]
	if !ok {
		return
	}
	name, ok := n.text(named)
	if other := n.entries[name]; ok && (other == nil || other.Kind != Breaker) {
		n.fail(named.line, "%s: breaker is %s, want a name from breakers", of.label, quote(name))
	}
	e.StackBreaker = name
}
