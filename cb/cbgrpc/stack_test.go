package cbgrpc_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

var allSafe = cbgrpc.Idempotent(func(string) bool { return true })

func TestOnlyAClientsIdempotentUnaryFailuresAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := func(w *world, call func(*world, context.Context) error, code codes.Code) int32 {
			w.endWith(fault(code))
			require.EqualError(t, call(w, t.Context()), fault(code).Error())
			return w.calls.Load()
		}
		client := func(opts ...cbgrpc.Option) *world {
			return connect(t, cbgrpc.GuardedDialOptions(stack(guard.Retry()), opts...), nil)
		}
		retry := cbgrpc.Guard(stack(guard.Retry()))
		assert.EqualValues(t, 3, attempts(client(allSafe), (*world).unary, codes.Unavailable))
		assert.EqualValues(t, 1, attempts(client(allSafe), (*world).unary, codes.NotFound))
		assert.EqualValues(t, 1, attempts(client(allSafe), (*world).download, codes.Unavailable))
		assert.EqualValues(t, 1, attempts(client(), (*world).unary, codes.Unavailable))
		assert.EqualValues(t, 1, attempts(onClient(t, breaker(), retry), (*world).unary, codes.Unavailable))
		assert.EqualValues(t, 1, attempts(onServer(t, breaker(), retry, allSafe), (*world).unary, codes.Unavailable))
	})
}

var registerOrders = sync.OnceValue(func() error {
	var file descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal([]byte(`name: "shop.proto" package: "shop" message_type {name: "M"} service {name: "Orders"
		method {name: "Get" input_type: "M" output_type: "M" options {idempotency_level: NO_SIDE_EFFECTS}}
		method {name: "Put" input_type: "M" output_type: "M" options {idempotency_level: IDEMPOTENT}}
		method {name: "Pay" input_type: "M" output_type: "M"}}`), &file); err != nil {
		return err
	}
	return protoregistry.GlobalFiles.RegisterFile(cb.Must(protodesc.NewFile(&file, nil)))
})

func TestDeclaredIdempotent(t *testing.T) {
	require.NoError(t, registerOrders())
	for range 2 {
		for method, want := range map[string]bool{
			"/shop.Orders/Get": true, "/shop.Orders/Put": true,
			"/shop.Orders/Pay": false, "/shop.Orders/Lose": false, "/shop/M": false, "": false,
		} {
			assert.Equal(t, want, cbgrpc.DeclaredIdempotent(method), method)
		}
	}
}

func TestARetryWaitsAsItIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := connect(t, cbgrpc.GuardedDialOptions(stack(guard.Attempts(2)), allSafe), nil)
		w.endWith(cb.Must(status.New(codes.ResourceExhausted, "quota").WithDetails(
			&errdetails.RetryInfo{RetryDelay: durationpb.New(3 * time.Second)})).Err())
		start := time.Now()
		assert.Equal(t, codes.ResourceExhausted, status.Code(w.unary(t.Context())))
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}

func TestAStacksTimeoutIsDeadlineExceeded(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := breaker()
		w := on(t, b, cbgrpc.Guard(stack(guard.Timeout(time.Second))))
		w.hang()
		assert.Equal(t, codes.DeadlineExceeded, status.Code(w.unary(t.Context())))
		assert.Equal(t, only(cb.Failure, 1), outcomes(b))
	})
}

func TestAStreamHoldsItsSlotUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, w := range []*world{
			connect(t, cbgrpc.GuardedDialOptions(stack(guard.Bulkhead(1))), nil),
			connect(t, nil, cbgrpc.GuardedServerOptions(stack(guard.Bulkhead(1)))),
			connect(t, nil, cbgrpc.GuardedServerOptions(stack(guard.AdaptiveRange(1, 1, 1)))),
		} {
			w.hang()
			ctx, cancel := context.WithCancel(t.Context())
			w.follow(ctx, 1)
			time.Sleep(time.Hour)
			err := w.unary(t.Context())
			assert.Equal(t, codes.Unavailable, status.Code(err))
			assert.True(t, cbgrpc.Rejected(err))
			cancel()
			synctest.Wait()
			w.endWith(nil)
			assert.NoError(t, w.unary(t.Context()))
		}
	})
}

func TestOneTenantCannotShutOutAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenants := cb.Must(guard.NewTenants[string]("tenants", 1))
		w := connect(t, nil, cbgrpc.TenantServerOptions(tenants, cbgrpc.ByMetadata("Tenant")))
		greedy, cancel := context.WithCancel(metadata.AppendToOutgoingContext(t.Context(), "tenant", "greedy"))
		w.hang()
		w.follow(greedy, 1)
		w.endWith(nil)
		for _, call := range w.kinds() {
			assert.True(t, cbgrpc.Rejected(call(greedy)))
			assert.NoError(t, call(metadata.AppendToOutgoingContext(t.Context(), "tenant", "modest")))
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		assert.Zero(t, tenants.Stats().Active)
	})
}

func TestASickMethodDoesNotShutOutTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := func() *keyed.Set[string] { return cb.Must(keyed.New[string]("methods", keyed.Each(cb.Consecutive(1)))) }
		for _, w := range []*world{
			connect(t, cbgrpc.KeyedDialOptions(set(), cbgrpc.ByMethod), nil),
			connect(t, nil, cbgrpc.KeyedServerOptions(set(), cbgrpc.ByMethod, cbgrpc.Guard(stack(guard.Bulkhead(5))))),
		} {
			w.endWith(fault(codes.Internal))
			require.Error(t, w.download(t.Context()))
			w.endWith(nil)
			assert.True(t, cbgrpc.Rejected(w.download(t.Context())))
			assert.NoError(t, w.unary(t.Context()))
		}
	})
}

func TestKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := func(ctx context.Context, c cbgrpc.Call) [3]string {
			return [3]string{cbgrpc.ByHost(ctx, c), cbgrpc.ByService(ctx, c), cbgrpc.ByMetadata("Tenant")(ctx, c)}
		}
		set := cb.Must(keyed.New[[3]string]("calls"))
		w := connect(t, cbgrpc.KeyedDialOptions(set, all), cbgrpc.KeyedServerOptions(set, all))
		require.NoError(t, w.unary(metadata.AppendToOutgoingContext(t.Context(), "tenant", "acme")))
		for _, host := range []string{"passthrough:///shop", "shop"} {
			_, found := set.Lookup([3]string{host, "grpc.testing.TestService", "acme"})
			assert.True(t, found, host)
		}
	})
}

func TestAHealthyUnaryCallDoesNotAllocate(t *testing.T) {
	require.NoError(t, registerOrders())
	info := &grpc.UnaryServerInfo{FullMethod: "/shop.Orders/Get"}
	for name, i := range map[string]*cbgrpc.Interceptors{
		"breaker": cbgrpc.New(breaker()),
		"keyed":   cbgrpc.NewKeyed(cb.Must(keyed.New[string]("methods")), cbgrpc.ByMethod),
		"stack":   cbgrpc.NewGuarded(stack(guard.Breaker(breaker()), guard.Retry(), guard.Bulkhead(5))),
	} {
		assert.Zero(t, testing.AllocsPerRun(1000, func() {
			_ = i.UnaryClient(t.Context(), info.FullMethod, nil, nil, nil,
				func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error { return nil })
			_, _ = i.UnaryServer(t.Context(), nil, info, func(context.Context, any) (any, error) { return nil, nil })
		}), name)
	}
}
