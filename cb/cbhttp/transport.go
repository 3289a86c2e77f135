package cbhttp

import (
	"context"
	"net/http"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/flight"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Transport sends requests through b and then base, or http.DefaultTransport if
// base is nil. A rejected request is not sent, and its error matches [cb.ErrOpen].
// A healthy request adds no blocking, and one allocation if the response has a body.
func Transport(base http.RoundTripper, b *cb.Breaker, opts ...Option) http.RoundTripper {
	return newTransport(base, forBreaker(b, opts))
}

// KeyedTransport is [Transport] with a breaker for each key, such as [ByHost].
func KeyedTransport[K comparable](base http.RoundTripper, set *keyed.Set[K], key func(*http.Request) K, opts ...Option) http.RoundTripper {
	return newTransport(base, forSet(set, key, opts))
}

// GuardedTransport is [Transport] through every layer of a stack. The timeout and
// the slots last until the response's body ends. Only an idempotent request whose
// body can be replayed is retried, and the caller gets the last attempt's answer.
func GuardedTransport(base http.RoundTripper, stack *guard.Stack, opts ...Option) http.RoundTripper {
	return newTransport(base, forStack(stack, opts))
}

type transport struct {
	settings
	base   http.RoundTripper
	recent *flight.Recent
}

func newTransport(base http.RoundTripper, s settings) *transport {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{settings: s, base: base, recent: flight.NewRecent()}
}

// CloseIdleConnections lets the client's method of that name reach the base.
func (t *transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

func (t *transport) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	stack := t.stack
	if t.breaker != nil {
		stack = stack.On(t.breaker(req))
	}
	if !repeatable(req) {
		stack = stack.Retryable(false)
	}
	var attempt guard.Attempt
	// The two closures are alike, but only the pool's is allocated.
	if stack.Pooled() {
		resp, attempt, err = guard.OpenPooled(req.Context(), stack, func(ctx context.Context, n int) (*http.Response, error) {
			return t.send(ctx, req, n)
		}, discard)
	} else {
		resp, attempt, err = guard.Open(req.Context(), stack, func(ctx context.Context, n int) (*http.Response, error) {
			return t.send(ctx, req, n)
		}, discard)
	}
	if resp == nil {
		attempt.Finish(err)
		if attempt.Number() == 0 && req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, original(err)
	}
	t.follow(req, resp, &attempt, err == nil)
	return resp, nil
}

// send makes the nth attempt. A response that is no success comes with an error.
func (t *transport) send(ctx context.Context, req *http.Request, n int) (*http.Response, error) {
	out, upload, err := outgoing(ctx, req, n)
	if err != nil {
		return nil, cb.Mark(err, cb.Ignored)
	}
	resp, err := t.base.RoundTrip(out)
	switch {
	case err != nil && upload != nil && upload.broke() && !report.PastDeadline(ctx):
		return nil, cb.Mark(err, cb.Ignored)
	case err != nil:
		return nil, t.judgeError(out, err)
	case resp == nil:
		return nil, errNoResponse
	}
	if out != req && resp.Request == out {
		resp.Request = req
	}
	return resp, t.judgeResponse(resp)
}
