package explore

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The explorer sees only what goes through internal/atom. This shows that the
// library has no other way to share memory or to wait.
func TestTheLibrarySynchronisesOnlyThroughAtom(t *testing.T) {
	// The cache of equal settings is off the call path, and any content is right.
	allowed := map[string]string{"template.go": `"sync/atomic"`}
	for _, dir := range []string{"bucket", "ring", "cb", "internal/clock", "internal/stripe"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", dir, "*.go"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			require.NoError(t, err)
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.ImportSpec:
					if imported := node.Path.Value; imported != allowed[filepath.Base(path)] {
						assert.NotRegexp(t, `sync|atomic`, imported, path)
					}
				case *ast.ChanType, *ast.GoStmt, *ast.SelectStmt, *ast.SendStmt:
					assert.Failf(t, "a channel or a goroutine", "%s has a %T", path, node)
				case *ast.UnaryExpr:
					assert.NotEqual(t, token.ARROW, node.Op, path)
				}
			}
		}
	}
}
