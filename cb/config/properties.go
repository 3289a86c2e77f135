package config

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const springRoot = "resilience4j"

// A property is a node of a Spring file, in which "a.b: c" and "a: {b: c}" are
// the same and a later document overrides an earlier one.
type property struct {
	// name is as it was first written. The value is nil unless one was given.
	name     string
	key      string
	line     int
	value    *yaml.Node
	document int
	children []*property
	// byKey is made once there are too many children to scan.
	byKey map[string]*property
}

func isSpring(root *yaml.Node) bool {
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if first, _, _ := strings.Cut(root.Content[i].Value, "."); relax(first) == springRoot {
			return true
		}
	}
	return false
}

// at returns the property at a path of relaxed keys, or nil.
func (p *property) at(path ...string) *property {
	for _, key := range path {
		if p = p.find(key); p == nil {
			return nil
		}
	}
	return p
}

func (p *property) find(key string) *property {
	if p.byKey != nil {
		return p.byKey[key]
	}
	for _, c := range p.children {
		if c.key == key {
			return c
		}
	}
	return nil
}

// child is find, but adds a property that is missing.
func (p *property) child(key, name string, line int) *property {
	if c := p.find(key); c != nil {
		return c
	}
	c := &property{name: name, key: key, line: line}
	p.children = append(p.children, c)
	const fewChildren = 16
	if len(p.children) > fewChildren {
		if p.byKey == nil {
			p.byKey = map[string]*property{}
		}
		for _, c := range p.children[len(p.byKey):] {
			p.byKey[c.key] = c
		}
	}
	return c
}

// list returns the items of a value that is a list, or text with commas.
func (p *property) list() (items []string) {
	if p == nil || p.value == nil {
		return nil
	}
	for _, n := range append([]*yaml.Node{p.value}, p.value.Content...) {
		for item := range strings.SplitSeq(resolve(n).Value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// segment matches one step of a key: "[a.b]" is a single one.
var segment = regexp.MustCompile(`\[[^\[\]]*\]|[^.\[]+`)

func segments(key string) []string {
	if !strings.Contains(key, "[") {
		return strings.Split(key, ".")
	}
	steps := segment.FindAllString(key, -1)
	for i, step := range steps {
		steps[i] = strings.Trim(step, "[]")
	}
	return steps
}

// A trail is how far a walk has come from the root.
type trail struct {
	depth int
	ours  bool
}

// In resilience4j.retry.instances.NAME, the name is not relaxed.
const nameDepth = 3

// graft adds what a pair holds to a property.
func (r *reader) graft(to *property, of pair, document int, t trail) {
	if of.value.Kind != yaml.MappingNode {
		if t.ours && to.value != nil && to.document == document {
			r.twice(of.line, to.name, to.line)
		}
		to.value, to.line, to.document = of.value, of.line, document
		return
	}
	for _, given := range r.pairs(of, exact) {
		p, t := to, t
		for _, name := range segments(given.key) {
			key := name
			if !t.ours || t.depth != nameDepth {
				key = relax(name)
			}
			p, t = p.child(key, name, given.line), trail{t.depth + 1, t.ours || t.depth == 0 && key == springRoot}
		}
		r.graft(p, given, document, t)
	}
}

// properties merges the documents that are in force under the active profiles.
func (r *reader) properties(roots []*yaml.Node, profiles []string) *property {
	document := func(to *property, i int) *property {
		r.graft(to, pair{"the file", roots[i].Line, roots[i]}, i, trail{})
		return to
	}
	if len(roots) == 1 && len(profiles) == 0 {
		if only := document(new(property), 0); only.condition() == nil {
			return only
		}
	}
	alone := make([]*property, len(roots))
	common := new(property)
	for i := range roots {
		if alone[i] = document(new(property), i); alone[i].condition() == nil {
			document(common, i)
		}
	}
	active := common.activeProfiles(profiles)
	merged := new(property)
	for i, doc := range alone {
		if r.inForce(doc, active) {
			document(merged, i)
		}
	}
	return merged
}

// activeProfiles returns those given, or else the file's, with all that they bring in.
func (p *property) activeProfiles(given []string) map[string]bool {
	listed := func(path ...string) (names []string) {
		for _, item := range p.at(append([]string{"spring", "profiles"}, path...)...).list() {
			item, _ = p.expand(item)
			names = append(names, strings.Fields(strings.ReplaceAll(item, ",", " "))...)
		}
		return names
	}
	if len(given) == 0 {
		given = listed("active")
	}
	names := slices.Concat(given, listed("include"))
	if len(names) == 0 {
		names = listed("default")
	}
	if len(names) == 0 {
		names = []string{"default"}
	}
	active, expanded := map[string]bool{}, map[string]bool{}
	for i := 0; i < len(names); i++ {
		active[names[i]] = true
		if group := relax(names[i]); !expanded[group] {
			expanded[group], names = true, append(names, listed("group", group)...)
		}
	}
	return active
}

// condition returns the property that names the profiles which a document is for.
func (p *property) condition() *property {
	if old := p.at("spring", "profiles"); old != nil && old.value != nil {
		return old
	}
	return cmp.Or(p.at("spring", "config", "activate", "onprofile"), p.at("spring", "config", "activate", "oncloudplatform"))
}

func (r *reader) inForce(document *property, active map[string]bool) bool {
	condition := document.condition()
	if condition == nil {
		return true
	}
	matters := document.at(springRoot) != nil
	names := condition.list()
	holds := slices.ContainsFunc(names, func(name string) bool {
		if matters && strings.ContainsAny(name, "&|()") {
			r.fail(condition.line, "%s is %s, want a list of profiles, each with or without a \"!\"", condition.name, quote(name))
		}
		name, negated := strings.CutPrefix(name, "!")
		return active[name] != negated
	})
	if matters && !holds {
		r.note(condition.line, "this document is for %s, which is not an active profile, and is left out", quote(strings.Join(names, ",")))
	}
	return holds
}

var placeholder = regexp.MustCompile(`\$\{([^${}:]+)(?::([^${}]*))?\}`)

// expand replaces each ${name:fallback} in text, from the environment or else the
// file. It reports false if any is left.
func (p *property) expand(text string) (string, bool) {
	// No setting is longer or deeper, and the bounds end a loop of placeholders.
	const longest, deepest = 256, 8
	for range deepest {
		if !strings.Contains(text, "${") || len(text) > longest {
			break
		}
		text = placeholder.ReplaceAllStringFunc(text, func(whole string) string {
			name, fallback, hasFallback := strings.Cut(whole[2:len(whole)-1], ":")
			if value, ok := p.lookup(name); ok && len(value) <= longest {
				return value
			} else if !ok && hasFallback {
				return fallback
			}
			return whole
		})
	}
	return text, !strings.Contains(text, "${")
}

var asVariable = strings.NewReplacer(".", "_", "-", "")

func (p *property) lookup(name string) (string, bool) {
	for _, variable := range []string{name, strings.ToUpper(asVariable.Replace(name))} {
		if value, ok := os.LookupEnv(variable); ok {
			return value, true
		}
	}
	if found := p.at(segments(relax(name))...); found != nil && found.value != nil {
		return found.value.Value, found.value.Kind == yaml.ScalarNode
	}
	return "", false
}
