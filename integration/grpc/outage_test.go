package grpc_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
	"github.com/quickbreak-go/quickbreak/integration/internal/drill"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

type shop struct {
	pb.UnimplementedTestServiceServer
	broken atomic.Bool
	calls  atomic.Int64
}

var payload = &pb.Payload{Body: make([]byte, 10_000)}

func (s *shop) work() error {
	s.calls.Add(1)
	if s.broken.Load() {
		return status.Error(codes.Internal, "the database has gone")
	}
	return nil
}

func (s *shop) UnaryCall(context.Context, *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	return &pb.SimpleResponse{Payload: payload}, s.work()
}

func (s *shop) StreamingOutputCall(_ *pb.StreamingOutputCallRequest, stream pb.TestService_StreamingOutputCallServer) error {
	return errors.Join(stream.Send(&pb.StreamingOutputCallResponse{}), stream.Send(&pb.StreamingOutputCallResponse{Payload: payload}), s.work())
}

func serve(t *testing.T, s *shop, opts ...grpc.ServerOption) (addr string) {
	listener, server := cb.Must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer(opts...)
	pb.RegisterTestServiceServer(server, s)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func dial(t *testing.T, addr string, opts ...grpc.DialOption) *grpc.ClientConn {
	conn := cb.Must(grpc.NewClient(addr, append(opts, grpc.WithTransportCredentials(insecure.NewCredentials()))...))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// healthy makes a health check, which passes an open breaker.
func healthy(t *testing.T, conn *grpc.ClientConn) bool {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	conn.ResetConnectBackoff()
	_, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	return err == nil
}

var kinds = map[string]func(context.Context, pb.TestServiceClient) error{
	"unary": func(ctx context.Context, c pb.TestServiceClient) error {
		_, err := c.UnaryCall(ctx, &pb.SimpleRequest{})
		return err
	},
	"stream": func(ctx context.Context, c pb.TestServiceClient) error {
		stream, err := c.StreamingOutputCall(ctx, &pb.StreamingOutputCallRequest{})
		for err == nil {
			_, err = stream.Recv()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	},
}

// counting adds inner interceptors that count what reaches them.
func counting(opts []grpc.DialOption, sent *atomic.Int64) []grpc.DialOption {
	return append(opts,
		grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			sent.Add(1)
			return invoke(ctx, method, req, reply, cc, opts...)
		}),
		grpc.WithChainStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			sent.Add(1)
			return open(ctx, desc, cc, method, opts...)
		}))
}

func TestOutageAndRecovery(t *testing.T) {
	addr := serve(t, &shop{})
	for kind, call := range kinds {
		t.Run(kind, func(t *testing.T) {
			drill.Run(t, addr, func(t *testing.T, addr string, b *cb.Breaker) drill.Client {
				var sent atomic.Int64
				conn := dial(t, addr, counting(cbgrpc.DialOptions(b), &sent)...)
				client := pb.NewTestServiceClient(conn)
				return drill.Client{Sent: sent.Load, Reachable: func() bool { return healthy(t, conn) }, Call: func(within time.Duration) error {
					ctx, cancel := context.WithTimeout(t.Context(), within)
					defer cancel()
					err := call(ctx, client)
					assert.Equal(t, errors.Is(err, cb.ErrOpen), cbgrpc.Rejected(err), "a real outage is no rejection")
					assert.Contains(t, []codes.Code{codes.OK, codes.Unavailable, codes.DeadlineExceeded}, status.Code(err))
					return err
				}}
			})
		})
	}
}

func TestAServersBreakerSparesItsHandlers(t *testing.T) {
	for kind, call := range kinds {
		t.Run(kind, func(t *testing.T) {
			for _, probes := range []int{1, 3} {
				s, clock := &shop{}, new(rig.Clock)
				b := cb.Must(cb.New("shop", cb.Consecutive(3), cb.Probes(probes), cb.Clock(clock.Now)))
				client := pb.NewTestServiceClient(dial(t, serve(t, s, cbgrpc.ServerOptions(b)...)))

				s.broken.Store(true)
				for i := range 10 {
					err := call(t.Context(), client)
					require.Error(t, err)
					require.Equal(t, i >= 3, cbgrpc.Rejected(err))
				}
				require.EqualValues(t, 3, s.calls.Load())

				s.broken.Store(false)
				clock.Advance(time.Minute)
				for range probes {
					require.Equal(t, cb.HalfOpen, b.State())
					require.NoError(t, call(t.Context(), client))
				}
				require.Equal(t, cb.Closed, b.State())
			}
		})
	}
}
