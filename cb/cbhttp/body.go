package cbhttp

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/flight"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

// follow hands the attempt over to resp's body, or finishes it if there is no
// more to learn. If running is false, the outcome has been counted already.
func (t *transport) follow(req *http.Request, resp *http.Response, attempt *guard.Attempt, running bool) {
	// Over HTTP/2 an empty body may still have its end or its trailers to come.
	running = running && (resp.ProtoMajor != 2 || resp.ContentLength != 0)
	if complete(req, resp) || !running && !ownContext(attempt.Context(), req.Context()) {
		attempt.Finish(nil)
		return
	}
	b := &body{inner: resp.Body, transport: t, request: req}
	b.call.Attempt = *attempt
	resp.Body = b
	if !running {
		// All that is left is to keep the timeout's context until the body is read.
		b.call.Settle(nil)
		return
	}
	if resp.ContentLength <= 0 {
		b.call.Shape = flight.Unsized
	}
	b.call.Attempt.Answered()
	t.recent.Watch(&b.call)
}

// complete reports whether the headers are the whole answer. After a 101 the body
// is the caller's own connection, and must keep its Write and CloseWrite.
func complete(req *http.Request, resp *http.Response) bool {
	return resp.Body == nil || resp.Body == http.NoBody || req.Method == http.MethodHead ||
		resp.StatusCode == http.StatusSwitchingProtocols
}

// body settles its call at the first of: its end, an error, Close, and the watch.
type body struct {
	inner     io.ReadCloser
	transport *transport
	request   *http.Request
	call      flight.Call
}

func (b *body) Read(p []byte) (int, error) {
	b.call.BeginRead()
	n, err := b.inner.Read(p)
	switch {
	case err == nil:
	case err == io.EOF || b.call.Settled():
		b.call.Finish(nil)
	default:
		b.call.Finish(b.transport.judgeError(b.request, err))
	}
	// This comes last, or a Close in between would take a broken body for a sound one.
	b.call.EndRead(n > 0)
	return n, err
}

// Close is a success, as the caller has had all that it wanted, unless it cuts
// short a Read on another goroutine. That is a cancellation.
func (b *body) Close() error {
	switch {
	case b.call.Settled():
	case !b.call.Waiting():
		b.call.Settle(nil)
	case report.PastDeadline(b.call.Attempt.Context()):
		b.call.Settle(context.DeadlineExceeded)
	default:
		b.call.Settle(context.Canceled)
	}
	defer b.call.Finish(nil)
	return b.inner.Close()
}

// A discarded response is read this far and for this long, to keep its connection.
const (
	drainBytes = 4 << 10
	drainTime  = 50 * time.Millisecond
)

// discard disposes of a response that a retry replaces.
func discard(resp *http.Response) {
	if resp == nil || resp.Body == nil {
		return
	}
	giveUp := time.AfterFunc(drainTime, func() { _ = resp.Body.Close() })
	_, _ = io.CopyN(io.Discard, resp.Body, drainBytes)
	if giveUp.Stop() {
		_ = resp.Body.Close()
	}
}
