package cbhttp

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// StatusError stands for a response that is a failure. It is what a breaker's
// Classify, its LastFailure and a stack's layers see. The caller never does: it
// gets the response.
type StatusError struct {
	// Code is the response's status code.
	Code int
	wait time.Duration
}

func statusError(code int, header http.Header) *StatusError {
	return &StatusError{Code: code, wait: retryAfter(header)}
}

func (e *StatusError) Error() string {
	return strings.TrimSpace("cbhttp: status " + strconv.Itoa(e.Code) + " " + http.StatusText(e.Code))
}

// RetryAfter returns the wait that the response's Retry-After header asked for,
// or 0 if it had none that could be read.
func (e *StatusError) RetryAfter() time.Duration { return e.wait }

// retryAfter reads both forms of Retry-After: whole seconds, and a date.
func retryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if value == "" {
		return 0
	}
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, uint64(math.MaxInt64/time.Second))) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the server's clock, which need not agree with ours.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}

// Overloaded reports whether the status says that the server was too busy.
func (e *StatusError) Overloaded() bool {
	return e.Code == http.StatusTooManyRequests || e.Code == http.StatusServiceUnavailable
}

// Timeout reports whether the status says that a gateway gave up waiting.
func (e *StatusError) Timeout() bool { return e.Code == http.StatusGatewayTimeout }
