package http_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// A chain is a client, a reverse proxy and a server, with one breaker in both
// transports and before both handlers.
type chain struct {
	breaker *cb.Breaker
	client  *http.Client
	proxy   *httptest.Server
}

func startChain(t *testing.T, h http.HandlerFunc) chain {
	b := cb.Must(cb.New("chain"))
	layers := cbhttp.Guard(cb.Must(guard.New("chain", guard.Timeout(time.Minute), guard.Retry(), guard.Bulkhead(10))))
	base := &http.Transport{}
	t.Cleanup(base.CloseIdleConnections)

	server := httptest.NewServer(cbhttp.Middleware(b)(h))
	t.Cleanup(server.Close)
	reverse := httputil.NewSingleHostReverseProxy(cb.Must(url.Parse(server.URL)))
	reverse.Transport, reverse.ErrorLog = cbhttp.Transport(base, b, layers), log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(cbhttp.Middleware(b, layers)(reverse))
	t.Cleanup(proxy.Close)
	return chain{b, &http.Client{Transport: cbhttp.Transport(base, b)}, proxy}
}

func requireTotals(t *testing.T, b *cb.Breaker, want cb.Totals) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, want, b.Totals()) }, 10*time.Second, time.Millisecond)
}

func TestAWebSocketPassesThrough(t *testing.T) {
	c := startChain(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if !assert.NoError(t, err) {
			return
		}
		stream := websocket.NetConn(r.Context(), conn, websocket.MessageText)
		defer stream.Close()
		_, _ = io.Copy(stream, stream)
	})
	conn, _, err := websocket.Dial(t.Context(), c.proxy.URL, &websocket.DialOptions{HTTPClient: c.client}) //nolint:bodyclose // the connection owns it
	require.NoError(t, err)
	for _, word := range []string{"one", "two"} {
		require.NoError(t, conn.Write(t.Context(), websocket.MessageText, []byte(word)))
		_, echo, err := conn.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, word, string(echo))
	}
	require.NoError(t, conn.Close(websocket.StatusNormalClosure, ""))
	requireTotals(t, c.breaker, cb.Totals{Successes: 4})
}

func TestAnUpgradedConnectionCanBeHalfClosed(t *testing.T) {
	c := startChain(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffers, err := w.(http.Hijacker).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: count\r\n\r\n")
		n, _ := io.Copy(io.Discard, buffers)
		fmt.Fprint(conn, n)
	})
	req := cb.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, c.proxy.URL, nil))
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"count"}}
	resp, err := c.client.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	fmt.Fprint(resp.Body.(io.Writer), "hello")
	require.NoError(t, resp.Body.(interface{ CloseWrite() error }).CloseWrite())
	assert.Equal(t, "5", string(cb.Must(io.ReadAll(resp.Body))))
}

// readInStep fails, by its timeout, unless each event arrives before the next is written.
func readInStep(t *testing.T, client *http.Client, url string, next chan<- struct{}) {
	client.Timeout = 10 * time.Second
	resp, err := client.Get(url)
	require.NoError(t, err)
	defer resp.Body.Close()
	lines, events := bufio.NewScanner(resp.Body), 0
	for ; lines.Scan(); events++ {
		next <- struct{}{}
	}
	require.NoError(t, lines.Err())
	assert.Equal(t, 3, events)
}

func TestAFlushedStreamPassesThrough(t *testing.T) {
	next := make(chan struct{})
	events := func(w http.ResponseWriter, r *http.Request) {
		for i := range 3 {
			fmt.Fprintln(w, "data:", i)
			w.(http.Flusher).Flush()
			select {
			case <-next:
			case <-r.Context().Done():
			}
		}
	}
	c := startChain(t, events)
	readInStep(t, c.client, c.proxy.URL, next)
	requireTotals(t, c.breaker, cb.Totals{Successes: 4})

	overTLS(t, func() http.Handler { return cbhttp.Middleware(c.breaker)(http.HandlerFunc(events)) }, func(t *testing.T, server *httptest.Server) {
		readInStep(t, &http.Client{Transport: cbhttp.Transport(server.Client().Transport, c.breaker)}, server.URL, next)
	})
	requireTotals(t, c.breaker, cb.Totals{Successes: 8})
}

func TestAClientsBadUploadDoesNotCountAgainstAProxysBackend(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	b := cb.Must(cb.New("backend", cb.Consecutive(1)))
	reverse := httputil.NewSingleHostReverseProxy(cb.Must(url.Parse(server.URL)))
	reverse.Transport, reverse.ErrorLog = cbhttp.Transport(server.Client().Transport, b), log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(reverse)
	defer proxy.Close()

	conn := cb.Must(net.Dial("tcp", proxy.Listener.Addr().String()))
	defer conn.Close()
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: shop\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\nnot a length\r\n")
	requireTotals(t, b, cb.Totals{Ignored: 1})
}
