package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxExpanded bounds a file's size with its aliases written out, and so the work
// of everything that follows them.
const maxExpanded = 8 * MaxSize

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// documents returns the root of each YAML document that is not empty.
func (p *problems) documents(data []byte) (roots []*yaml.Node) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	sizes, total := map[*yaml.Node]int{}, 0
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots
		} else if err != nil {
			p.badSyntax(err)
			return nil
		}
		root := document.Content[0]
		if total += p.expandedSize(root, sizes); total > maxExpanded && !p.failed() {
			p.tooExpanded(root)
		}
		if p.failed() {
			return nil
		}
		if !isNull(root) {
			roots = append(roots, resolve(root))
		}
	}
}

func (p *problems) badSyntax(err error) {
	line, problem := 0, err.Error()
	if parts := syntaxError.FindStringSubmatch(problem); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		problem = parts[2]
	}
	switch {
	case strings.Contains(problem, "cannot start any token"):
		problem += "; indent with spaces and not tabs, and quote text that begins with @, % or `"
	case strings.Contains(problem, "UTF-"), strings.Contains(problem, "control characters"):
		problem += "; save the file as UTF-8"
	}
	p.fail(line, "not valid YAML: %s", problem)
}

// expandedSize measures n as if its aliases were written out, visiting each node
// once. An anchor comes before its aliases, so one that is not yet in sizes
// contains itself.
func (p *problems) expandedSize(n *yaml.Node, sizes map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		size, measured := sizes[n.Alias]
		if !measured {
			p.fail(n.Line, "the alias %s is inside its own anchor", quote(n.Value))
		}
		return size
	}
	const perNode = 8
	size := perNode + len(n.Value)
	for _, child := range n.Content {
		if size += p.expandedSize(child, sizes); size > maxExpanded && !p.failed() {
			p.tooExpanded(child)
		}
		if p.failed() {
			return 0
		}
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}

func (p *problems) tooExpanded(n *yaml.Node) {
	p.fail(n.Line, "with its aliases written out the file is over %d MiB", maxExpanded>>20)
}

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
