package cbgrpc

import (
	"context"

	"google.golang.org/grpc"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/flight"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// ServerOptions puts b before a server's handlers. Their errors are judged by
// [Outcome], except that ResourceExhausted is ignored, so that one client over its
// quota cannot shut out the rest. A breaker's rejection that a handler returns
// from a call of its own becomes Unavailable, and is ignored too.
func ServerOptions(b *cb.Breaker, opts ...Option) []grpc.ServerOption {
	return New(b, opts...).serverOptions()
}

// KeyedServerOptions is [ServerOptions] with a breaker for each key; see [NewKeyed].
func KeyedServerOptions[K comparable](set *keyed.Set[K], key func(context.Context, Call) K, opts ...Option) []grpc.ServerOption {
	return NewKeyed(set, key, opts...).serverOptions()
}

// GuardedServerOptions is [ServerOptions] through a stack, which need not have a
// breaker: [guard.Bulkhead] sheds load at a fixed limit and [guard.Adaptive] at one
// that it learns. A handler is never retried.
func GuardedServerOptions(stack *guard.Stack, opts ...Option) []grpc.ServerOption {
	return NewGuarded(stack, opts...).serverOptions()
}

func (i *Interceptors) serverOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(i.UnaryServer), grpc.ChainStreamInterceptor(i.StreamServer)}
}

// UnaryServer is a grpc.UnaryServerInterceptor. On a healthy call it allocates
// only for a stack's timeout.
func (i *Interceptors) UnaryServer(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if exempt(info.FullMethod) {
		return handle(ctx, req)
	}
	stack := i.stack
	if i.breaker != nil {
		stack = stack.On(i.breaker(ctx, Call{Method: info.FullMethod}))
	}
	admitted := false
	reply, err := guard.Run(ctx, stack.Retryable(false), func(ctx context.Context, _ int) (any, error) {
		admitted = true
		reply, err := handle(ctx, req)
		if err != nil {
			err = i.judged(ctx, err, serverOutcome)
		}
		return reply, err
	}, nil)
	switch {
	case err == nil:
		return reply, nil
	case admitted:
		return reply, asStatus(ctx, err)
	}
	return nil, turnAway(ctx, err)
}

// StreamServer is a grpc.StreamServerInterceptor. The stream is settled when its
// handler returns.
func (i *Interceptors) StreamServer(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if exempt(info.FullMethod) {
		return handle(srv, stream)
	}
	ctx := stream.Context()
	attempt, err := i.acquireStream(ctx, Call{Method: info.FullMethod})
	if err != nil {
		return turnAway(ctx, err)
	}
	s := &serverStream{ServerStream: stream}
	s.call.Attempt, s.call.Shape = attempt, flight.Stream
	verdict := errPanicked
	defer func() { s.call.Finish(verdict) }()

	s.call.Opened()
	if attempt.Probe() {
		stream = s
	}
	err = handle(srv, stream)
	verdict = i.judged(ctx, err, serverOutcome)
	return asStatus(ctx, cb.Unmark(err))
}

// serverStream notes that a probe has sent something, which frees its slot and
// makes it a success if its client then hangs up.
type serverStream struct {
	grpc.ServerStream
	call flight.Call
}

func (s *serverStream) SendMsg(m any) error {
	s.call.BeginRead()
	err := s.ServerStream.SendMsg(m)
	s.call.EndRead(err == nil)
	s.call.Heard()
	return err
}

// TenantServerOptions caps the calls and streams in flight for each key, such as a
// [ByMetadata]. Give these options before any others of this package, so that one
// tenant's excess takes no shared slot.
func TenantServerOptions[K comparable](tenants *guard.Tenants[K], key func(context.Context, Call) K) []grpc.ServerOption {
	if tenants == nil || key == nil {
		panic("cbgrpc: the tenants or their key function is nil")
	}
	within := func(ctx context.Context, method string, handle func() error) error {
		if !exempt(method) {
			slot, err := tenants.Acquire(key(ctx, Call{Method: method}))
			if err != nil {
				return turnAway(ctx, err)
			}
			defer slot.Release()
		}
		return handle()
	}
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
			err = within(ctx, info.FullMethod, func() (err error) {
				reply, err = handle(ctx, req)
				return err
			})
			return reply, err
		}),
		grpc.ChainStreamInterceptor(func(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return within(stream.Context(), info.FullMethod, func() error { return handle(srv, stream) })
		}),
	}
}
