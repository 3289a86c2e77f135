package cbhttp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
)

var errNoResponse = errors.New("cbhttp: the base transport returned neither a response nor an error")

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// repeatable reports whether sending req twice is both harmless and possible.
func repeatable(req *http.Request) bool {
	if hasBody(req) && req.GetBody == nil {
		return false
	}
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		return true
	}
	// As in net/http, an entry with no value counts, though it is not sent.
	_, keyed := req.Header["Idempotency-Key"]
	_, xKeyed := req.Header["X-Idempotency-Key"]
	return keyed || xKeyed
}

// ownContext reports whether an attempt's context is not its caller's. Contexts
// need not be comparable, but a timeout always brings a channel of its own.
func ownContext(attempt, caller context.Context) bool { return attempt.Done() != caller.Done() }

// outgoing returns what to send for the nth attempt at req, which it leaves
// unchanged, and the upload if the body is one.
func outgoing(ctx context.Context, req *http.Request, n int) (*http.Request, *upload, error) {
	switch {
	case hasBody(req) && n > 1:
		body, err := req.GetBody()
		if err != nil {
			return nil, nil, fmt.Errorf("cbhttp: replaying the request's body: %w", err)
		}
		out := req.WithContext(ctx)
		out.Body = body
		return out, nil, nil
	case hasBody(req) && req.GetBody == nil && !isFile(req.Body):
		u := &upload{ReadCloser: req.Body, request: *req.WithContext(ctx)}
		u.request.Body = u
		return &u.request, u, nil
	case ownContext(ctx, req.Context()):
		return req.WithContext(ctx), nil, nil
	}
	return req, nil, nil
}

// isFile spares a file the wrapping that would hide it from sendfile.
func isFile(body io.Reader) bool {
	_, ok := body.(*os.File)
	return ok
}

// An upload is a request's body from a source that can break. That fails the
// request through no fault of the server's: behind a proxy, any client could
// otherwise open the breaker by sending half a body.
type upload struct {
	io.ReadCloser
	request        http.Request
	closed, failed atomic.Bool
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	// Once the transport has given up and closed the source, an error is its doing.
	if err != nil && err != io.EOF && !u.closed.Load() {
		u.failed.Store(true)
	}
	return n, err
}

func (u *upload) Close() error {
	u.closed.Store(true)
	return u.ReadCloser.Close()
}

func (u *upload) broke() bool { return u.failed.Load() }
