package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A module is one of Resilience4j's, such as resilience4j.retry.
type module struct {
	name string
	keys []springKey
	// byName is the circuit breaker's way to find a parent: an instance takes the
	// config of its own name before the default, and a config takes neither.
	byName bool
	// prepare, if any, sees a block's own settings and a copy of its parent's before
	// they are merged.
	prepare func(s *spring, own, inherited springBlock)
	// translate adds an instance's settings to its entry.
	translate func(s *spring, e *Entry, line int, b springBlock)
}

// spring reads the resilience4j blocks of an application.yml.
type spring struct {
	*reader
	root *property
}

var (
	instanceLists = []string{"instances", "backends", "limiters"}
	otherModules  = []string{"timer", "micrometer", "scheduled", "thread"}
)

const javaOnly = "is for Java only and has no effect"

func (r *reader) readSpring(roots []*yaml.Node, profiles []string) {
	s := spring{r, r.properties(roots, profiles)}
	s.checkTop()
	ours := s.root.at(springRoot)
	if ours == nil {
		return
	}
	var known []string
	for _, m := range modules {
		known = append(known, m.name)
	}
	for _, p := range s.children(ours) {
		if name := p.key; slices.Contains(otherModules, name) {
			s.note(p.line, "%s.%s %s", springRoot, p.name, javaOnly)
		} else if !slices.ContainsFunc(known, func(k string) bool { return relax(k) == name }) {
			s.unknown(p.line, p.name, known)
		}
	}
	var families []*family
	for _, m := range modules {
		if p := ours.at(relax(m.name)); p != nil {
			families = append(families, s.family(m, p))
		}
	}
	noInstances := !slices.ContainsFunc(families, func(f *family) bool { return len(f.instances) > 0 })
	for _, f := range families {
		f.translateAll(noInstances)
	}
	for _, e := range s.entries {
		if e.Stack != nil && e.Kind == Breaker {
			e.StackBreaker = e.Name
		}
	}
}

// checkTop looks among the unrelated keys for those that were meant for us.
func (s *spring) checkTop() {
	for _, p := range s.root.children {
		switch name := p.key; {
		case name == springRoot:
		case nearest(strings.TrimFunc(name, isInvisible), []string{springRoot}) != "":
			s.unknown(p.line, p.name, []string{springRoot})
		case strings.TrimFunc(name, isInvisible) != name:
			s.fail(p.line, "the key %s begins or ends with a space; indent with plain spaces", quote(p.name))
		case slices.Contains(sections, name), slices.Contains(instanceLists, name), name == "configs":
			s.note(p.line, "%s is outside %s and has no effect", p.name, springRoot)
		case p.at(springRoot) != nil && name == "spring":
			s.note(p.at(springRoot).line, "%s is under %s, where it has no effect", springRoot, p.name)
		}
	}
}

// children returns what is under a property that should have no value of its own.
func (s *spring) children(p *property) []*property {
	if p.value != nil {
		s.pairs(pair{p.name, p.line, p.value}, exact)
	}
	return p.children
}

// A family is the configs and the instances of one module.
type family struct {
	*spring
	module
	configs   map[string]*member
	instances []*member
	// order has the configs as the file does, so that mistakes are found in that order.
	order []*member
}

// A member is a config or an instance.
type member struct {
	name     string
	line     int
	isConfig bool
	own      springBlock
	// whole is own with what it inherits, once that is known.
	whole    springBlock
	visiting bool
}

func (s *spring) family(m module, p *property) *family {
	f := &family{spring: s, module: m, configs: map[string]*member{}}
	seen := map[string]int{}
	for _, list := range s.children(p) {
		switch name := list.key; {
		case name == "configs":
			for _, config := range s.children(list) {
				f.configs[config.name] = f.member(config, true)
				f.order = append(f.order, f.configs[config.name])
			}
		case slices.Contains(instanceLists, name):
			for _, instance := range s.children(list) {
				if first, ok := seen[instance.name]; ok {
					s.twice(instance.line, instance.name, first)
				}
				seen[instance.name] = instance.line
				f.instances = append(f.instances, f.member(instance, false))
			}
		case name == "tags", name == "metrics", name == "enabled", strings.HasSuffix(name, "aspectorder"):
			s.note(list.line, "%s %s", list.name, javaOnly)
		default:
			s.unknown(list.line, list.name, []string{"configs", "instances"})
		}
	}
	return f
}

func (f *family) member(p *property, isConfig bool) *member {
	m := &member{name: p.name, line: p.line, isConfig: isConfig, own: springBlock{}}
	f.goodName(p.line, p.name)
	for _, given := range f.children(p) {
		k, known := f.key(given.key)
		switch {
		case f.full():
		case !known && given.value == nil:
			f.fail(given.line, "unknown key %s; write a name that has dots as \"[a.b]\"", quote(given.name))
		case !known:
			f.unknown(given.line, given.name, f.keyNames())
		case k.parse == nil:
			f.note(given.line, "%s %s", k.name, k.ignored)
		default:
			if v, ok := f.value(k, given); ok {
				m.own[k.name] = v
			}
		}
	}
	return m
}

// key finds a key by its relaxed name.
func (m *module) key(name string) (springKey, bool) {
	for _, k := range m.keys {
		if strings.EqualFold(k.name, name) {
			return k, true
		}
	}
	return springKey{}, false
}

func (m *module) keyNames() (names []string) {
	for _, k := range m.keys {
		names = append(names, k.name)
	}
	return names
}

func (s *spring) value(k springKey, p *property) (springValue, bool) {
	if p.value == nil || len(p.children) > 0 {
		s.fail(p.line, "%s is a block of keys, want %s", k.name, k.want)
		return springValue{}, false
	}
	written, ok := s.text(pair{p.name, p.line, p.value})
	if !ok {
		return springValue{}, false
	}
	text, ok := s.root.expand(written)
	if !ok {
		s.fail(p.line, "%s is %s, for which neither the environment nor the file has a value", k.name, quote(written))
		return springValue{}, false
	}
	// A message shows what is written, as the environment may hold secrets.
	v, ok := k.parse(strings.TrimSpace(text))
	if !ok {
		s.fail(p.line, "%s is %s, want %s", k.name, quote(written), k.want)
	}
	v.line = p.line
	return v, ok
}

// translateAll adds the instances to the file's entries, or the configs if the
// file leaves every instance to be made on demand.
func (f *family) translateAll(configsInstead bool) {
	if !configsInstead && len(f.instances) == 0 && len(f.order) > 0 {
		f.note(f.order[0].line, "%s.%s has no instances, so its configs have no effect; list the names that use them", springRoot, f.name)
	}
	for _, m := range slices.Concat(f.order, f.instances) {
		whole := f.resolve(m)
		if f.failed() || m.isConfig && !configsInstead {
			continue
		}
		if m.isConfig {
			f.note(m.line, "the file has no instances, so the config %s is taken as one", quote(m.name))
		}
		f.translate(f.spring, f.entry(m.name), m.line, whole)
	}
}

// resolve returns a member's settings with those that it inherits.
func (f *family) resolve(m *member) springBlock {
	if m.whole == nil {
		m.visiting = true
		m.whole = f.merge(m, f.inherited(m))
		m.visiting = false
	}
	return m.whole
}

func (f *family) merge(m *member, inherited springBlock) springBlock {
	whole := springBlock{}
	maps.Copy(whole, inherited)
	if f.prepare != nil {
		f.prepare(f.spring, m.own, whole)
	}
	maps.Copy(whole, m.own)
	return whole
}

func (f *family) inherited(m *member) springBlock {
	base := m.own["baseConfig"]
	parent := f.configs[base.word]
	switch {
	case base.word != "" && parent == nil:
		f.fail(base.line, "baseConfig is %s, want a name from %s.%s.configs", quote(base.word), springRoot, f.name)
	case base.word != "" && (parent.visiting || f.byName && base.word == m.name):
		f.fail(base.line, "baseConfig is %s, which leads back to %s", quote(base.word), quote(m.name))
	case base.word != "":
		return f.resolve(parent)
	case f.byName && m.isConfig:
	case f.byName && f.configs[m.name] != nil:
		// Resilience4j takes this config alone, without a baseConfig of its own.
		return f.merge(f.configs[m.name], nil)
	case f.configs["default"] != nil && !f.configs["default"].visiting:
		return f.resolve(f.configs["default"])
	}
	return nil
}
