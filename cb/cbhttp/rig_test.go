package cbhttp_test

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

const (
	site  = "http://shop.test"
	wait  = time.Minute
	lease = 5 * time.Second
)

// A world is a real server and a real transport, joined by pipes so that they run
// in virtual time. Requests to any host reach the one server.
type world struct {
	*testing.T
	http2    bool
	base     *http.Transport
	incoming chan net.Conn
	closed   chan struct{}

	requests, dials atomic.Int32
}

// inWorlds runs a test in virtual time, over HTTP/1.1 and over HTTP/2.
func inWorlds(t *testing.T, test func(*world)) {
	t.Run("http1", func(t *testing.T) { inWorld(t, false, test) })
	t.Run("http2", func(t *testing.T) { inWorld(t, true, test) })
}

func inWorld(t *testing.T, http2 bool, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		test(&world{T: t, http2: http2, incoming: make(chan net.Conn), closed: make(chan struct{})})
	})
}

// serve starts the server, and makes w.base.
func (w *world) serve(h http.Handler) {
	var protocols http.Protocols
	protocols.SetHTTP1(!w.http2)
	protocols.SetUnencryptedHTTP2(w.http2)
	server := &http.Server{Protocols: &protocols, ErrorLog: log.New(io.Discard, "", 0)}
	server.Handler = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.requests.Add(1)
		h.ServeHTTP(rw, r)
	})
	go func() { _ = server.Serve(w) }()
	w.base = &http.Transport{Protocols: &protocols, DialContext: func(context.Context, string, string) (net.Conn, error) {
		w.dials.Add(1)
		near, far := net.Pipe()
		w.incoming <- far
		return near, nil
	}}
	w.Cleanup(func() {
		synctest.Wait()
		_ = server.Close()
		w.base.CloseIdleConnections()
		time.Sleep(time.Hour)
	})
}

func (w *world) Accept() (net.Conn, error) {
	select {
	case conn := <-w.incoming:
		return conn, nil
	case <-w.closed:
		return nil, net.ErrClosed
	}
}

func (w *world) Close() error   { close(w.closed); return nil }
func (w *world) Addr() net.Addr { return &net.TCPAddr{} }

// shop misbehaves in the way that the path names.
func shop() http.Handler {
	mux := http.NewServeMux()
	begin := func(w http.ResponseWriter) {
		_, _ = io.WriteString(w, "x")
		w.(http.Flusher).Flush()
	}
	mux.HandleFunc("/ok", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "fine") })
	mux.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		code, _ := strconv.Atoi(r.PathValue("code"))
		for name, values := range r.URL.Query() {
			w.Header()[name] = values
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, "because")
	})
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/panic", func(http.ResponseWriter, *http.Request) { panic("out of stock") })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		begin(w)
		time.Sleep(time.Second)
		panic(http.ErrAbortHandler)
	})
	mux.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "100")
		begin(w)
		<-r.Context().Done()
	})
	mux.HandleFunc("/quiet", func(w http.ResponseWriter, r *http.Request) {
		begin(w)
		<-r.Context().Done()
	})
	mux.HandleFunc("/ticks/{n}", func(w http.ResponseWriter, r *http.Request) {
		for n, _ := strconv.Atoi(r.PathValue("n")); n > 0 && r.Context().Err() == nil; n-- {
			begin(w)
			time.Sleep(time.Second)
		}
	})
	return mux
}

func breaker(opts ...cb.Option) *cb.Breaker {
	return cb.Must(cb.New("shop", append([]cb.Option{cb.OpenFor(wait, wait), cb.Jitter(0)}, opts...)...))
}

func halfOpen(opts ...cb.Option) *cb.Breaker {
	b := breaker(opts...)
	b.Trip()
	time.Sleep(wait)
	return b
}

func stack(opts ...guard.Option) *guard.Stack { return cb.Must(guard.New("shop", opts...)) }

// An answer is a response, read to its end.
type answer struct {
	code   int
	header http.Header
	body   string
}

func request(ctx context.Context, method, path string, body io.Reader) *http.Request {
	return cb.Must(http.NewRequestWithContext(ctx, method, site+path, body))
}

func do(client *http.Client, req *http.Request) (answer, error) {
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body)}, err
}

func (w *world) get(rt http.RoundTripper, path string) (answer, error) {
	return do(&http.Client{Transport: rt}, request(w.Context(), http.MethodGet, path, nil))
}

func (w *world) mustGet(rt http.RoundTripper, path string) answer {
	w.Helper()
	got, err := w.get(rt, path)
	require.NoError(w, err)
	return got
}

// open returns a response's body unread.
func (w *world) open(ctx context.Context, rt http.RoundTripper, path string) io.ReadCloser {
	w.Helper()
	resp, err := rt.RoundTrip(request(ctx, http.MethodGet, path, nil))
	require.NoError(w, err)
	return resp.Body
}

// follow reads a response in the background, until it or ctx ends.
func (w *world) follow(ctx context.Context, rt http.RoundTripper, path string) {
	w.Helper()
	body := w.open(ctx, rt, path)
	go func() {
		defer body.Close()
		_, _ = io.Copy(io.Discard, body)
	}()
	synctest.Wait()
}

// outcomes is what b has counted once all is still, as successes, failures and ignored.
func outcomes(b *cb.Breaker) [3]uint64 {
	synctest.Wait()
	t := b.Totals()
	return [3]uint64{t.Successes, t.Failures, t.Ignored}
}

var none, success, failure, ignored = [3]uint64{}, [3]uint64{1, 0, 0}, [3]uint64{0, 1, 0}, [3]uint64{0, 0, 1}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
