package cbgrpc

import (
	"context"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Interceptors has the four interceptors as methods, for a program that builds its
// own chains. [DialOptions], [ServerOptions] and their kin install them.
type Interceptors struct {
	stack *guard.Stack
	// guarded is false while the stack is an empty one of our own, which cannot retry.
	guarded bool
	// breaker returns a call's breaker. If it is nil, the stack's own is used.
	breaker    func(context.Context, Call) *cb.Breaker
	classify   func(error) cb.Outcome
	idempotent func(method string) bool
}

// New returns interceptors that send calls through b.
func New(b *cb.Breaker, opts ...Option) *Interceptors {
	if b == nil {
		panic("cbgrpc: the breaker is nil")
	}
	return build(cb.Must(guard.New(b.Name())), func(context.Context, Call) *cb.Breaker { return b }, opts)
}

// NewKeyed returns interceptors with a breaker for each key, such as [ByMethod].
func NewKeyed[K comparable](set *keyed.Set[K], key func(context.Context, Call) K, opts ...Option) *Interceptors {
	if set == nil || key == nil {
		panic("cbgrpc: the set or its key function is nil")
	}
	return build(cb.Must(guard.New(set.Name())), func(ctx context.Context, c Call) *cb.Breaker { return set.Get(key(ctx, c)) }, opts)
}

// NewGuarded returns interceptors that send calls through every layer of a stack.
// A stream has no timeout and no retry, and holds its slots until it ends.
func NewGuarded(stack *guard.Stack, opts ...Option) *Interceptors { return build(stack, nil, opts) }

func build(stack *guard.Stack, breaker func(context.Context, Call) *cb.Breaker, opts []Option) *Interceptors {
	i := &Interceptors{stack: stack, guarded: breaker == nil, breaker: breaker, idempotent: DeclaredIdempotent}
	for _, opt := range opts {
		opt(i)
	}
	if i.stack == nil || i.idempotent == nil {
		panic("cbgrpc: the stack or the function given to Idempotent is nil")
	}
	return i
}

// Option is one setting of the interceptors.
type Option func(*Interceptors)

// Classify replaces [Outcome], and has the last word over the classifiers of the
// breaker and the stack. It is never given nil, a local rejection, or the error
// of a call that its caller has cancelled.
func Classify(judge func(error) cb.Outcome) Option {
	return func(i *Interceptors) { i.classify = judge }
}

// Guard puts the layers of stack around the breaker or the keyed set, which
// takes the place of the stack's own breaker.
func Guard(stack *guard.Stack) Option {
	return func(i *Interceptors) { i.stack, i.guarded = stack, true }
}

// Idempotent says which unary methods a client's stack may retry, by their full
// names, such as "/shop.Orders/Get". The default is [DeclaredIdempotent]: even a
// call that ends in Unavailable may have been carried out.
func Idempotent(safe func(method string) bool) Option {
	return func(i *Interceptors) { i.idempotent = safe }
}

// exempt lets health checks tell the truth about a server, whatever the breaker thinks.
func exempt(method string) bool { return strings.HasPrefix(method, "/grpc.health.v1.Health/") }
