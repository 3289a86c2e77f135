package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPublishesBothPagesOrNeither(t *testing.T) {
	const stale = "top\n<!-- figures -->\nstale\n<!-- /figures -->\nend\n"
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("docs", 0o755))
	write := func(path, text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o644)) }
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	var results string
	for _, load := range []string{"healthy", "failing", "open"} {
		results += fmt.Sprintf("BenchmarkCore/window=time/api=allow/case=%s/impl=quickbreak 1 5 ns/op\n", load)
	}
	write("results.txt", results)
	write("README.md", stale)
	write("docs/performance.md", "no markers")

	require.ErrorContains(t, publish("results.txt", "."), "performance.md: want one line <!-- figures -->")
	assert.Equal(t, stale, read("README.md"))

	write("docs/performance.md", stale)
	require.NoError(t, publish("results.txt", "."))
	assert.Regexp(t, `(?s)^top\n.*\| Healthy \| 5.00 \|.*\(docs/img/throughput.png\).*\nend\n$`, read("README.md"))
	assert.Contains(t, read("docs/performance.md"), "### Core")
	assert.NotContains(t, read("docs/performance.md"), "stale")
	assert.FileExists(t, filepath.Join("docs", "img", "throughput.png"))
}
