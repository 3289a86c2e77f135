package cbredis

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Outcome is the default classifier.
//
//   - A reply is a success, be it a miss, WRONGTYPE, NOSCRIPT or a redirection,
//     unless it says that the server cannot serve: LOADING, BUSY, OOM, MISCONF,
//     READONLY, MASTERDOWN, CLUSTERDOWN, TRYAGAIN, NOREPLICAS or too many clients.
//   - A closed client, a full pool and an argument that cannot be encoded are
//     ignored, since the server was never asked.
//   - Any other error, such as a timeout or a broken connection, is a failure.
func Outcome(err error) cb.Outcome {
	if err == nil || err == redis.Nil { //nolint:errorlint // a miss is too common to pay for unwrapping
		return cb.Success
	}
	if reply, ok := errors.AsType[redis.Error](err); ok {
		if unableToServe(reply.Error()) {
			return cb.Failure
		}
		return cb.Success
	}
	if errors.Is(err, redis.ErrClosed) || errors.Is(err, redis.ErrPoolTimeout) || errors.Is(err, redis.ErrPoolExhausted) ||
		strings.HasPrefix(err.Error(), "redis: can't marshal") {
		return cb.Ignored
	}
	return cb.Failure
}

func unableToServe(reply string) bool {
	// Some servers that speak the protocol put ERR before every code.
	reply = strings.TrimPrefix(reply, "ERR ")
	switch code, _, _ := strings.Cut(reply, " "); code {
	case "LOADING", "BUSY", "OOM", "MISCONF", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "NOREPLICAS":
		return true
	}
	return strings.HasPrefix(reply, "max number of clients")
}
