package cb_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestConsecutiveFromTripToRecovery(t *testing.T) {
	r := newRig(t, cb.Consecutive(3), cb.OpenFor(60*ms, 60*ms), cb.Probes(2))
	r.calls("ffsff")
	r.is(cb.Closed)
	r.calls("f")
	r.heard("closed>open streak")

	r.wait(60*ms - 1)
	r.rejects()
	r.wait(1)
	probe := r.admit()
	r.wait(25 * ms)
	probe.Done(errDown)
	assert.Equal(t, 60*ms, r.rejection().RetryAfter(), "the new wait runs from the failure")

	r.wait(60 * ms)
	r.calls("ss")
	r.heard("open>half-open wait-over", "half-open>open probe-failed", "open>half-open wait-over", "half-open>closed recovered")
	r.calls("ff")
	r.is(cb.Closed)
}

func TestAlternatingCallsTripARateAndNotConsecutive(t *testing.T) {
	consecutive := newRig(t, cb.Consecutive(2))
	consecutive.calls(strings.Repeat("fs", 1000))
	consecutive.is(cb.Closed)
	assert.Zero(t, consecutive.Stats().Window)

	rate := newRig(t)
	rate.calls(strings.Repeat("fs", 10))
	rate.heard("closed>open failure-rate")
}

func TestASuccessCanCompleteTheVerdict(t *testing.T) {
	for name, window := range map[string]cb.Option{"time": cb.TimeWindow(time.Second, 2), "count": cb.CountWindow(5)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, window, cb.MinCalls(3))
			r.calls("ffs")
			r.heard("closed>open failure-rate")
			assert.Equal(t, cb.Counts{Successes: 1, Failures: 2}, r.Stats().Window)
			assert.Equal(t, errDown, r.rejection().LastFailure())
		})
	}
}

func TestASuccessTripsOnceOlderSuccessesHaveLeftTheWindow(t *testing.T) {
	r := newRig(t, cb.TimeWindow(2*time.Second, 2), cb.MinCalls(4))
	r.calls("ssssssss")
	r.wait(time.Second)
	r.calls("fsff")
	assert.Equal(t, []cb.Counts{{Successes: 8}, {Successes: 1, Failures: 3}}, r.Buckets())
	r.wait(time.Second)
	r.is(cb.Closed)
	r.calls("s")
	r.is(cb.Open)
	assert.Nil(t, r.Buckets())
}

func TestCancellationsNeitherExtendNorEndAStreak(t *testing.T) {
	r := newRig(t, cb.Consecutive(3))
	r.calls("ff")
	for range 10 {
		r.admit().Done(context.Canceled)
	}
	assert.EqualValues(t, 2, r.Stats().Streak)
	r.calls("f")
	r.is(cb.Open)
	assert.Equal(t, cb.Totals{Failures: 3, Ignored: 10, Trips: 1}, r.Totals())
}

func TestCacheMissesAreSuccesses(t *testing.T) {
	miss := errors.New("miss")
	r := newRig(t, cb.Classify(func(err error) cb.Outcome {
		if errors.Is(err, miss) {
			return cb.Success
		}
		return cb.Failure
	}))
	for range 20 {
		for range 40 {
			r.admit().Done(miss)
		}
		r.calls("sssssssssf")
	}
	r.heard()
	r.probe()
	for range 3 {
		r.admit().Done(miss)
	}
	r.is(cb.Closed)
}

func TestTheDefaultStreakLetsABurstPassAndCatchesAnOutage(t *testing.T) {
	r := newRig(t)
	r.calls(strings.Repeat("s", 1000) + strings.Repeat("f", 100) + "s")
	r.wait(time.Second)
	r.calls(strings.Repeat("f", 30))
	r.wait(250*ms - 1)
	r.calls("f")
	r.is(cb.Closed)
	r.wait(1)
	r.calls("f")
	r.heard("closed>open streak")
}

func TestTheDefaultStreakProtectsAQuietCaller(t *testing.T) {
	r := newRig(t)
	for range 20 {
		r.is(cb.Closed)
		r.wait(time.Hour)
		r.calls("f")
	}
	r.heard("closed>open streak")
}

func TestACountWindowForgetsExactly(t *testing.T) {
	r := newRig(t, cb.CountWindow(4), cb.FailureRate(0.75))
	r.calls("ffssffsi")
	assert.Equal(t, cb.Counts{Successes: 2, Failures: 2}, r.Stats().Window)
	r.calls("f")
	r.heard("closed>open failure-rate")
}

func TestSlowCalls(t *testing.T) {
	r := newRig(t, cb.SlowCalls(100*ms, 0.5), cb.MinCalls(4), cb.FailureRate(1))
	call := func(took time.Duration, err error) {
		permit := r.admit()
		r.wait(took)
		permit.Done(err)
	}
	call(100*ms, nil)
	call(100*ms, context.Canceled)
	call(100*ms+1, context.Canceled)
	call(0, errDown)
	assert.Equal(t, cb.Counts{Successes: 1, Failures: 2, Slow: 1}, r.Stats().Window)
	call(time.Second, nil)
	r.heard("closed>open slow-calls")

	r.wait(time.Second)
	call(time.Second, nil)
	r.heard("open>half-open wait-over", "half-open>open probe-failed")
}

func TestAnAnsweredCallIsTimedToItsAnswer(t *testing.T) {
	r := newRig(t, cb.SlowCalls(100*ms, 1))
	prompt, late := r.admit(), r.admit()
	prompt.Answered()
	r.wait(time.Second)
	late.Answered()
	prompt.Done(nil)
	late.Done(nil)
	assert.Equal(t, cb.Counts{Successes: 2, Slow: 1}, r.Stats().Window)
}

func TestStallSeesAHang(t *testing.T) {
	r := newRig(t, cb.Stall(100*ms))
	for range 17 {
		r.admit()
		r.wait(10 * ms)
	}
	assert.Equal(t, cb.ReasonStall, r.rejection().Reason())
}

func TestStallIsNotTrippedBy(t *testing.T) {
	t.Run("slow calls that keep finishing", func(t *testing.T) {
		r := newRig(t, cb.Stall(100*ms))
		var inFlight []*cb.Permit
		for i := range 500 {
			inFlight = append(inFlight, r.admit())
			if i >= 10 {
				inFlight[i-10].Done(nil)
			}
			r.wait(10 * ms)
		}
		r.heard()
	})
	t.Run("lost permits and then a burst", func(t *testing.T) {
		r := newRig(t, cb.Stall(100*ms))
		for range 3 {
			for range 50 {
				r.admit()
			}
			r.wait(time.Hour)
		}
		r.heard()
	})
}

func TestASecondReportDoesNothing(t *testing.T) {
	r := newRig(t)
	permit := r.admit()
	permit.Done(errDown)
	permit.Done(errDown)
	permit.Record(cb.Success)
	permit.Answered()
	r.Trip()
	rejected, _ := r.Allow()
	rejected.Done(errDown)
	rejected.Done(nil)
	assert.Equal(t, cb.Totals{Failures: 1, Rejected: 1, Trips: 1}, r.Totals())
}
