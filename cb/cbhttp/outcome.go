package cbhttp

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

// Outcome is the default judgement of a response or an error, for a [Classify]
// function to fall back on. An error, 429 and any 5xx but 501 are failures.
func Outcome(resp *http.Response, err error) cb.Outcome {
	if err != nil || failing(resp.StatusCode) {
		return cb.Failure
	}
	return cb.Success
}

func failing(code int) bool {
	return code == http.StatusTooManyRequests || code/100 == 5 && code != http.StatusNotImplemented
}

// judgeResponse returns nil for a success, and otherwise a *StatusError. A failure
// by default is left unmarked, for the breaker's own Classify.
func (s *settings) judgeResponse(resp *http.Response) error {
	if s.classify == nil {
		if failing(resp.StatusCode) {
			return statusError(resp.StatusCode, resp.Header)
		}
		return nil
	}
	if outcome := s.classify(resp, nil); outcome != cb.Success {
		return cb.Mark(statusError(resp.StatusCode, resp.Header), outcome)
	}
	return nil
}

// judgeError returns an error from sending req, or from reading its response, as
// the breaker must see it.
func (s *settings) judgeError(req *http.Request, err error) error {
	ctx := req.Context()
	switch {
	case report.PastDeadline(ctx):
		err = &lateError{err}
	case cancelledByChannel(req), unsendable(err):
		return cb.Mark(err, cb.Ignored)
	}
	if s.classify == nil {
		return err
	}
	// Only what OutcomeOf asks about is marked: a breaker may yet find a cancellation slow.
	judged := err
	cb.OutcomeOf(ctx, err, func(err error) cb.Outcome {
		outcome := s.classify(nil, err)
		judged = cb.Mark(err, outcome)
		return outcome
	})
	return judged
}

// unsendable reports whether net/http refused the request itself, and so never
// asked the server. Only the text tells.
func unsendable(err error) bool {
	text := err.Error()
	return slices.ContainsFunc([]string{
		"net/http: invalid header", "net/http: invalid trailer", "net/http: invalid method",
		"unsupported protocol scheme", "http: no Host in request URL",
	}, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func cancelledByChannel(req *http.Request) bool {
	select {
	case <-req.Cancel: //nolint:staticcheck // deprecated, but net/http still obeys it
		return true
	default:
		return false
	}
}

// lateError makes an error that came after the deadline a timeout, whatever its
// text: Client.Timeout often shows as "request canceled".
type lateError struct{ error }

func (e *lateError) Unwrap() error        { return e.error }
func (e *lateError) Is(target error) bool { return target == context.DeadlineExceeded }
func (e *lateError) Timeout() bool        { return true }
func (e *lateError) Temporary() bool      { return true }

// original undoes judgeError, once the Mark is off.
func original(err error) error {
	if late, ok := err.(*lateError); ok { //nolint:errorlint // only judgeError's own wrapping comes off
		return late.error
	}
	return err
}
