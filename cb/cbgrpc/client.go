package cbgrpc

import (
	"context"

	"google.golang.org/grpc"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// DialOptions sends a client's unary calls and streams through b.
func DialOptions(b *cb.Breaker, opts ...Option) []grpc.DialOption {
	return New(b, opts...).dialOptions()
}

// KeyedDialOptions is [DialOptions] with a breaker for each key; see [NewKeyed].
func KeyedDialOptions[K comparable](set *keyed.Set[K], key func(context.Context, Call) K, opts ...Option) []grpc.DialOption {
	return NewKeyed(set, key, opts...).dialOptions()
}

// GuardedDialOptions is [DialOptions] through a stack; see [NewGuarded] and [Idempotent].
func GuardedDialOptions(stack *guard.Stack, opts ...Option) []grpc.DialOption {
	return NewGuarded(stack, opts...).dialOptions()
}

func (i *Interceptors) dialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(i.UnaryClient), grpc.WithChainStreamInterceptor(i.StreamClient)}
}

// UnaryClient is a grpc.UnaryClientInterceptor. On a healthy call it allocates
// only for a stack's timeout.
func (i *Interceptors) UnaryClient(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if exempt(method) {
		return invoke(ctx, method, req, reply, cc, opts...)
	}
	stack := i.stack
	if i.breaker != nil {
		stack = stack.On(i.breaker(ctx, Call{method, cc}))
	}
	if i.guarded && !i.idempotent(method) {
		stack = stack.Retryable(false)
	}
	_, err := guard.Run(ctx, stack, func(ctx context.Context, _ int) (none struct{}, err error) {
		if err = invoke(ctx, method, req, reply, cc, opts...); err != nil {
			err = i.judged(ctx, err, Outcome)
		}
		return none, err
	}, nil)
	if err != nil {
		return asStatus(ctx, err)
	}
	return nil
}
