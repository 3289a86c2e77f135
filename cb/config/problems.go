package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error is one mistake in a file. Those of one file are joined, in order of line.
type Error struct {
	File string
	// Line counts from 1, and is 0 for a mistake in the file as a whole.
	Line    int
	Problem string
}

func (e *Error) Error() string { return place(e.File, e.Line) + e.Problem }

// Notice is something in a file that loads, but not quite as it is written.
type Notice struct {
	File string
	Line int
	Text string
}

func (n Notice) String() string { return place(n.File, n.Line) + n.Text }

func place(file string, line int) string {
	if line == 0 {
		return file + ": "
	}
	return fmt.Sprintf("%s:%d: ", file, line)
}

const maxErrors = 20

// problems collects what there is to say about a file.
type problems struct {
	file    string
	errors  []*Error
	notices []Notice
}

func (p *problems) failed() bool { return len(p.errors) > 0 }

func (p *problems) full() bool { return len(p.errors) >= maxErrors }

func (p *problems) fail(line int, format string, args ...any) {
	if p.full() {
		return
	}
	e := Error{p.file, line, fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(p.errors, func(known *Error) bool { return *known == e }) {
		p.errors = append(p.errors, &e)
	}
}

func (p *problems) note(line int, format string, args ...any) {
	p.notices = append(p.notices, Notice{p.file, line, fmt.Sprintf(format, args...)})
}

func (p *problems) err() error {
	slices.SortStableFunc(p.errors, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, e := range p.errors {
		all = append(all, e)
	}
	if p.full() {
		all = append(all, &Error{File: p.file, Problem: fmt.Sprintf("stopped after %d mistakes", maxErrors)})
	}
	return errors.Join(all...)
}

func (p *problems) sortedNotices() []Notice {
	slices.SortFunc(p.notices, func(a, b Notice) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	})
	return slices.Compact(p.notices)
}

// unknown reports a key that is none of those known, and names the nearest.
func (p *problems) unknown(line int, key string, known []string) {
	if p.full() {
		return
	}
	if near := nearest(key, known); near != "" {
		p.fail(line, "unknown key %s; did you mean %s?", quote(key), near)
	} else {
		p.fail(line, "unknown key %s, want one of %s", quote(key), strings.Join(known, ", "))
	}
}

const longestQuote = 80

// nearest returns the known word of which word is likely a misspelling, if any.
func nearest(word string, known []string) (near string) {
	if len(word) > longestQuote {
		return ""
	}
	word = relax(word)
	least := min(len(word)/4+2, 4)
	for _, k := range known {
		if d := levenshtein.ComputeDistance(word, relax(k)); d < least {
			near, least = k, d
		}
	}
	return near
}

// quote makes text from a file fit for a message.
func quote(text string) string {
	if len(text) > longestQuote {
		return fmt.Sprintf("%.*q…", longestQuote, text)
	}
	return fmt.Sprintf("%q", text)
}

// relax returns the form in which keys and choices are compared.
func relax(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}
