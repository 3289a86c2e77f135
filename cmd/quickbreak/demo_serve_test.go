package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb/admin"
)

func TestDemoServesALivePageUntilInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out, in := io.Pipe()
	done := make(chan error, 1)
	go func() {
		defer in.Close()
		done <- run(newParser(ctx, &console{out: in, err: io.Discard}), []string{"demo", "--serve"})
	}()
	first, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	go func() { _, _ = io.Copy(io.Discard, out) }()
	address := strings.TrimSpace(strings.TrimPrefix(first, "The control page is at "))
	require.Regexp(t, `^http://127\.0\.0\.1:\d+/$`, address)

	_, err = quickbreak(t, "ctl", "--url", address, "force-open", "inventory")
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		text, err := quickbreak(t, "ctl", "--url", address, "--json", "show", "inventory")
		require.NoError(c, err)
		var d admin.Detail
		require.NoError(c, json.Unmarshal([]byte(text), &d))
		assert.Positive(c, d.Breaker.Stats.Total.Rejected)
	}, 20*time.Second, 20*time.Millisecond)

	interrupt()
	require.NoError(t, <-done)
}

func TestDemoTakesActionsOnlyUnderALoopbackName(t *testing.T) {
	for host, want := range map[string]bool{"127.0.0.1:80": true, "localhost:8080": true, "localhost.example:80": false} {
		_, ok := fromLoopback(&http.Request{Host: host})
		assert.Equal(t, want, ok, host)
	}
}

func TestDemoRefusesAPortThatItCannotUse(t *testing.T) {
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	port := strconv.Itoa(taken.Listener.Addr().(*net.TCPAddr).Port)
	_, err := quickbreak(t, "demo", "--serve", "--port", port)
	require.ErrorContains(t, err, "listen tcp 127.0.0.1:"+port)
	_, err = quickbreak(t, "demo", "--port", port)
	require.ErrorContains(t, err, "there is no --serve")
}
