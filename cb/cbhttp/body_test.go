package cbhttp_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

const endless = "/ticks/1000000"

func TestABodyThatIsCutIsAFailure(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := halfOpen(cb.Probes(1))
		got, err := w.get(cbhttp.Transport(w.base, b), "/cut")
		assert.Error(w, err)
		assert.Equal(w, "x", got.body)
		assert.Equal(w, failure, outcomes(b))
		assert.Equal(w, cb.Open, b.State(), "good headers do not close it")
	})
}

func TestALongDownloadIsNotSlow(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker(cb.CountWindow(1), cb.SlowCalls(time.Second/2, 1))
		assert.Len(w, w.mustGet(cbhttp.Transport(w.base, b), "/ticks/60").body, 60)
		assert.Equal(w, cb.Counts{Successes: 1}, b.Stats().Window)
	})
}

func TestAStreamHoldsNoProbesSlot(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := halfOpen(cb.Probes(1))
		rt := cbhttp.Transport(w.base, b)
		w.follow(w.Context(), rt, endless)
		w.mustGet(rt, "/ok")
		assert.Equal(w, cb.Closed, b.State())
	})
}

func TestEndlessStreamsAloneCloseIt(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		for _, path := range []string{endless, "/quiet"} {
			b := halfOpen()
			ctx, cancel := context.WithCancel(w.Context())
			for range 3 {
				w.follow(ctx, cbhttp.Transport(w.base, b), path)
			}
			time.Sleep(lease - time.Millisecond)
			assert.Equal(w, cb.HalfOpen, b.State())
			time.Sleep(2 * time.Millisecond)
			assert.Equal(w, cb.Closed, b.State())
			cancel()
			assert.Equal(w, [3]uint64{3, 0, 0}, outcomes(b), "each is settled once")
		}
	})
}

func TestShortSubscriptionsAloneCloseIt(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := halfOpen(cb.Probes(1))
		ctx, cancel := context.WithCancel(w.Context())
		w.follow(ctx, cbhttp.Transport(w.base, b), endless)
		cancel()
		assert.Equal(w, success, outcomes(b))
		assert.Equal(w, cb.Closed, b.State())
	})
}

func TestAProbeThatStallsLongerThanItsLeaseStillFails(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		for _, path := range []string{"/stall", "/quiet"} {
			b := halfOpen(cb.Probes(1))
			client := &http.Client{Transport: cbhttp.Transport(w.base, b), Timeout: 6 * lease}
			_, err := do(client, request(w.Context(), http.MethodGet, path, nil))
			assert.Error(w, err)
			assert.Equal(w, failure, outcomes(b))
			assert.Equal(w, cb.Open, b.State())
		}
		b := halfOpen(cb.Probes(1))
		w.follow(w.Context(), cbhttp.Transport(w.base, b), "/stall")
		time.Sleep(time.Hour)
		assert.Equal(w, none, outcomes(b), "bytes that were promised and never came prove nothing")
	})
}

func TestClosingABody(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker()
		ctx, cancel := context.WithCancel(w.Context())
		body := w.open(ctx, cbhttp.Transport(w.base, b), "/stall")
		cancel()
		_ = body.Close()
		_ = body.Close()
		_, err := body.Read(make([]byte, 1))
		assert.Error(w, err)
		assert.Equal(w, success, outcomes(b), "unread, and in either order with cancel")

		b = breaker()
		body = w.open(w.Context(), cbhttp.Transport(w.base, b), "/stall")
		go func() { _, _ = io.ReadAll(body) }()
		synctest.Wait()
		_ = body.Close()
		assert.Equal(w, ignored, outcomes(b), "under a waiting Read")
	})
}

func TestBodiesNeverClosedLeakNothing(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker()
		rt := cbhttp.GuardedTransport(w.base, stack(guard.Breaker(b), guard.Bulkhead(10), guard.Timeout(time.Hour)))
		var body io.Reader
		for range 10 {
			body = w.open(w.Context(), rt, "/ok")
		}
		_, err := w.get(rt, "/ok")
		require.ErrorIs(w, err, guard.ErrBulkheadFull)

		time.Sleep(lease + time.Second)
		assert.EqualValues(w, 10, outcomes(b)[0])
		for range 10 {
			w.open(w.Context(), rt, "/ok")
		}
		late, err := io.ReadAll(body)
		assert.NoError(w, err)
		assert.Equal(w, "fine", string(late), "a caller that was only slow can still read")
		assert.EqualValues(w, 10, outcomes(b)[0])
	})
}

func TestABodyInUseKeepsItsSlot(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		for _, path := range []string{endless, "/stall", "/quiet"} {
			rt := cbhttp.GuardedTransport(w.base, stack(guard.Bulkhead(1)))
			ctx, cancel := context.WithCancel(w.Context())
			w.follow(ctx, rt, path)
			time.Sleep(time.Minute)
			_, err := w.get(rt, "/ok")
			assert.ErrorIs(w, err, guard.ErrBulkheadFull, path)
			cancel()
			synctest.Wait()
			w.mustGet(rt, "/ok")
		}
	})
}

func TestAStacksTimeoutCoversTheBody(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker()
		rt := cbhttp.GuardedTransport(w.base, stack(guard.Breaker(b), guard.Timeout(time.Minute)))
		assert.Equal(w, strings.Repeat("x", 30), w.mustGet(rt, "/ticks/30").body)
		assert.Equal(w, "because", w.mustGet(rt, "/status/503").body)
		for _, path := range []string{"/stall", "/hang"} {
			start := time.Now()
			_, err := w.get(rt, path)
			assert.ErrorIs(w, err, context.DeadlineExceeded)
			assert.Equal(w, time.Minute, time.Since(start))
		}
		assert.Equal(w, [3]uint64{1, 3, 0}, outcomes(b))
	})
}

func TestTheTimeoutsContextEndsWithTheBody(t *testing.T) {
	inWorld(t, false, func(w *world) {
		w.serve(shop())
		var ctx context.Context
		rt := cbhttp.GuardedTransport(roundTripper(func(r *http.Request) (*http.Response, error) {
			ctx = r.Context()
			return w.base.RoundTrip(r)
		}), stack(guard.Timeout(time.Hour)))
		for _, path := range []string{"/ok", "/status/500"} {
			req := request(w.Context(), http.MethodGet, path, nil)
			resp, err := rt.RoundTrip(req)
			require.NoError(w, err)
			assert.Same(w, req, resp.Request)
			assert.NoError(w, ctx.Err())
			_ = resp.Body.Close()
			assert.Error(w, ctx.Err())
		}
	})
}

func TestAnEmptyBodyThatEndsAfterItsHeadersOutlivesTheAttempt(t *testing.T) {
	inWorld(t, true, func(w *world) {
		w.serve(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Length", "0")
			rw.(http.Flusher).Flush()
			time.Sleep(time.Second)
		}))
		b := breaker()
		rt := cbhttp.Transport(w.base, b, cbhttp.Guard(stack(guard.Timeout(time.Minute))))
		body := w.open(w.Context(), rt, "/")
		defer body.Close()
		assert.Equal(w, success, outcomes(b))
		_, err := io.ReadAll(body)
		assert.NoError(w, err)
	})
}
