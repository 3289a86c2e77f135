package cbgrpc

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Outcome is the default judgement of a call's error. Unknown, DeadlineExceeded,
// ResourceExhausted, Internal, Unavailable and DataLoss are failures. Canceled
// is ignored, and so is a message that is too large or cannot be encoded. Every
// other code is the answer of a server that works, and so a success.
func Outcome(err error) cb.Outcome {
	switch s := status.Convert(err); s.Code() {
	case codes.Canceled:
		return cb.Ignored
	case codes.ResourceExhausted, codes.Internal:
		if badMessage(s.Message()) {
			return cb.Ignored
		}
		return cb.Failure
	case codes.Unknown, codes.DeadlineExceeded, codes.Unavailable, codes.DataLoss:
		return cb.Failure
	default:
		return cb.Success
	}
}

// badMessages begin the texts with which gRPC refuses one call's message or
// metadata. It gives them the codes of a sick server, so only the text tells.
var badMessages = []string{
	"grpc: received message larger than max",
	"grpc: received message after decompression larger than max",
	"grpc: message after decompression larger than max",
	"grpc: message too large",
	"trying to send message larger than max",
	"grpc: error while marshaling",
	"header key ",
	"there is an empty key in the header",
}

func badMessage(text string) bool {
	for _, prefix := range badMessages {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// serverOutcome is Outcome, except that one client over its quota must not shut
// out the rest.
func serverOutcome(err error) cb.Outcome {
	if status.Code(err) == codes.ResourceExhausted {
		return cb.Ignored
	}
	return Outcome(err)
}

// judged returns err as the breaker must see it. A failure by default is left
// unmarked, for the breaker's own Classify. So is a cancellation, which a breaker
// may yet find slow.
func (i *Interceptors) judged(ctx context.Context, err error, byDefault func(error) cb.Outcome) error {
	if err == nil {
		return nil
	}
	judge := byDefault
	if i.classify != nil {
		judge = i.classify
	}
	judged := err
	cb.OutcomeOf(ctx, err, func(err error) cb.Outcome {
		outcome := judge(err)
		if outcome == cb.Failure {
			judged = &failure{err}
		}
		if outcome != cb.Failure || i.classify != nil {
			judged = cb.Mark(judged, outcome)
		}
		return outcome
	})
	return judged
}

// original undoes judged, once the Mark is off.
func original(err error) error {
	if f, ok := err.(*failure); ok { //nolint:errorlint // only judged's own wrapping comes off
		return f.error
	}
	return err
}

// failure shows a status in the terms that breakers, retries and limits read.
type failure struct{ error }

func (f *failure) Unwrap() error             { return f.error }
func (f *failure) RetryAfter() time.Duration { return RetryAfter(f.error) }
func (f *failure) Timeout() bool             { return status.Code(f.error) == codes.DeadlineExceeded }

func (f *failure) Overloaded() bool {
	code := status.Code(f.error)
	return code == codes.ResourceExhausted || code == codes.Unavailable
}
