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
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbgrpc"
)

func TestARejectionIsUnavailableWithRetryInfo(t *testing.T) {
	onBothSides(t, func(t *testing.T, on side) {
		b := breaker()
		w := on(t, b)
		b.Trip()
		time.Sleep(time.Second)
		for _, call := range w.kinds() {
			err := call(t.Context())
			require.EqualError(t, err, `rpc error: code = Unavailable desc = cb: breaker "shop" is open (manual)`)
			assert.Equal(t, codes.Unavailable, status.Code(err))
			assert.Equal(t, wait-time.Second, status.Convert(err).Details()[0].(*errdetails.RetryInfo).GetRetryDelay().AsDuration())
			assert.Equal(t, wait-time.Second, cbgrpc.RetryAfter(err))
			assert.True(t, cbgrpc.Rejected(fmt.Errorf("ordering: %w", err)))
		}
		b.SetMode(cb.ForcedOpen)
		assert.Equal(t, time.Second, cbgrpc.RetryAfter(w.unary(t.Context())))
		assert.Zero(t, w.calls.Load())
	})
}

func TestOnlyALocalRejectionIsErrOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := breaker(cb.HonorRetryAfter(time.Hour)), breaker()
		w := connect(t, cbgrpc.DialOptions(client), cbgrpc.ServerOptions(server))
		for _, call := range w.kinds() {
			client.Reset()
			server.TripFor(7 * time.Second)
			assert.NotErrorIs(t, call(t.Context()), cb.ErrOpen)

			err := call(t.Context())
			assert.ErrorIs(t, err, cb.ErrOpen)
			open, _ := errors.AsType[*cb.OpenError](err)
			assert.Equal(t, 7*time.Second, open.RetryAfter(), "the client has taken the server's word")
		}
	})
}

func TestAHandlersOwnRejectionIsPassedOnAndIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		front, database := breaker(), breaker()
		database.Trip()
		w := onServer(t, front)
		w.end = func(ctx context.Context) error {
			return fmt.Errorf("saving: %w", database.Do(ctx, func(context.Context) error { return nil }))
		}
		for _, call := range w.kinds() {
			err := call(t.Context())
			assert.Equal(t, codes.Unavailable, status.Code(err))
			assert.Equal(t, wait, cbgrpc.RetryAfter(err))
		}
		assert.Equal(t, only(cb.Ignored, 3), outcomes(front))
	})
}

func TestBuiltInRetriesWaitForTheServersBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker()
		w := connect(t, []grpc.DialOption{grpc.WithDefaultServiceConfig(`{"methodConfig": [{"name": [{}], "retryPolicy": {
			"maxAttempts": 2, "initialBackoff": "0.01s", "maxBackoff": "0.01s", "backoffMultiplier": 1,
			"retryableStatusCodes": ["UNAVAILABLE"]}}]}`)}, cbgrpc.ServerOptions(b))
		for _, call := range w.kinds() {
			b.TripFor(3*time.Second + 1)
			start := time.Now()
			assert.NoError(t, call(t.Context()))
			assert.Equal(t, 3001*time.Millisecond, time.Since(start))
		}
	})
}
