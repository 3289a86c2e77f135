package http_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/integration/internal/drill"
)

// counting is a base transport that counts what reaches it.
type counting struct {
	*http.Transport
	sent atomic.Int64
}

func (c *counting) RoundTrip(r *http.Request) (*http.Response, error) {
	c.sent.Add(1)
	return c.Transport.RoundTrip(r)
}

// overTLS runs a test against a server that speaks HTTP/1.1, then HTTP/2.
func overTLS(t *testing.T, handler func() http.Handler, test func(*testing.T, *httptest.Server)) {
	for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(proto, func(t *testing.T) {
			h := handler()
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, proto, r.Proto)
				h.ServeHTTP(w, r)
			}))
			server.EnableHTTP2 = proto == "HTTP/2.0"
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.StartTLS()
			t.Cleanup(server.Close)
			test(t, server)
		})
	}
}

func download() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		_, _ = w.Write(make([]byte, 20_000))
	})
}

func TestOutageAndRecovery(t *testing.T) {
	overTLS(t, download, func(t *testing.T, server *httptest.Server) {
		drill.Run(t, server.Listener.Addr().String(), func(t *testing.T, addr string, b *cb.Breaker) drill.Client {
			base := &counting{Transport: server.Client().Transport.(*http.Transport).Clone()}
			t.Cleanup(base.CloseIdleConnections)
			transport := cbhttp.Transport(base, b)
			return drill.Client{
				Sent:      base.sent.Load,
				Call:      func(within time.Duration) error { return fetch(transport, addr, within) },
				Reachable: func() bool { return fetch(base, addr, time.Second) == nil },
			}
		})
	})
}

func fetch(transport http.RoundTripper, addr string, within time.Duration) error {
	resp, err := (&http.Client{Transport: transport, Timeout: within}).Get("https://" + addr)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}
