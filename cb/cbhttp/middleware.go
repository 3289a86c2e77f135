package cbhttp

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/flight"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Middleware puts b before a handler, and answers for it as [Reject] does while b
// rejects. A panic and any 5xx but 501 are failures. A 429 is ignored, so that one
// client over its quota cannot shut out the rest.
func Middleware(b *cb.Breaker, opts ...Option) func(http.Handler) http.Handler {
	return forBreaker(b, opts).middleware
}

// KeyedMiddleware is [Middleware] with a breaker for each key.
func KeyedMiddleware[K comparable](set *keyed.Set[K], key func(*http.Request) K, opts ...Option) func(http.Handler) http.Handler {
	return forSet(set, key, opts).middleware
}

// GuardedMiddleware is [Middleware] through the layers of a stack, which need not
// have a breaker: [guard.Bulkhead] sheds load at a fixed limit and [guard.Adaptive]
// at one that it learns. A request holds its slot until the handler returns, and
// is never retried.
func GuardedMiddleware(stack *guard.Stack, opts ...Option) func(http.Handler) http.Handler {
	return forStack(stack, opts).middleware
}

// TenantMiddleware caps the requests in flight for each key, such as a [ByHeader].
// Put it outside any other, so that one tenant's excess takes no shared slot.
func TenantMiddleware[K comparable](tenants *guard.Tenants[K], key func(*http.Request) K) func(http.Handler) http.Handler {
	if tenants == nil || key == nil {
		panic("cbhttp: the tenants or their key function is nil")
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			slot, err := tenants.Acquire(key(r))
			if err != nil {
				Reject(w, err)
				return
			}
			defer slot.Release()
			next.ServeHTTP(w, r)
		})
	}
}

// Reject answers 503 if err is a rejection by a breaker or any other layer, and
// reports whether it did. Retry-After is the wait that is left, rounded up to
// whole seconds, or 1 if that is unknown. The response names no breaker.
//
// A middleware around the handler ignores that 503, as breakers do each other's rejections.
func Reject(w http.ResponseWriter, err error) bool {
	if !guard.Refused(err) {
		return false
	}
	excuse(w)
	unavailable(w, cb.RetryAfter(err))
	return true
}

func unavailable(w http.ResponseWriter, wait time.Duration) {
	seconds := (max(wait, 1)-1)/time.Second + 1
	w.Header().Set("Retry-After", strconv.FormatInt(int64(seconds), 10))
	http.Error(w, http.StatusText(http.StatusServiceUnavailable), http.StatusServiceUnavailable)
}

var (
	errPanicked = cb.Mark(errors.New("cbhttp: the handler panicked"), cb.Failure)
	errExcused  = cb.Mark(errors.New("cbhttp: the request was turned away"), cb.Ignored)
)

func (s settings) middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(next, w, r) })
}

func (s *settings) serve(next http.Handler, w http.ResponseWriter, r *http.Request) {
	stack := s.stack
	if s.breaker != nil {
		stack = stack.On(s.breaker(r))
	}
	attempt, err := stack.Acquire(r.Context())
	if err != nil {
		excuse(w)
		unavailable(w, cb.RetryAfter(err))
		return
	}
	out := &writer{ResponseWriter: w, settings: s, request: r}
	out.call.Attempt, out.call.Shape = attempt, flight.Served
	ctx := attempt.Context()
	if ownContext(ctx, r.Context()) {
		r = r.WithContext(ctx)
		// The server removes the files of a form only if it is on its own request.
		defer func() { out.request.MultipartForm, out.request.Pattern = r.MultipartForm, r.Pattern }()
	}

	err = errPanicked
	defer func() {
		// A proxy panics with ErrAbortHandler when its client goes away.
		if err == errPanicked && ctx.Err() == context.Canceled { //nolint:errorlint // both are bare
			err = context.Canceled
		}
		out.call.Finish(err)
	}()
	next.ServeHTTP(out, r)
	err = out.conclude(ctx)
}
