package peers

import (
	"context"
	"net"
	"testing"

	"github.com/failsafe-go/failsafe-go/failsafegrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

const unaryMethod = pb.TestService_UnaryCall_FullMethodName

// A grpcImpl is one library's unary interceptors, each with a breaker of its own.
type grpcImpl struct {
	name   string
	client grpc.UnaryClientInterceptor
	server grpc.UnaryServerInterceptor
}

func grpcImpls() []grpcImpl {
	sonyClient, sonyServer := windowedSony[struct{}](), windowedSony[any]()
	return []grpcImpl{{
		"none",
		func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			return invoke(ctx, method, req, reply, cc, opts...)
		},
		func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			return handle(ctx, req)
		},
	}, {
		"quickbreak",
		cbgrpc.New(cb.Must(cb.New("client"))).UnaryClient,
		cbgrpc.New(cb.Must(cb.New("server"))).UnaryServer,
	}, {
		"gobreaker",
		func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			_, err := sonyClient.Execute(func() (struct{}, error) { return struct{}{}, invoke(ctx, method, req, reply, cc, opts...) })
			return err
		},
		func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			return sonyServer.Execute(func() (any, error) { return handle(ctx, req) })
		},
	}, {
		"failsafe",
		failsafegrpc.NewUnaryClientInterceptor[any](windowedFailsafe[any]()),
		failsafegrpc.NewUnaryServerInterceptor[any](windowedFailsafe[any]()),
	}}
}

func invokeNothing(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
	return nil
}

func handleNothing(context.Context, any) (any, error) { return nil, nil }

func timeUnaryClient(b *testing.B, intercept grpc.UnaryClientInterceptor) {
	timeHealthyCalls(b, func() error { return intercept(context.Background(), unaryMethod, nil, nil, nil, invokeNothing) })
}

// BenchmarkGRPCOverhead times interceptors around a call that does nothing.
func BenchmarkGRPCOverhead(b *testing.B) {
	info := &grpc.UnaryServerInfo{FullMethod: unaryMethod}
	for _, impl := range grpcImpls() {
		b.Run("case=client/impl="+impl.name, func(b *testing.B) { timeUnaryClient(b, impl.client) })
		b.Run("case=server/impl="+impl.name, func(b *testing.B) {
			timeHealthyCalls(b, func() error {
				_, err := impl.server(context.Background(), nil, info, handleNothing)
				return err
			})
		})
	}
	b.Run("case=client-keyed/impl=quickbreak", func(b *testing.B) {
		timeUnaryClient(b, cbgrpc.NewKeyed(cb.Must(keyed.New[string]("bench")), cbgrpc.ByMethod).UnaryClient)
	})
	b.Run("case=client-stack/impl=quickbreak", func(b *testing.B) {
		stack := cb.Must(guard.New("bench", guard.Breaker(cb.Must(cb.New("bench"))), guard.Retry(), guard.Bulkhead(1000)))
		timeUnaryClient(b, cbgrpc.NewGuarded(stack).UnaryClient)
	})
	b.Run("case=client-stream/impl=quickbreak", func(b *testing.B) {
		intercept, desc := cbgrpc.New(cb.Must(cb.New("bench"))).StreamClient, &grpc.StreamDesc{ClientStreams: true}
		timeHealthyCalls(b, func() error {
			stream, err := intercept(context.Background(), desc, nil, unaryMethod, openNothing)
			if err != nil {
				return err
			}
			return stream.RecvMsg(nil)
		})
	})
}

type emptyStream struct{ grpc.ClientStream }

func (*emptyStream) RecvMsg(any) error { return nil }

func openNothing(context.Context, *grpc.StreamDesc, *grpc.ClientConn, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return (*emptyStream)(nil), nil
}

type echoService struct {
	pb.UnimplementedTestServiceServer
}

func (echoService) UnaryCall(_ context.Context, req *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	return &pb.SimpleResponse{Payload: req.GetPayload()}, nil
}

// BenchmarkGRPCService times whole calls to a real server on loopback, 16 at once
// for each core, with a breaker in the client and another in the server.
func BenchmarkGRPCService(b *testing.B) {
	req := &pb.SimpleRequest{Payload: &pb.Payload{Body: make([]byte, 100)}}
	for _, impl := range grpcImpls() {
		listener, server := cb.Must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer(grpc.UnaryInterceptor(impl.server))
		pb.RegisterTestServiceServer(server, echoService{})
		go func() { _ = server.Serve(listener) }()
		conn := cb.Must(grpc.NewClient(listener.Addr().String(),
			grpc.WithUnaryInterceptor(impl.client), grpc.WithTransportCredentials(insecure.NewCredentials())))
		client := pb.NewTestServiceClient(conn)
		cb.Must(client.UnaryCall(b.Context(), req))

		b.Run("case=healthy/impl="+impl.name, func(b *testing.B) {
			b.SetParallelism(16)
			timeHealthyCalls(b, func() error {
				_, err := client.UnaryCall(context.Background(), req)
				return err
			})
		})
		_ = conn.Close()
		server.Stop()
	}
}
