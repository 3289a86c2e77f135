package rig

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// nobody is the user and group that PostgreSQL runs as under root, which it refuses to be.
const nobody = 65534

// Postgres is a running PostgreSQL server that trusts every connection.
type Postgres struct{ server }

// PostgresURL returns the URL of a Postgres, or of a proxy for one, at addr.
func PostgresURL(addr string) string {
	return "postgres://postgres@" + addr + "/postgres?sslmode=disable"
}

// StartPostgres makes an empty database and serves it, with any further
// command-line arguments. It takes a second or so: share it among subtests.
func StartPostgres(t testing.TB, args ...string) *Postgres {
	t.Helper()
	initdb, postgres := Need(t, "initdb"), Need(t, "postgres")

	// t.TempDir is inside a directory that another user may be unable to enter.
	dir, err := os.MkdirTemp("", "quickbreak-postgres-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	root := os.Geteuid() == 0
	if root {
		require.NoError(t, os.Chown(dir, nobody, nobody))
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := Tie(exec.Command(program, append([]string{"-D", dir}, args...)...))
		cmd.Dir = dir
		if root {
			runAs(cmd, nobody)
		}
		return cmd
	}

	output, err := command(initdb, "--username=postgres", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8").CombinedOutput()
	require.NoError(t, err, "%s", output)

	p := &Postgres{server{t: t, ready: "ready to accept connections", halt: syscall.SIGQUIT}}
	p.command = func() *exec.Cmd {
		own := []string{"-h", loopback, "-p", p.port, "-k", "", "-F"}
		return command(postgres, append(own, args...)...)
	}
	p.start()
	return p
}
