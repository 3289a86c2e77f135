package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// A pair is a key of a mapping and its value, which is never an alias.
type pair struct {
	key   string
	line  int
	value *yaml.Node
}

// pairs returns a mapping's own pairs and then those that "<<" merges into it.
// Keys are the same if fold makes them so. Null is an empty mapping.
func (p *problems) pairs(of pair, fold func(string) string) []pair {
	m := merger{problems: p, fold: fold, seen: map[string]source{}}
	m.add(of)
	return m.pairs
}

func exact(key string) string { return key }

type merger struct {
	*problems
	fold  func(string) string
	pairs []pair
	seen  map[string]source
	added int
}

// A source is a line in one of the mappings being merged.
type source struct{ mapping, line int }

func (m *merger) add(of pair) {
	n := of.value
	if isNull(n) {
		return
	}
	if n.Kind != yaml.MappingNode {
		m.fail(of.line, "%s is %s, want lines of \"key: value\", with a space after the colon", quote(of.key), describe(n))
		return
	}
	m.added++
	this := m.added
	var merged []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, line, value := resolve(n.Content[i]), n.Content[i].Line, resolve(n.Content[i+1])
		switch {
		case key.Kind != yaml.ScalarNode:
			m.fail(line, "a key is %s, want text; put it in quotes", describe(key))
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		default:
			m.addPair(pair{key.Value, line, value}, this)
		}
	}
	for _, n := range merged {
		m.add(pair{"<<", n.Line, resolve(n)})
	}
}

func (m *merger) addPair(p pair, mapping int) {
	folded := m.fold(p.key)
	if first, seen := m.seen[folded]; !seen {
		m.seen[folded] = source{mapping, p.line}
		m.pairs = append(m.pairs, p)
	} else if first.mapping == mapping {
		m.twice(p.line, p.key, first.line)
	}
}

func (p *problems) twice(line int, key string, first int) {
	p.fail(line, "%s is given twice; it is also on line %d", quote(key), first)
}

// text returns a pair's value, which must be a single one.
func (p *problems) text(of pair) (string, bool) {
	if of.value.Kind != yaml.ScalarNode || isNull(of.value) {
		p.fail(of.line, "%s is %s, want one value", quote(of.key), describe(of.value))
		return "", false
	}
	return strings.TrimSpace(of.value.Value), true
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a block of keys"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "empty"
	}
	return quote(n.Value)
}
