package sim

import (
	"math/rand/v2"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Workload is a *Scenario or a *Replay.
type Workload interface {
	// Title names it in a report.
	Title() string
	begin(seed uint64) (world, *layout, error)
}

// A world is the callers and the dependency of one run.
type world interface {
	// arrive fills in the next request, and returns its time if there is one.
	arrive(r *request) (time.Duration, bool)
	// repeat turns r into its next attempt.
	repeat(now time.Duration, r *request)
	// foresee returns what would come of a call now, and changes nothing that a
	// later answer depends on.
	foresee(now time.Duration, r *request) answer
	// send makes the call that was just foreseen.
	send(now time.Duration, r *request)
}

// A layout is what is known of a run before it starts.
type layout struct {
	length            time.Duration
	instances, shards int
	timeout           time.Duration
	attempts          int
	backoff           time.Duration
	faults            []Interval
}

// Interval is a stretch of a run.
type Interval struct{ From, To time.Duration }

// A request carries its own random draws, which are made whether or not it is
// admitted. That keeps the draws in step from one candidate to the next.
type request struct {
	instance, shard int32
	// row is the request's place in a Replay.
	row        int32
	luck, pace float32
}

type answer struct {
	took    time.Duration
	outcome cb.Outcome
	// trouble tells a failure in a fault or an overload from an everyday one.
	trouble  bool
	timedOut bool
}

// within returns the answer that a caller with a timeout gets. 0 is no timeout.
func (a answer) within(timeout time.Duration) answer {
	if timeout > 0 && a.took > timeout {
		a.took, a.outcome, a.timedOut = timeout, cb.Failure, true
	}
	return a
}

// Each use of chance has a stream of its own, so that one cannot shift another.
const (
	streamArrivals = iota
	streamRepeats
	streamBackoff
	streamGates
)

func newRandom(seed, stream uint64) *rand.Rand {
	// Neighbouring seeds would otherwise start PCG on related numbers.
	mixer := rand.NewChaCha8([32]byte{byte(stream), byte(seed), byte(seed >> 8), byte(seed >> 16), byte(seed >> 24),
		byte(seed >> 32), byte(seed >> 40), byte(seed >> 48), byte(seed >> 56)})
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
