package cbgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func Example() {
	// The server takes one call a minute.
	limit := cb.Must(guard.New("shop", guard.RateLimit(1.0/60, 1)))
	server := grpc.NewServer(cbgrpc.GuardedServerOptions(limit)...)
	pb.RegisterTestServiceServer(server, pb.UnimplementedTestServiceServer{})
	listener := cb.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	// The client stays away for as long as the server asks.
	b := cb.Must(cb.New("shop", cb.HonorRetryAfter(time.Hour)))
	creds := grpc.WithTransportCredentials(insecure.NewCredentials())
	conn := cb.Must(grpc.NewClient(listener.Addr().String(), append(cbgrpc.DialOptions(b), creds)...))
	defer conn.Close()

	for range 3 {
		_, err := pb.NewTestServiceClient(conn).EmptyCall(context.Background(), &pb.Empty{})
		fmt.Println(status.Code(err), "rejected:", cbgrpc.Rejected(err), "here:", errors.Is(err, cb.ErrOpen))
	}
	// Output:
	// Unimplemented rejected: false here: false
	// Unavailable rejected: true here: false
	// Unavailable rejected: true here: true
}
