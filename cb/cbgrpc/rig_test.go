package cbgrpc_test

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

const (
	wait  = time.Minute
	lease = 5 * time.Second
)

// A world is a real server and a real client, joined in memory so that they run
// in virtual time. Each handler ends with whatever end returns.
type world struct {
	pb.UnimplementedTestServiceServer
	t      *testing.T
	conn   *grpc.ClientConn
	client pb.TestServiceClient
	end    func(context.Context) error
	calls  atomic.Int32
}

func connect(t *testing.T, dial []grpc.DialOption, serve []grpc.ServerOption) *world {
	w := &world{t: t, end: func(context.Context) error { return nil }}
	listener, server := bufconn.Listen(1<<16), grpc.NewServer(serve...)
	pb.RegisterTestServiceServer(server, w)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	w.conn = cb.Must(grpc.NewClient("passthrough:///shop", append(dial,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))...))
	w.client = pb.NewTestServiceClient(w.conn)
	t.Cleanup(func() {
		_ = w.conn.Close()
		server.Stop()
	})
	return w
}

// A side puts a breaker into a new world.
type side func(*testing.T, *cb.Breaker, ...cbgrpc.Option) *world

func onClient(t *testing.T, b *cb.Breaker, opts ...cbgrpc.Option) *world {
	return connect(t, cbgrpc.DialOptions(b, opts...), nil)
}

func onServer(t *testing.T, b *cb.Breaker, opts ...cbgrpc.Option) *world {
	return connect(t, nil, cbgrpc.ServerOptions(b, opts...))
}

// onBothSides runs a test in virtual time, once for each side.
func onBothSides(t *testing.T, test func(*testing.T, side)) {
	for name, s := range map[string]side{"client": onClient, "server": onServer} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, s) }) })
	}
}

func (w *world) endWith(err error) { w.end = func(context.Context) error { return err } }

func (w *world) hang() {
	w.end = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
}

func (w *world) UnaryCall(ctx context.Context, _ *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	w.calls.Add(1)
	return &pb.SimpleResponse{}, w.end(ctx)
}

func (w *world) StreamingOutputCall(req *pb.StreamingOutputCallRequest, s pb.TestService_StreamingOutputCallServer) error {
	w.calls.Add(1)
	for range req.GetResponseParameters() {
		if err := s.Send(&pb.StreamingOutputCallResponse{}); err != nil {
			return err
		}
	}
	return w.end(s.Context())
}

func (w *world) StreamingInputCall(s pb.TestService_StreamingInputCallServer) error {
	w.calls.Add(1)
	for {
		if _, err := s.Recv(); err != nil {
			break
		}
	}
	if err := w.end(s.Context()); err != nil {
		return err
	}
	return s.SendAndClose(&pb.StreamingInputCallResponse{})
}

func (w *world) unary(ctx context.Context) error {
	_, err := w.client.UnaryCall(ctx, &pb.SimpleRequest{})
	return err
}

func (w *world) subscribe(ctx context.Context, messages int) (pb.TestService_StreamingOutputCallClient, error) {
	return w.client.StreamingOutputCall(ctx, &pb.StreamingOutputCallRequest{ResponseParameters: make([]*pb.ResponseParameters, messages)})
}

func drain(s pb.TestService_StreamingOutputCallClient, err error) error {
	for err == nil {
		_, err = s.Recv()
	}
	if err == io.EOF { //nolint:errorlint // gRPC returns it bare
		return nil
	}
	return err
}

func (w *world) download(ctx context.Context) error { return drain(w.subscribe(ctx, 1)) }

func (w *world) upload(ctx context.Context) error {
	s, err := w.client.StreamingInputCall(ctx)
	if err == nil {
		_ = s.Send(&pb.StreamingInputCallRequest{})
		_, err = s.CloseAndRecv()
	}
	return err
}

// kinds returns a call of each kind.
func (w *world) kinds() []func(context.Context) error {
	return []func(context.Context) error{w.unary, w.download, w.upload}
}

// follow reads a stream in the background, until it or ctx ends.
func (w *world) follow(ctx context.Context, messages int) {
	s, err := w.subscribe(ctx, messages)
	require.NoError(w.t, err)
	go func() { _ = drain(s, nil) }()
	synctest.Wait()
}

func fault(code codes.Code) error { return status.Error(code, "because") }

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

// outcomes is what b has counted once all is still, indexed by cb.Outcome.
func outcomes(b *cb.Breaker) [3]uint64 {
	synctest.Wait()
	t := b.Totals()
	return [3]uint64{cb.Success: t.Successes, cb.Failure: t.Failures, cb.Ignored: t.Ignored}
}

func only(outcome cb.Outcome, n uint64) (counts [3]uint64) {
	counts[outcome] = n
	return counts
}
