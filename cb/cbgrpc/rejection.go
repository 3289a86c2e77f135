package cbgrpc

import (
	"context"
	"errors"
	"strconv"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// A rejection's status has an ErrorInfo with this domain and reason.
const (
	ErrorDomain = "quickbreak"
	ErrorReason = "REJECTED"
)

// unknownWait is the delay asked for by a rejection that does not know its own.
const unknownWait = time.Second

// Rejected reports whether err is a rejection by a breaker or any other layer,
// here or on a server, and not some other Unavailable.
func Rejected(err error) bool {
	if guard.Refused(err) {
		return true
	}
	info := detail[*errdetails.ErrorInfo](err)
	return info.GetDomain() == ErrorDomain && info.GetReason() == ErrorReason
}

// RetryAfter returns how long err asks its caller to stay away, whether it is a
// local rejection or a status with RetryInfo from any server. It is 0 if unknown.
func RetryAfter(err error) time.Duration {
	if wait := cb.RetryAfter(err); wait > 0 {
		return wait
	}
	return max(detail[*errdetails.RetryInfo](err).GetRetryDelay().AsDuration(), 0)
}

// detail returns the first detail of type D in err's status, or D's zero.
func detail[D any](err error) (none D) {
	for _, d := range status.Convert(err).Details() {
		if found, ok := d.(D); ok {
			return found
		}
	}
	return none
}

// rejection is a refusal that is also a status. The status is built on demand,
// since it costs many times what the refusal did.
type rejection struct{ refusal error }

func (r *rejection) Error() string { return status.New(codes.Unavailable, r.refusal.Error()).String() }
func (r *rejection) Unwrap() error { return r.refusal }

func (r *rejection) GRPCStatus() *status.Status {
	// WithDetails fails only for the code OK, or for details that cannot be encoded.
	return cb.Must(status.New(codes.Unavailable, r.refusal.Error()).WithDetails(
		&errdetails.RetryInfo{RetryDelay: durationpb.New(delay(r.refusal))},
		&errdetails.ErrorInfo{Domain: ErrorDomain, Reason: ErrorReason},
	))
}

func delay(refusal error) time.Duration {
	if wait := cb.RetryAfter(refusal); wait > 0 {
		return wait
	}
	return unknownWait
}

type statusError interface {
	error
	GRPCStatus() *status.Status
}

// asStatus gives a status to the errors that a stack makes itself, and returns
// any other as the call did.
func asStatus(ctx context.Context, err error) error {
	err = original(err)
	if _, ok := errors.AsType[statusError](err); ok || err == nil {
		return err
	}
	switch {
	case guard.Refused(err):
		return &rejection{err}
	case err == ctx.Err(): //nolint:errorlint // a stack returns it bare
		return status.FromContextError(err).Err()
	}
	return err
}

// turnAway is a server's answer to a call that it did not admit. A rejection also
// gets the trailer that gRPC's built-in retries obey.
func turnAway(ctx context.Context, err error) error {
	if guard.Refused(err) {
		millis := (delay(err)-1)/time.Millisecond + 1
		// This fails only once the client has gone.
		_ = grpc.SetTrailer(ctx, metadata.Pairs("grpc-retry-pushback-ms", strconv.FormatInt(int64(millis), 10)))
	}
	return asStatus(ctx, err)
}
