package main

import (
	"strings"
	"testing"
)

// quickbreak runs a command line, and returns its standard output.
func quickbreak(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	parser := newParser(t.Context(), &console{in: strings.NewReader(""), out: &out, err: t.Output()})
	err := run(parser, args)
	return out.String(), err
}
