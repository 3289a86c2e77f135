package cb

import (
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
)

// A result is a success or a failure on its way through the rules.
type result struct {
	kind       bucket.Kind
	err        error
	retryAfter time.Duration

	// nth is what adding it to the window returned.
	nth uint64
	// streak is the length of the streak that it made, and streakAge its age.
	streak    uint64
	streakAge time.Duration

	now   time.Duration
	timed bool
}

// time returns when the call ended. It reads the clock once, and only if asked.
func (r *result) time(b *Breaker) time.Duration {
	if !r.timed {
		r.now, r.timed = b.now(), true
	}
	return r.now
}

func (r *result) cause(p *period, reason Reason, window Counts) cause {
	c := cause{reason: reason, window: window, now: r.time(p.b)}
	if r.kind.Failed() {
		c.failure = r.err
	}
	if reason == ReasonRetryAfter {
		c.retryAfter = r.retryAfter
	}
	return c
}

func kindOf(outcome Outcome, slow bool) bucket.Kind {
	switch {
	case outcome == Failure && slow:
		return bucket.SlowFailure
	case outcome == Failure:
		return bucket.Failure
	case slow:
		return bucket.SlowSuccess
	}
	return bucket.Success
}

func tallyOf(outcome Outcome) bucket.Tally {
	switch outcome {
	case Success:
		return bucket.LateSuccess
	case Ignored:
		return bucket.Ignored
	default:
		return bucket.LateFailure
	}
}
