package cbhttp_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func TestHandlersAreJudged(t *testing.T) {
	for path, want := range map[string][3]uint64{
		"/ok": success, "/status/404": success, "/status/501": success, "/quiet": success,
		"/status/500": failure, "/status/503": failure, "/panic": failure, "/cut": failure,
		"/status/429": ignored, "/hang": ignored,
	} {
		t.Run(path, func(t *testing.T) {
			inWorlds(t, func(w *world) {
				b := breaker()
				w.serve(cbhttp.Middleware(b)(shop()))
				_, _ = do(&http.Client{Transport: w.base, Timeout: time.Minute}, request(w.Context(), http.MethodGet, path, nil))
				assert.Equal(w, want, outcomes(b))
			})
		})
	}
}

func TestTheFinalStatusIsWhatCounts(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"after early hints": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusEarlyHints)
			w.WriteHeader(http.StatusBadGateway)
		},
		"after a copy that gave nothing": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.Copy(w, iotest.ErrReader(errors.New("no")))
			w.WriteHeader(http.StatusBadGateway)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorlds(t, func(w *world) {
				b := breaker()
				w.serve(cbhttp.Middleware(b)(handler))
				assert.Equal(w, http.StatusBadGateway, w.mustGet(w.base, "/").code)
				assert.Equal(w, failure, outcomes(b))
			})
		})
	}
}

func TestTheWriterKeepsItsAbilities(t *testing.T) {
	inWorlds(t, func(w *world) {
		long := strings.Repeat("0123456789", 1000)
		w.serve(cbhttp.Middleware(breaker())(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			assert.NoError(w, http.NewResponseController(rw).SetWriteDeadline(time.Now().Add(time.Hour)))
			assert.NotNil(w, rw.(interface{ CloseNotify() <-chan bool }).CloseNotify())
			n, err := rw.(io.ReaderFrom).ReadFrom(strings.NewReader(long))
			assert.NoError(w, err)
			assert.EqualValues(w, len(long), n)
		})))
		assert.Equal(w, long, w.mustGet(w.base, "/").body)
	})
}

func TestARejectionIs503WithRetryAfterRoundedUp(t *testing.T) {
	inWorlds(t, func(w *world) {
		b := breaker()
		w.serve(cbhttp.Middleware(b)(http.NotFoundHandler()))
		for wait, want := range map[time.Duration]string{1: "1", time.Second: "1", time.Second + 1: "2", 90 * time.Second: "90"} {
			b.TripFor(wait)
			got := w.mustGet(w.base, "/")
			assert.Equal(w, http.StatusServiceUnavailable, got.code)
			assert.Equal(w, want, got.header.Get("Retry-After"))
			assert.Equal(w, "Service Unavailable\n", got.body)
		}
		b.SetMode(cb.ForcedOpen)
		assert.Equal(w, "1", w.mustGet(w.base, "/").header.Get("Retry-After"))
	})
}

func TestAHandlersOwnRejectionIsPassedOnAndIgnored(t *testing.T) {
	inWorld(t, false, func(w *world) {
		front, database := breaker(), breaker()
		database.Trip()
		w.serve(cbhttp.Middleware(front)(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			assert.False(w, cbhttp.Reject(rw, nil))
			assert.False(w, cbhttp.Reject(rw, io.EOF))
			_, err := database.Allow()
			assert.True(w, cbhttp.Reject(rw, err))
		})))
		assert.Equal(w, "60", w.mustGet(w.base, "/").header.Get("Retry-After"))
		assert.Equal(w, ignored, outcomes(front))
	})
}

func TestLoadIsShedAtTheLimit(t *testing.T) {
	for name, limit := range map[string]guard.Option{"fixed": guard.Bulkhead(2), "adaptive": guard.AdaptiveRange(2, 2, 2)} {
		t.Run(name, func(t *testing.T) {
			inWorlds(t, func(w *world) {
				w.serve(cbhttp.GuardedMiddleware(stack(limit))(shop()))
				for range 3 {
					_, _ = w.get(w.base, "/panic") // gives its slot back
				}
				ctx, cancel := context.WithCancel(w.Context())
				w.follow(ctx, w.base, "/quiet")
				assert.Equal(w, 200, w.mustGet(w.base, "/ok").code)
				w.follow(ctx, w.base, "/quiet")
				assert.Equal(w, 503, w.mustGet(w.base, "/ok").code)
				cancel()
				synctest.Wait()
				assert.Equal(w, 200, w.mustGet(w.base, "/ok").code)
			})
		})
	}
}

func TestOneTenantCannotShutOutAnother(t *testing.T) {
	inWorlds(t, func(w *world) {
		tenants := cb.Must(guard.NewTenants[string]("tenants", 1))
		w.serve(cbhttp.TenantMiddleware(tenants, func(r *http.Request) string { return r.URL.RawQuery })(shop()))
		ctx, cancel := context.WithCancel(w.Context())
		w.follow(ctx, w.base, "/quiet?greedy")
		assert.Equal(w, 503, w.mustGet(w.base, "/ok?greedy").code)
		assert.Equal(w, 200, w.mustGet(w.base, "/ok?modest").code)
		cancel()
		synctest.Wait()
		assert.Zero(w, tenants.Stats().Active)
	})
}

func TestKeyedMiddlewareWithAClassifier(t *testing.T) {
	inWorld(t, false, func(w *world) {
		set := cb.Must(keyed.New[string]("paths", keyed.Each(cb.Consecutive(1))))
		w.serve(cbhttp.KeyedMiddleware(set, func(r *http.Request) string { return r.URL.Path },
			cbhttp.Classify(func(resp *http.Response, err error) cb.Outcome {
				if resp.Header.Get("Stale") != "" {
					return cb.Failure
				}
				return cbhttp.Outcome(resp, err)
			}))(shop()))
		assert.Equal(w, 200, w.mustGet(w.base, "/status/200?Stale=yes").code)
		assert.Equal(w, 503, w.mustGet(w.base, "/status/200").code)
		assert.Equal(w, 200, w.mustGet(w.base, "/ok").code)
	})
}

func TestAHandlerThatTimesOutInSilenceIsNot200(t *testing.T) {
	inWorlds(t, func(w *world) {
		b := breaker()
		w.serve(cbhttp.GuardedMiddleware(stack(guard.Breaker(b), guard.Timeout(time.Second), guard.Retry()))(shop()))
		assert.Equal(w, 503, w.mustGet(w.base, "/hang").code)
		assert.Equal(w, failure, outcomes(b))
	})
}

func TestATimeoutDoesNotHideTheRoute(t *testing.T) {
	r := httptest.NewRequest(http.MethodGet, "/status/200", nil)
	cbhttp.GuardedMiddleware(stack(guard.Timeout(time.Hour)))(shop()).ServeHTTP(httptest.NewRecorder(), r)
	assert.Equal(t, "/status/{code}", r.Pattern)
}

func TestServedStreamsAreNotSlowAndCloseIt(t *testing.T) {
	inWorlds(t, func(w *world) {
		b := halfOpen(cb.SlowCalls(time.Second, 0.5))
		w.serve(cbhttp.Middleware(b)(shop()))
		for range 5 {
			w.follow(w.Context(), w.base, endless)
		}
		require.Zero(w, b.Totals().Rejected)
		time.Sleep(lease + time.Second)
		assert.Equal(w, cb.Closed, b.State())
	})
}
