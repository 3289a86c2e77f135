package rig

import (
	"os"
	"os/exec"
	"testing"
)

// Redis is a running redis-server. It saves nothing, so it restarts empty.
type Redis struct{ server }

// StartRedis starts a redis-server, with any further command-line arguments.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	program, dir := Need(t, "redis-server"), t.TempDir()
	r := &Redis{server{t: t, ready: "Ready to accept connections", halt: os.Kill}}
	r.command = func() *exec.Cmd {
		own := []string{"--bind", loopback, "--port", r.port, "--dir", dir, "--save", ""}
		return Tie(exec.Command(program, append(own, args...)...))
	}
	r.start()
	return r
}
