package cbgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
)

func TestEveryCodeIsJudgedAndReachesTheCaller(t *testing.T) {
	want := map[codes.Code]cb.Outcome{
		codes.Unknown: cb.Failure, codes.DeadlineExceeded: cb.Failure, codes.ResourceExhausted: cb.Failure,
		codes.Internal: cb.Failure, codes.Unavailable: cb.Failure, codes.DataLoss: cb.Failure, codes.Canceled: cb.Ignored,
	}
	synctest.Test(t, func(t *testing.T) {
		for code := codes.OK; code <= codes.Unauthenticated; code++ {
			client, server := breaker(), breaker()
			w := connect(t, cbgrpc.DialOptions(client), cbgrpc.ServerOptions(server))
			w.endWith(fault(code))
			for _, call := range w.kinds() {
				err := call(t.Context())
				assert.NoError(t, errors.Unwrap(err), "it is not wrapped")
				assert.Equal(t, fmt.Sprint(fault(code)), fmt.Sprint(err))
				assert.False(t, cbgrpc.Rejected(err))
			}
			assert.Equal(t, only(want[code], 3), outcomes(client), code)
			if code == codes.ResourceExhausted {
				want[code] = cb.Ignored
			}
			assert.Equal(t, only(want[code], 3), outcomes(server), code)
		}
	})
}

func TestAHundredCallersMistakesLeaveItClosed(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := breaker(cb.Consecutive(1))
		w := on(t, b)
		for _, code := range []codes.Code{codes.InvalidArgument, codes.NotFound} {
			w.endWith(fault(code))
			for range 100 {
				require.Equal(t, code, status.Code(w.unary(t.Context())))
			}
		}
		assert.Equal(t, cb.Closed, b.State())
	})
}

func TestAMessageThatGRPCRefusesIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker()
		w := connect(t, cbgrpc.DialOptions(b), []grpc.ServerOption{grpc.MaxRecvMsgSize(100)})
		large := &pb.SimpleRequest{Payload: &pb.Payload{Body: make([]byte, 200)}}
		invoke := func(ctx context.Context, req *pb.SimpleRequest, opts ...grpc.CallOption) codes.Code {
			_, err := w.client.UnaryCall(ctx, req, opts...)
			return status.Code(err)
		}
		assert.Equal(t, codes.ResourceExhausted, invoke(t.Context(), large))
		assert.Equal(t, codes.ResourceExhausted, invoke(t.Context(), large, grpc.MaxCallSendMsgSize(10)))
		assert.Equal(t, codes.Internal, invoke(t.Context(), &pb.SimpleRequest{ResponseStatus: &pb.EchoStatus{Message: "\xff"}}))
		assert.Equal(t, codes.Internal, invoke(metadata.AppendToOutgoingContext(t.Context(), "user", "Zoë"), nil))
		assert.Equal(t, codes.Internal, invoke(metadata.AppendToOutgoingContext(t.Context(), "", "x"), nil))
		assert.Equal(t, only(cb.Ignored, 5), outcomes(b))
	})
}

func TestADeadlineIsAFailureAndACancellationIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker()
		w := onClient(t, b)
		w.hang()
		for _, call := range w.kinds() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			assert.Equal(t, codes.DeadlineExceeded, status.Code(call(ctx)))
			assert.Equal(t, codes.DeadlineExceeded, status.Code(call(ctx)), "one that has passed counts nowhere")
			cancel()

			ctx, cancel = context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			assert.Equal(t, codes.Canceled, status.Code(call(ctx)))
			assert.Equal(t, codes.Canceled, status.Code(call(ctx)))
		}
		assert.Equal(t, [3]uint64{0, 3, 3}, outcomes(b))
	})
}

func TestClassifiers(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		lenient := cb.Classify(func(err error) cb.Outcome {
			assert.Equal(t, codes.Internal, status.Code(err))
			return cb.Success
		})
		b := breaker(lenient)
		w := on(t, b)
		w.endWith(fault(codes.Internal))
		require.Error(t, w.unary(t.Context()))
		assert.Equal(t, only(cb.Success, 1), outcomes(b), "the breaker's classifier can pardon a failure")

		for _, outcome := range []cb.Outcome{cb.Success, cb.Failure, cb.Ignored} {
			b = breaker(lenient)
			w = on(t, b, cbgrpc.Classify(func(error) cb.Outcome { return outcome }))
			for _, code := range []codes.Code{codes.NotFound, codes.Internal} {
				w.endWith(fault(code))
				for _, call := range w.kinds() {
					assert.EqualError(t, call(t.Context()), fault(code).Error())
				}
			}
			assert.Equal(t, only(outcome, 6), outcomes(b))
		}
	})
}

func TestAHandlerCanMarkItsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker()
		w := onServer(t, b)
		w.endWith(cb.Mark(fault(codes.Internal), cb.Success))
		for _, call := range w.kinds() {
			assert.EqualError(t, call(t.Context()), fault(codes.Internal).Error())
		}
		w.endWith(errors.New("plain"))
		assert.Equal(t, codes.Unknown, status.Code(w.unary(t.Context())))
		assert.Equal(t, [3]uint64{3, 1, 0}, outcomes(b))
	})
}

func TestHealthChecksAreExempt(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := breaker()
		b.SetMode(cb.ForcedOpen)
		health := grpc_health_v1.NewHealthClient(on(t, b).conn)
		_, err := health.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		require.NoError(t, err)
		watch, err := health.Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		require.NoError(t, err)
		_, err = watch.Recv()
		require.NoError(t, err)
		assert.Zero(t, b.Totals())
	})
}

func TestAPanicIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker()
		i := cbgrpc.New(b)
		for _, call := range []func(){
			func() {
				_ = i.UnaryClient(t.Context(), "/a/B", nil, nil, nil,
					func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error { panic("bug") })
			},
			func() {
				_, _ = i.StreamClient(t.Context(), &grpc.StreamDesc{}, nil, "/a/B",
					func(context.Context, *grpc.StreamDesc, *grpc.ClientConn, string, ...grpc.CallOption) (grpc.ClientStream, error) {
						panic("bug")
					})
			},
			func() {
				_, _ = i.UnaryServer(t.Context(), nil, &grpc.UnaryServerInfo{}, func(context.Context, any) (any, error) { panic("bug") })
			},
			func() {
				_ = i.StreamServer(nil, bareStream{ctx: t.Context()}, &grpc.StreamServerInfo{}, func(any, grpc.ServerStream) error { panic("bug") })
			},
		} {
			assert.PanicsWithValue(t, "bug", call)
		}
		assert.Equal(t, only(cb.Failure, 4), outcomes(b))
	})
}

type bareStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s bareStream) Context() context.Context { return s.ctx }
