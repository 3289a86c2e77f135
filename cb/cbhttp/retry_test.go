package cbhttp_test

import (
	"errors"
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

func TestOnlyWhatIsSafeIsRetried(t *testing.T) {
	for name, c := range map[string]struct {
		method, header string
		oneShot        bool
		attempts       int
	}{
		"GET":                {method: "GET", attempts: 3},
		"PUT":                {method: "PUT", attempts: 3},
		"DELETE":             {method: "DELETE", attempts: 3},
		"POST":               {method: "POST", attempts: 1},
		"PATCH":              {method: "PATCH", attempts: 1},
		"POST with a key":    {method: "POST", header: "Idempotency-Key", attempts: 3},
		"POST with an X key": {method: "POST", header: "X-Idempotency-Key", attempts: 3},
		"PUT of a stream":    {method: "PUT", oneShot: true, attempts: 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorlds(t, func(w *world) {
				w.serve(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					assert.Equal(w, "order", string(body))
					http.Error(rw, strings.Repeat("no", int(w.requests.Load())), http.StatusBadGateway)
				}))
				var body io.Reader = strings.NewReader("order")
				if c.oneShot {
					body = io.MultiReader(body)
				}
				req := request(w.Context(), c.method, "/", body)
				if c.header != "" {
					req.Header.Set(c.header, "42")
				}
				original := req.Body
				got, err := do(&http.Client{Transport: cbhttp.GuardedTransport(w.base, stack(guard.Retry(), guard.Timeout(time.Minute)))}, req)
				require.NoError(w, err)
				assert.Equal(w, strings.Repeat("no", c.attempts)+"\n", got.body, "the last attempt's answer")
				assert.EqualValues(w, c.attempts, w.requests.Load())
				assert.EqualValues(w, 1, w.dials.Load(), "discarded responses keep the connection")
				assert.Equal(w, original, req.Body)
			})
		})
	}
}

func TestARetryWaitsAsItIsAsked(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		start := time.Now()
		w.mustGet(cbhttp.GuardedTransport(w.base, stack(guard.Attempts(2))), "/status/503?Retry-After=3")
		assert.Equal(w, 3*time.Second, time.Since(start))
		assert.EqualValues(w, 2, w.requests.Load())
	})
}

func TestAStalledFailureDoesNotHoldUpItsRetry(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if w.requests.Load() == 1 {
				rw.WriteHeader(http.StatusServiceUnavailable)
				rw.(http.Flusher).Flush()
				<-r.Context().Done()
			}
		}))
		b := breaker()
		assert.Equal(w, 200, w.mustGet(cbhttp.Transport(w.base, b, cbhttp.Guard(stack(guard.Retry()))), "/").code)
		assert.Equal(w, [3]uint64{1, 1, 0}, outcomes(b))
	})
}

func TestAFailureThatOpensTheBreakerReachesTheCaller(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		got := w.mustGet(cbhttp.GuardedTransport(w.base, stack(guard.Retry(), guard.Breaker(breaker(cb.Consecutive(2))))), "/status/500")
		assert.Equal(w, "because", got.body)
		assert.EqualValues(w, 2, w.requests.Load())
	})
}

func TestABodyThatCannotBeReplayedAfterAll(t *testing.T) {
	inWorld(t, false, func(w *world) {
		w.serve(shop())
		b, errGone := breaker(), errors.New("the file has gone")
		req := request(w.Context(), http.MethodPut, "/status/500", strings.NewReader("order"))
		req.GetBody = func() (io.ReadCloser, error) { return nil, errGone }
		_, err := do(&http.Client{Transport: cbhttp.GuardedTransport(w.base, stack(guard.Retry(), guard.Breaker(b)))}, req)
		assert.ErrorIs(w, err, errGone)
		assert.Equal(w, [3]uint64{0, 1, 1}, outcomes(b))
	})
}

func TestAPoolLeavesADeafTransportBehind(t *testing.T) {
	inWorld(t, false, func(w *world) {
		late := &closeCounter{Reader: strings.NewReader("late")}
		rt := cbhttp.GuardedTransport(roundTripper(func(*http.Request) (*http.Response, error) {
			time.Sleep(time.Minute)
			return &http.Response{StatusCode: http.StatusOK, Body: late}, nil
		}), stack(guard.Pool(1, 0), guard.Timeout(time.Second)))
		start := time.Now()
		_, err := w.get(rt, "/")
		assert.ErrorIs(w, err, guard.ErrTimeout)
		assert.Equal(w, time.Second, time.Since(start))
		time.Sleep(time.Hour)
		synctest.Wait()
		assert.Equal(w, 1, late.closes)
	})
}
