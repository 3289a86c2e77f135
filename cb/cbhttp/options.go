package cbhttp

import (
	"net/http"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Option is one setting of a transport or a middleware.
type Option func(*settings)

// Classify replaces [Outcome], and has the last word over the classifiers of the
// breaker and the stack. It is given a response at its headers, or an error from
// the transport or from reading a body, but never both, nor a cancellation or a
// rejection. It must not read the body. In a middleware the response has only
// StatusCode, Header and Request.
func Classify(judge func(*http.Response, error) cb.Outcome) Option {
	return func(s *settings) { s.classify = judge }
}

// Guard puts the layers of stack around the breaker or the keyed set, which
// takes the place of the stack's own breaker.
func Guard(stack *guard.Stack) Option {
	return func(s *settings) { s.stack = stack }
}

type settings struct {
	stack *guard.Stack
	// breaker returns a request's breaker, or nil for the stack's own.
	breaker  func(*http.Request) *cb.Breaker
	classify func(*http.Response, error) cb.Outcome
}

func forBreaker(b *cb.Breaker, opts []Option) settings {
	if b == nil {
		panic("cbhttp: the breaker is nil")
	}
	return newSettings(cb.Must(guard.New(b.Name())), func(*http.Request) *cb.Breaker { return b }, opts)
}

func forSet[K comparable](set *keyed.Set[K], key func(*http.Request) K, opts []Option) settings {
	if set == nil || key == nil {
		panic("cbhttp: the set or its key function is nil")
	}
	return newSettings(cb.Must(guard.New(set.Name())), func(r *http.Request) *cb.Breaker { return set.Get(key(r)) }, opts)
}

func forStack(stack *guard.Stack, opts []Option) settings { return newSettings(stack, nil, opts) }

func newSettings(stack *guard.Stack, breaker func(*http.Request) *cb.Breaker, opts []Option) settings {
	s := settings{stack: stack, breaker: breaker}
	for _, opt := range opts {
		opt(&s)
	}
	if s.stack == nil {
		panic("cbhttp: the stack is nil")
	}
	return s
}
