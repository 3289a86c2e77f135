package cbhttp_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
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

func TestStatusesAreJudgedAndReachTheCaller(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		for code, want := range map[int][3]uint64{
			200: success, 204: success, 304: success, 400: success, 404: success, 408: success, 501: success,
			429: failure, 500: failure, 502: failure, 503: failure, 504: failure, 599: failure,
		} {
			b := breaker()
			got := w.mustGet(cbhttp.Transport(w.base, b), fmt.Sprint("/status/", code))
			assert.Equal(w, code, got.code)
			assert.Equal(w, code != 204 && code != 304, got.body == "because", code)
			assert.Equal(w, want, outcomes(b), code)
		}
	})
}

func TestAHundredClientErrorsLeaveItClosed(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker(cb.Consecutive(1))
		rt := cbhttp.Transport(w.base, b)
		for range 100 {
			require.Equal(w, 400, w.mustGet(rt, "/status/400").code)
			require.Equal(w, 404, w.mustGet(rt, "/status/404").code)
		}
		assert.Equal(w, cb.Closed, b.State())
		assert.EqualValues(w, 1, w.dials.Load(), "the connection is reused")
	})
}

type closeCounter struct {
	io.Reader
	closes int
}

func (c *closeCounter) Close() error { c.closes++; return nil }

func TestARequestThatIsNotSentHasItsBodyClosed(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		ended, cancel := context.WithCancel(w.Context())
		cancel()
		b := breaker()
		b.Trip()
		for ctx, want := range map[context.Context]error{w.Context(): cb.ErrOpen, ended: context.Canceled} {
			body := &closeCounter{Reader: strings.NewReader("order")}
			_, err := do(&http.Client{Transport: cbhttp.Transport(w.base, b)}, request(ctx, http.MethodPost, "/ok", body))
			assert.ErrorIs(w, err, want)
			assert.Equal(w, 1, body.closes)
		}
		assert.Zero(w, w.requests.Load())
	})
}

func TestATransportsErrorIsUnchanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errLate := errors.New("late")
		b := breaker()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		rt := cbhttp.Transport(roundTripper(func(*http.Request) (*http.Response, error) {
			time.Sleep(time.Minute)
			return nil, errLate
		}), b, cbhttp.Classify(cbhttp.Outcome))
		_, err := rt.RoundTrip(request(ctx, http.MethodGet, "/", nil)) //nolint:bodyclose // there is none
		assert.Same(t, errLate, err)
		assert.Equal(t, failure, outcomes(b))
	})
}

func TestClientTimeoutIsAlwaysATimeout(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker(cb.Consecutive(1000), cb.Classify(func(err error) cb.Outcome {
			assert.ErrorIs(w, err, context.DeadlineExceeded)
			return cb.Failure
		}))
		client := &http.Client{Transport: cbhttp.Transport(w.base, b), Timeout: time.Second}
		for range 30 {
			for _, path := range []string{"/hang", "/stall"} {
				_, err := do(client, request(w.Context(), http.MethodGet, path, nil))
				require.Error(w, err)
			}
		}
		assert.Equal(w, [3]uint64{0, 60, 0}, outcomes(b))
	})
}

func TestACancellationIsIgnored(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		for _, path := range []string{"/hang", "/stall", "/quiet"} {
			b := breaker()
			client := &http.Client{Timeout: time.Hour, Transport: cbhttp.Transport(w.base, b,
				cbhttp.Classify(func(resp *http.Response, err error) cb.Outcome {
					assert.NoError(w, err, "the classifier is not asked")
					return cbhttp.Outcome(resp, err)
				}))}

			ctx, cancel := context.WithCancelCause(w.Context())
			time.AfterFunc(time.Second, func() { cancel(errors.New("the user left")) })
			_, err := do(client, request(ctx, http.MethodGet, path, nil))
			require.Error(w, err)
			assert.Equal(w, ignored, outcomes(b), path)

			req, stop := request(w.Context(), http.MethodGet, path, nil), make(chan struct{})
			req.Cancel = stop //nolint:staticcheck // the old way to cancel is what is tested
			time.AfterFunc(time.Second, func() { close(stop) })
			_, err = do(client, req)
			require.Error(w, err)
			assert.Equal(w, [3]uint64{0, 0, 2}, outcomes(b), path)
		}
	})
}

func TestABrokenUploadIsNotTheServersFault(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		b := breaker()
		errDisk := errors.New("disk error")
		source := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errDisk))
		_, err := do(&http.Client{Transport: cbhttp.Transport(w.base, b)}, request(w.Context(), http.MethodPost, "/status/200", source))
		assert.ErrorIs(w, err, errDisk)
		assert.Equal(w, ignored, outcomes(b))
	})
}

func TestRetryAfterOpensTheBreaker(t *testing.T) {
	epoch := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // when virtual time starts
	date := func(d time.Duration) []string { return []string{epoch.Add(d).Format(http.TimeFormat)} }
	for name, c := range map[string]struct {
		header url.Values
		want   time.Duration
	}{
		"seconds":          {url.Values{"Retry-After": {"7"}}, 7 * time.Second},
		"date":             {url.Values{"Retry-After": date(90 * time.Second)}, 90 * time.Second},
		"date, skewed":     {url.Values{"Retry-After": date(-50 * time.Minute), "Date": date(-time.Hour)}, 10 * time.Minute},
		"date, by our own": {url.Values{"Retry-After": date(time.Minute), "Date": {"today"}}, time.Minute},
		"too large":        {url.Values{"Retry-After": {fmt.Sprint(uint64(math.MaxUint64), "0")}}, time.Hour},
		"past":             {url.Values{"Retry-After": date(-time.Second)}, 0},
		"negative":         {url.Values{"Retry-After": {"-5"}}, 0},
		"words":            {url.Values{"Retry-After": {"soon"}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, false, func(w *world) {
				w.serve(shop())
				b := breaker(cb.HonorRetryAfter(time.Hour))
				assert.Equal(w, 429, w.mustGet(cbhttp.Transport(w.base, b), "/status/429?"+c.header.Encode()).code)
				assert.Equal(w, c.want, b.Stats().RetryAfter)
				assert.Equal(w, c.want > 0, b.State() == cb.Open)
			})
		})
	}
}

func TestClassifiers(t *testing.T) {
	inWorld(t, false, func(w *world) {
		w.serve(shop())
		lenient := cb.Classify(func(err error) cb.Outcome {
			status, _ := errors.AsType[*cbhttp.StatusError](err)
			assert.EqualError(w, status, "cbhttp: status 500 Internal Server Error")
			return cb.Success
		})
		b := breaker(lenient)
		w.mustGet(cbhttp.Transport(w.base, b), "/status/500")
		assert.Equal(w, success, outcomes(b), "the breaker's classifier can pardon a failure")

		for want, outcome := range map[[3]uint64]cb.Outcome{success: cb.Success, failure: cb.Failure, ignored: cb.Ignored} {
			own := cbhttp.Classify(func(*http.Response, error) cb.Outcome { return outcome })
			for _, code := range []int{200, 500} {
				b = breaker(lenient)
				got := w.mustGet(cbhttp.Transport(w.base, b, own), fmt.Sprint("/status/", code))
				assert.Equal(w, answer{code, got.header, "because"}, got)
				assert.Equal(w, want, outcomes(b))
			}
			b = breaker(lenient)
			_, err := w.get(cbhttp.Transport(w.base, b, own), "/panic")
			assert.Error(w, err)
			assert.Equal(w, want, outcomes(b))
		}
	})
}

func TestAPanicInTheBaseIsAFailure(t *testing.T) {
	inWorld(t, false, func(w *world) {
		b := breaker()
		rt := cbhttp.Transport(roundTripper(func(*http.Request) (*http.Response, error) { panic("bug") }), b)
		assert.PanicsWithValue(w, "bug", func() { _, _ = w.get(rt, "/") })
		assert.Equal(w, failure, outcomes(b))
	})
}

func TestCloseIdleConnectionsReachesTheBase(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		client := &http.Client{Transport: cbhttp.Transport(w.base, breaker())}
		w.mustGet(client.Transport, "/ok")
		synctest.Wait()
		client.CloseIdleConnections()
		w.mustGet(client.Transport, "/ok")
		assert.EqualValues(w, 2, w.dials.Load())
	})
}

func TestASickHostDoesNotShutOutTheRest(t *testing.T) {
	inWorlds(t, func(w *world) {
		w.serve(shop())
		set := cb.Must(keyed.New[string]("hosts", keyed.Each(cb.Consecutive(2))))
		client := &http.Client{Transport: cbhttp.KeyedTransport(w.base, set, cbhttp.ByHost, cbhttp.Guard(stack(guard.Attempts(2))))}
		get := func(url string) (answer, error) {
			return do(client, cb.Must(http.NewRequest(http.MethodGet, url, nil)))
		}

		_, err := get("http://sick.test/status/500")
		require.NoError(w, err)
		assert.EqualValues(w, 2, w.requests.Load(), "the stack retried")
		_, err = get("http://SICK.test:80/ok")
		assert.ErrorIs(w, err, cb.ErrOpen)
		_, err = get("http://well.test/ok")
		assert.NoError(w, err)
	})
}

func TestKeys(t *testing.T) {
	for address, want := range map[string]string{
		"http://A.test/x": "a.test", "http://a.test:80": "a.test", "https://a.test:443": "a.test",
		"http://a.test:443": "a.test:443", "http://a.test:8080": "a.test:8080", "http://u:p@[::1]:80": "[::1]",
	} {
		assert.Equal(t, want, cbhttp.ByHost(cb.Must(http.NewRequest(http.MethodGet, address, nil))), address)
	}
	served := &http.Request{URL: &url.URL{}, Host: "A.test:443", TLS: &tls.ConnectionState{}, Header: http.Header{"X-Tenant": {"acme"}}}
	assert.Equal(t, "a.test", cbhttp.ByHost(served))
	assert.Equal(t, "GET", cbhttp.ByMethod(served))
	assert.Equal(t, "acme", cbhttp.ByHeader("x-tenant")(served))
}

func TestNilIsRefusedAtOnce(t *testing.T) {
	assert.PanicsWithValue(t, "cbhttp: the breaker is nil", func() { cbhttp.Transport(nil, nil) })
	assert.PanicsWithValue(t, "cbhttp: the stack is nil", func() { cbhttp.GuardedMiddleware(nil) })
	assert.PanicsWithValue(t, "cbhttp: the set or its key function is nil", func() { cbhttp.KeyedTransport(nil, nil, cbhttp.ByHost) })
}

func TestAHealthyRequestAllocatesOnce(t *testing.T) {
	resp, body := &http.Response{StatusCode: http.StatusOK}, io.NopCloser(strings.NewReader(""))
	base := roundTripper(func(*http.Request) (*http.Response, error) { resp.Body = body; return resp, nil })
	req := request(t.Context(), http.MethodGet, "/", nil)
	for name, rt := range map[string]http.RoundTripper{
		"breaker": cbhttp.Transport(base, breaker()),
		"keyed":   cbhttp.KeyedTransport(base, cb.Must(keyed.New[string]("hosts")), cbhttp.ByHost),
		"stack":   cbhttp.GuardedTransport(base, stack(guard.Breaker(breaker()), guard.Retry(), guard.Bulkhead(5))),
	} {
		assert.Equal(t, 1.0, testing.AllocsPerRun(1000, func() {
			resp, _ := rt.RoundTrip(req)
			_ = resp.Body.Close()
		}), name)
	}
}

func TestARequestThatCannotBeSentIsIgnored(t *testing.T) {
	for name, spoil := range map[string]func(*http.Request){
		"header value": func(r *http.Request) { r.Header.Set("Authorization", "token\n") },
		"header name":  func(r *http.Request) { r.Header.Set("a b", "c") },
		"trailer":      func(r *http.Request) { r.Trailer = http.Header{"a b": nil} },
		"method":       func(r *http.Request) { r.Method = "a b" },
		"scheme":       func(r *http.Request) { r.URL.Scheme = "" },
		"host":         func(r *http.Request) { r.URL.Host = "" },
	} {
		inWorld(t, false, func(w *world) {
			w.serve(shop())
			req := request(w.Context(), http.MethodGet, "/ok", nil)
			spoil(req)
			_, want := do(&http.Client{Transport: w.base}, req)
			require.Error(w, want, name)
			for _, opts := range [][]cbhttp.Option{nil, {cbhttp.Classify(cbhttp.Outcome)}} {
				b := breaker()
				_, err := do(&http.Client{Transport: cbhttp.Transport(w.base, b, opts...)}, req)
				assert.Equal(w, want, err, name)
				assert.Equal(w, ignored, outcomes(b), name)
			}
		})
	}
}
