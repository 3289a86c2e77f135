package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need returns the path of a program. If it is not installed, Need skips the
// test, or fails it when the environment variable CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	// Debian keeps PostgreSQL's server programs off the PATH.
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program); len(paths) > 0 {
		return paths[len(paths)-1]
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed, and under CI no test may be skipped", program)
	}
	t.Skipf("skipped: %s is not installed", program)
	return ""
}
