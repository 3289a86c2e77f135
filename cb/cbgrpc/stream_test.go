package cbgrpc_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func TestAStreamIsSettledOnceWhoeverEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker(cb.Consecutive(1000))
		w := onClient(t, b)
		w.endWith(fault(codes.Internal))
		for range 200 {
			ctx, cancel := context.WithCancel(t.Context())
			s, err := w.subscribe(ctx, 1)
			go cancel()
			require.Error(t, drain(s, err))
			require.Error(t, drain(s, err))
		}
		got := outcomes(b)
		assert.Zero(t, got[cb.Success])
		assert.EqualValues(t, 200, got[cb.Failure]+got[cb.Ignored])
	})
}

func TestAStreamThatIsNeverReadIsSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker()
		w := onClient(t, b)
		w.hang()
		cancelled, cancel := context.WithCancel(t.Context())
		expiring, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		for _, ctx := range []context.Context{cancelled, expiring, t.Context()} {
			_, err := w.subscribe(ctx, 0)
			require.NoError(t, err)
		}
		cancel()
		time.Sleep(time.Minute)
		assert.Equal(t, [3]uint64{0, 1, 1}, outcomes(b))
		require.NoError(t, w.conn.Close())
		assert.Equal(t, [3]uint64{0, 1, 2}, outcomes(b))
	})
}

func TestAStreamThatAnInnerInterceptorFailsIsSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, errToken := breaker(), fault(codes.Unavailable)
		w := connect(t, append(cbgrpc.DialOptions(b), grpc.WithChainStreamInterceptor(
			func(context.Context, *grpc.StreamDesc, *grpc.ClientConn, string, grpc.Streamer, ...grpc.CallOption) (grpc.ClientStream, error) {
				return nil, errToken
			})), nil)
		assert.Same(t, errToken, w.download(t.Context()))
		assert.Equal(t, only(cb.Failure, 1), outcomes(b))
	})
}

func TestTheCallersOptionsAreNotWrittenTo(t *testing.T) {
	opts := make([]grpc.CallOption, 0, 1)
	_, err := cbgrpc.New(breaker()).StreamClient(t.Context(), &grpc.StreamDesc{}, nil, "/a/B",
		func(context.Context, *grpc.StreamDesc, *grpc.ClientConn, string, ...grpc.CallOption) (grpc.ClientStream, error) {
			return nil, fault(codes.Internal)
		}, opts...)
	require.Error(t, err)
	assert.Nil(t, opts[:1][0])
}

func TestALongStreamIsNeitherSlowNorTimedOut(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := halfOpen(cb.Probes(1), cb.CountWindow(2), cb.SlowCalls(time.Second, 0.5))
		w := on(t, b, cbgrpc.Guard(stack(guard.Timeout(time.Second))))
		w.end = func(context.Context) error { time.Sleep(time.Hour); return nil }
		require.NoError(t, w.upload(t.Context()))
		require.Equal(t, cb.Closed, b.State())
		require.NoError(t, w.upload(t.Context()))
		require.NoError(t, w.download(t.Context()))
		assert.Equal(t, only(cb.Success, 3), outcomes(b))
		assert.Equal(t, cb.Counts{Successes: 2}, b.Stats().Window)
	})
}

func TestAProbeKeepsItsSlotOnlyUntilTheServerSpeaks(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		w := on(t, halfOpen(cb.Probes(1)))
		w.hang()
		for range 3 {
			w.follow(t.Context(), 1)
		}
		w.follow(t.Context(), 0)
		assert.EqualValues(t, 4, w.calls.Load())
		assert.True(t, cbgrpc.Rejected(w.download(t.Context())))
	})
}

func TestEndlessStreamsAloneCloseIt(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		for messages := range 2 {
			b := halfOpen()
			w := on(t, b)
			w.hang()
			ctx, cancel := context.WithCancel(t.Context())
			for range 3 {
				w.follow(ctx, messages)
			}
			time.Sleep(lease - time.Millisecond)
			assert.Equal(t, cb.HalfOpen, b.State())
			time.Sleep(2 * time.Millisecond)
			assert.Equal(t, cb.Closed, b.State())
			cancel()
			assert.Equal(t, only(cb.Success, 3), outcomes(b))
		}
	})
}

func TestACancelledProbeCountsOnlyIfTheServerSpoke(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := halfOpen(cb.Probes(1))
		w := on(t, b)
		w.hang()
		for messages, want := range []cb.State{cb.HalfOpen, cb.Closed} {
			ctx, cancel := context.WithCancel(t.Context())
			w.follow(ctx, messages)
			cancel()
			synctest.Wait()
			assert.Equal(t, want, b.State())
		}
	})
}

func TestAProbeWithADeadlineIsWaitedFor(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := halfOpen(cb.Probes(1))
		w := on(t, b)
		w.end = func(context.Context) error { time.Sleep(5 * lease); return context.DeadlineExceeded }
		ctx, cancel := context.WithTimeout(t.Context(), 6*lease)
		defer cancel()
		assert.Equal(t, codes.DeadlineExceeded, status.Code(w.download(ctx)))
		assert.Equal(t, only(cb.Failure, 1), outcomes(b))
		assert.Equal(t, cb.Open, b.State())
	})
}
