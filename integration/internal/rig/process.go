package rig

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = time.Minute
	// portAttempts allows for another program taking a port that was just found free.
	portAttempts = 5
)

// FreePort returns a loopback port on which nothing was listening just now.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", loopback+":0")
	require.NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// A server is a program that listens on a port and can be stopped and started again.
type server struct {
	t    testing.TB
	port string
	// command returns the program to run, ready is what it logs once it listens,
	// and halt is the signal that ends it and its children at once.
	command func() *exec.Cmd
	ready   string
	halt    os.Signal

	running *exec.Cmd
}

// Addr returns the server's host and port.
func (s *server) Addr() string { return net.JoinHostPort(loopback, s.port) }

// Kill ends the server abruptly, and returns once it has gone.
func (s *server) Kill() {
	if s.running != nil {
		_ = s.running.Process.Signal(s.halt)
		_ = s.running.Wait()
		s.running = nil
	}
}

// Restart kills the server if it is running, and starts it on the same port.
func (s *server) Restart() {
	s.t.Helper()
	s.Kill()
	require.NoError(s.t, s.launch())
}

func (s *server) start() {
	s.t.Helper()
	s.t.Cleanup(s.Kill)
	var err error
	for range portAttempts {
		s.port = FreePort(s.t)
		if err = s.launch(); err == nil {
			return
		}
	}
	require.NoError(s.t, err)
}

// launch waits for the program's own word that it is ready. Dialling the port
// instead could reach some other program that got there first.
func (s *server) launch() error {
	cmd := s.command()
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	timeout := time.AfterFunc(startTimeout, func() { _ = cmd.Process.Signal(s.halt) })
	defer timeout.Stop()

	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		fmt.Fprintln(&log, lines.Text())
		if strings.Contains(lines.Text(), s.ready) {
			s.running = cmd
			go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the program
			return nil
		}
	}
	return errors.Join(fmt.Errorf("%s did not start:\n%s", cmd.Path, &log), cmd.Wait())
}
