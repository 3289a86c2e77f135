package cbgrpc

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/flight"
)

var errPanicked = cb.Mark(errors.New("cbgrpc: the call panicked"), cb.Failure)

// acquireStream admits a stream, on either side.
func (i *Interceptors) acquireStream(ctx context.Context, c Call) (guard.Attempt, error) {
	stack := i.stack
	if i.breaker != nil {
		stack = stack.On(i.breaker(ctx, c))
	}
	return stack.Timed(false).Acquire(ctx)
}

// StreamClient is a grpc.StreamClientInterceptor. The stream is settled when it
// ends, is cancelled or loses its connection, whichever is first.
func (i *Interceptors) StreamClient(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	if exempt(method) {
		return open(ctx, desc, cc, method, opts...)
	}
	attempt, err := i.acquireStream(ctx, Call{method, cc})
	if err != nil {
		return nil, asStatus(ctx, err)
	}
	s := &clientStream{interceptors: i, single: !desc.ServerStreams}
	s.call.Attempt, s.call.Shape = attempt, flight.Stream

	// OnFinish does not fire if an inner interceptor fails or panics.
	err = errPanicked
	defer func() {
		if err != nil {
			s.end(err)
		}
	}()
	// The options may be the connection's own, shared by all its calls.
	if s.ClientStream, err = open(ctx, desc, cc, method, append(slices.Clip(opts), grpc.OnFinish(s.end))...); err != nil {
		return nil, err
	}
	s.call.Opened()
	return s, nil
}

// clientStream has three finishers that may race: OnFinish, RecvMsg and SendMsg.
// The last two matter when an inner interceptor supplies a stream of its own.
type clientStream struct {
	grpc.ClientStream
	interceptors *Interceptors
	call         flight.Call
	// single means that the server's first message is also its last.
	single bool
	ended  atomic.Bool
}

func (s *clientStream) end(err error) {
	if s.ended.Swap(true) {
		return
	}
	verdict := errPanicked // in case the classifier does
	defer func() { s.call.Finish(verdict) }()
	verdict = s.interceptors.judged(s.call.Attempt.Context(), err, Outcome)
}

func (s *clientStream) Header() (metadata.MD, error) {
	md, err := s.ClientStream.Header()
	if md != nil {
		s.call.Heard()
	}
	return md, err
}

func (s *clientStream) SendMsg(m any) error {
	err := s.ClientStream.SendMsg(m)
	// After io.EOF, RecvMsg has the stream's status.
	if err != nil && err != io.EOF { //nolint:errorlint // gRPC returns it bare
		s.end(err)
	}
	return err
}

func (s *clientStream) RecvMsg(m any) error {
	s.call.BeginRead()
	err := s.ClientStream.RecvMsg(m)
	s.call.EndRead(err == nil)
	switch {
	case err == io.EOF, err == nil && s.single: //nolint:errorlint // gRPC returns it bare
		s.end(nil)
	case err != nil:
		s.end(err)
	default:
		s.call.Heard()
	}
	return err
}
