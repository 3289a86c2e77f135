package cb_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestARejectionSaysWhyButKeepsTheFailureToItself(t *testing.T) {
	r := newRig(t, cb.Consecutive(1))
	tripped := r.now
	r.calls("f")
	open := r.rejection()
	r.wait(200 * ms)
	require.EqualError(t, open, `cb: breaker "dep" is open (streak)`)
	assert.NotErrorIs(t, open, errDown)
	assert.Equal(t, errDown, open.LastFailure())
	assert.Equal(t, "dep", open.Name())
	assert.Equal(t, 300*ms, open.RetryAfter())
	assert.Equal(t, cb.Stats{
		State: cb.Open, Reason: cb.ReasonStreak, RetryAfter: 300 * ms, UnhealthySince: tripped,
		Total: cb.Totals{Failures: 1, Rejected: 1, Trips: 1},
	}, r.Stats())

	r.wait(time.Hour)
	assert.Zero(t, open.RetryAfter())
	r.calls("f")
	assert.Equal(t, tripped, r.Stats().UnhealthySince)
}

func TestTheWaitGrowsToItsCapAndStartsOverAfterACalmSpell(t *testing.T) {
	r := newRig(t, cb.Consecutive(1))
	var waits []time.Duration
	for end := r.now.Add(time.Hour); r.now.Before(end); {
		r.calls("f")
		waits = append(waits, r.Stats().RetryAfter)
		r.wait(r.Stats().RetryAfter)
	}
	assert.Equal(t, []time.Duration{500 * ms, time.Second, 2 * time.Second, 4 * time.Second}, slices.Compact(waits))
	r.calls("sss")

	r.wait(4*time.Second - 1)
	r.calls("f")
	assert.Equal(t, 4*time.Second, r.Stats().RetryAfter, "a flapping breaker stays slow")
	r.wait(4 * time.Second)
	r.calls("sss")
	r.wait(4 * time.Second)
	r.calls("f")
	assert.Equal(t, 500*ms, r.Stats().RetryAfter)
}

func TestJitterSpreadsAFleetsProbes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var waits []time.Duration
	for range 300 {
		r := newRig(t, cb.OpenFor(30*time.Second, 30*time.Second), cb.Probes(10), cb.Jitter(0.2), cb.Random(random.Float64))
		r.Trip()
		waits = append(waits, r.Stats().RetryAfter)
	}
	probesInSecond := map[time.Duration]int{}
	for _, wait := range waits {
		probesInSecond[wait/time.Second] += 10
	}
	assert.Len(t, probesInSecond, 12)
	for second := time.Duration(24); second < 36; second++ {
		assert.InDelta(t, 250, probesInSecond[second], 150)
	}
}

func TestTheLongestWaitsDoNotOverflow(t *testing.T) {
	r := newRig(t, cb.OpenFor(math.MaxInt64, math.MaxInt64), cb.Jitter(0.9), cb.Growth(math.MaxFloat64))
	r.wait(time.Hour)
	r.Trip()
	r.wait(10 * 365 * 24 * time.Hour)
	r.is(cb.Open)
	r.TripFor(math.MaxInt64)
	assert.Positive(t, r.rejection().RetryAfter())
}

type busyError time.Duration

func (busyError) Error() string               { return "busy" }
func (e busyError) RetryAfter() time.Duration { return time.Duration(e) }

func TestHonorRetryAfter(t *testing.T) {
	off := newRig(t)
	off.admit().Done(busyError(time.Minute))
	off.is(cb.Closed)

	r := newRig(t, cb.HonorRetryAfter(10*time.Second), cb.Jitter(0.2), cb.Random(func() float64 { return 0.5 }), cb.ProbeFailures(1))
	r.admit().Done(busyError(0))
	r.admit().Done(cb.Mark(busyError(time.Second), cb.Success))
	r.is(cb.Closed)
	r.admit().Done(fmt.Errorf("call: %w", busyError(time.Second)))
	assert.Equal(t, 1100*ms, r.Stats().RetryAfter)
	r.wait(1100 * ms)
	r.admit().Done(busyError(time.Hour))
	assert.Equal(t, 11*time.Second, r.Stats().RetryAfter, "capped, then lengthened")
	r.wait(11 * time.Second)
	r.calls("ff")
	assert.Equal(t, 500*ms, r.Stats().RetryAfter, "growth was left alone")
}

func TestAnArbiterHasTheLastWord(t *testing.T) {
	var verdicts []cb.Verdict
	r := newRig(t, cb.Consecutive(1), cb.Probes(1), cb.Arbiter(func(v cb.Verdict) { verdicts = append(verdicts, v) }))
	r.calls("ff")
	r.is(cb.Closed)
	require.Len(t, verdicts, 2)
	assert.True(t, verdicts[0].TripFor(time.Minute))
	assert.False(t, verdicts[1].Trip())

	r.wait(time.Minute)
	r.calls("fs")
	assert.Equal(t, cb.ReasonProbeFailed, verdicts[2].Reason)
	r.heard("closed>open streak", "open>half-open wait-over", "half-open>closed recovered")
}
