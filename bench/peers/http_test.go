package peers

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	failsafe "github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	sony "github.com/sony/gobreaker/v2"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
)

// The adapters' rivals judge as cb does by default: half of at least 20 calls in 10 s.

func windowedSony[T any]() *sony.CircuitBreaker[T] {
	return sony.NewCircuitBreaker[T](sony.Settings{
		Interval: 10 * time.Second, BucketPeriod: time.Second, Timeout: time.Hour,
		ReadyToTrip: func(c sony.Counts) bool { return c.Requests >= 20 && 2*c.TotalFailures >= c.Requests },
	})
}

func windowedFailsafe[T any]() failsafe.CircuitBreaker[T] {
	return failsafe.NewBuilder[T]().WithFailureRateThreshold(0.5, 20, 10*time.Second).Build()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

var errServerStatus = errors.New("the status is 5xx")

// sonyTransport is the usual wrapper. It settles at the headers, and never sees a body fail.
func sonyTransport(base http.RoundTripper) http.RoundTripper {
	breaker := windowedSony[*http.Response]() //nolint:bodyclose // a type, not a response
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		resp, err := breaker.Execute(func() (*http.Response, error) {
			resp, err := base.RoundTrip(r)
			if err == nil && resp.StatusCode >= http.StatusInternalServerError {
				err = errServerStatus
			}
			return resp, err
		})
		if resp != nil {
			return resp, nil
		}
		return nil, err
	})
}

// BenchmarkHTTPOverhead times a transport over one that only makes up a response.
// That takes three allocations, which impl=none shows alone.
func BenchmarkHTTPOverhead(b *testing.B) {
	base := roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, ContentLength: 4, Body: io.NopCloser(strings.NewReader("fine"))}, nil
	})
	req := httptest.NewRequest(http.MethodGet, "http://shop.test/", nil)
	req.Body = nil
	for _, impl := range []struct {
		name      string
		transport http.RoundTripper
	}{
		{"none", base},
		{"quickbreak", cbhttp.Transport(base, cb.Must(cb.New("bench")))},
		{"gobreaker", sonyTransport(base)},
		{"failsafe", failsafehttp.NewRoundTripper(base, windowedFailsafe[*http.Response]())}, //nolint:bodyclose // a type, not a response
	} {
		b.Run("case=healthy/impl="+impl.name, func(b *testing.B) {
			timeHealthyCalls(b, func() error {
				resp, err := impl.transport.RoundTrip(req)
				if err != nil {
					return err
				}
				return resp.Body.Close()
			})
		})
	}
}
