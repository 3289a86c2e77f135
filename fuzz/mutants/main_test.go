package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryMutantStillApplies(t *testing.T) {
	root, err := moduleRoot()
	require.NoError(t, err)
	names := map[string]bool{}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			assert.False(t, names[m.name], "the name is taken")
			names[m.name] = true
			assert.NotEqual(t, m.find, m.replace)
			text, err := m.apply(root)
			require.NoError(t, err)
			_, err = parser.ParseFile(token.NewFileSet(), m.file, text, 0)
			assert.NoError(t, err)
		})
	}
}

func TestOnlyAFailingTestIsACatch(t *testing.T) {
	own := &harness{name: "own tests", pkg: "./bucket", tests: "Example"}
	for name, tt := range map[string]struct{ find, replace, want string }{
		"harmless": {"// Kind is", "// A Kind is", "no harness catches harmless"},
		"broken":   {"type Kind uint8", "type Kind nothing", "undefined: nothing"},
		"outdated": {"no such text", "", "0 times, want once"},
	} {
		var out strings.Builder
		bug := mutant{name, own, "bucket/counts.go", tt.find, tt.replace}
		assert.ErrorContains(t, hunt(&out, []mutant{bug}, nil, false), tt.want)
	}
}

func TestChoose(t *testing.T) {
	chosen, err := choose("^stall/")
	require.NoError(t, err)
	assert.Equal(t, "cb/stall.go", chosen[0].file)

	_, err = choose("nothing-is-called-this")
	assert.ErrorContains(t, err, "see -list")
	_, err = choose("(")
	assert.ErrorContains(t, err, "-run")
}
