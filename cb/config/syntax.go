package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// documents returns the root of each YAML document that is not empty.
func (p *problems) documents(data []byte) (roots []*yaml.Node) {
	if utf8.Valid(data) {
		// Text pasted from a web page has no-break spaces, which to YAML are letters.
		data = bytes.ReplaceAll(data, []byte("\u00a0"), []byte(" "))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	m := meter{problems: p, limit: expansionLimit(len(data)), anchors: map[*yaml.Node]int{}}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots
		} else if err != nil {
			p.badSyntax(err, data)
			return nil
		}
		root := document.Content[0]
		if m.measure(root); p.failed() {
			return nil
		}
		if root = resolve(root); !isNull(root) {
			roots = append(roots, root)
		}
	}
}

var (
	syntaxError   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)'`)
)

// badSyntax adds the usual cause to the parser's error, and a line where it has none.
func (p *problems) badSyntax(err error, data []byte) {
	line, problem := 1, err.Error()
	if parts := syntaxError.FindStringSubmatch(problem); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		line, problem = max(line, 1), parts[2]
	}
	lineAt := func(offset int) int { return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n")) }
	switch anchor := unknownAnchor.FindStringSubmatch(problem); {
	case anchor != nil:
		line = lineAt(bytes.Index(data, []byte("*"+anchor[1])))
	case strings.Contains(problem, "cannot start any token"):
		problem += "; a line cannot be indented with a tab, and text cannot begin with `, @ or % unless it is quoted"
	case strings.Contains(problem, "UTF-"), strings.Contains(problem, "control characters"):
		problem += "; save the file as UTF-8"
		line = lineAt(bytes.IndexFunc(data, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }))
	case strings.HasPrefix(problem, "did not find expected"):
		problem += "; check the indents and brackets from this line on"
	}
	p.fail(line, "not valid YAML: %s", problem)
}

// expansionLimit bounds a file's size with its aliases written out, and so the work
// of everything that follows them. No file without aliases reaches it.
func expansionLimit(size int) int { return min(1<<20+100*size, 16*MaxSize) }

// A meter adds up nodes as if their aliases were written out, visiting each once.
type meter struct {
	*problems
	total, limit int
	anchors      map[*yaml.Node]int
}

func (m *meter) measure(n *yaml.Node) {
	const perNode = 8
	before := m.total
	if n.Kind != yaml.AliasNode {
		m.total += perNode + len(n.Value)
	} else if size, measured := m.anchors[n.Alias]; measured {
		m.total += size
	} else {
		// An anchor comes before its aliases, so this one is still being measured.
		m.fail(n.Line, "the alias %s is inside its own anchor", quote(n.Value))
	}
	if m.total > m.limit {
		m.fail(n.Line, "with its aliases written out the file is over %d MiB, the limit for one of its size", m.limit>>20)
	}
	for i := 0; i < len(n.Content) && !m.failed(); i++ {
		m.measure(n.Content[i])
	}
	if n.Anchor != "" {
		m.anchors[n] = m.total - before
	}
}
