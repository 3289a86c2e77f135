package cb_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestAnOverrideHolds(t *testing.T) {
	for mode, state := range map[cb.Mode]cb.State{cb.ForcedOpen: cb.Open, cb.Disabled: cb.Closed} {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t, cb.Consecutive(1))
			r.calls("f")
			r.SetMode(mode)
			require.Len(t, r.events, 2)
			r.events = nil

			r.wait(10 * time.Minute)
			r.SetMode(mode)
			r.Trip()
			r.TripFor(time.Second)
			r.Reset()
			if mode == cb.Disabled {
				r.calls("fffs")
				assert.Equal(t, cb.Stats{Mode: mode, Total: cb.Totals{Successes: 1, Failures: 4, Trips: 1}}, r.Stats())
			} else {
				assert.Zero(t, r.rejection().RetryAfter())
				assert.Equal(t, cb.ReasonForced, r.Stats().Reason)
			}
			r.is(state)
			r.heard()

			r.SetMode(cb.Auto)
			r.heard(state.String() + ">closed mode-change")
		})
	}
}

func TestMetricsOnlyAdmitsWhatItWouldReject(t *testing.T) {
	r := newRig(t, cb.Consecutive(2), cb.Probes(1))
	r.SetMode(cb.MetricsOnly)
	r.calls("ff" + "sf")
	r.wait(time.Second)
	probe := r.admit()
	r.calls("fs")
	r.is(cb.HalfOpen)
	probe.Done(nil)
	r.heard("closed>closed mode-change", "closed>open streak", "open>half-open wait-over", "half-open>closed recovered")
	assert.Equal(t, cb.Totals{Successes: 3, Failures: 4, WouldReject: 4, Trips: 1}, r.Totals())
}

func TestTripTripForAndReset(t *testing.T) {
	r := newRig(t)
	r.calls("sf")
	r.Reset()
	assert.Zero(t, r.Stats().Window)
	r.calls("s")
	assert.True(t, r.TripBecause("deploy"))
	r.wait(100 * ms)
	r.Trip()
	assert.Equal(t, 400*ms, r.Stats().RetryAfter)
	r.TripFor(time.Minute)
	assert.Equal(t, time.Minute, r.Stats().RetryAfter)
	assert.Equal(t, cb.Counts{Successes: 1}, r.Stats().Window)
	r.heard("closed>closed reset", "closed>open deploy")

	r.wait(time.Minute)
	r.Trip()
	assert.Equal(t, time.Second, r.Stats().RetryAfter)
	r.Reset()
	r.Trip()
	assert.Equal(t, 500*ms, r.Stats().RetryAfter)
	assert.Panics(t, func() { r.SetMode(9) })
}

func TestReconfigureKeepsLiveState(t *testing.T) {
	r := newRig(t)
	inFlight, later := r.admit(), r.admit()
	r.calls("sf")
	require.NoError(t, r.Reconfigure(cb.MinCalls(4)))
	inFlight.Done(nil)
	assert.Equal(t, cb.Counts{Successes: 2, Failures: 1}, r.Stats().Window)

	require.NoError(t, r.Reconfigure(cb.CountWindow(4)))
	later.Done(errDown)
	assert.Equal(t, cb.Counts{Failures: 1}, r.Stats().Window, "a new shape starts empty")
	r.calls("ssf")
	r.is(cb.Open)

	require.NoError(t, r.Reconfigure(cb.OpenFor(time.Hour, time.Hour)))
	assert.Equal(t, 500*ms, r.Stats().RetryAfter)
	assert.Equal(t, cb.Totals{Successes: 4, Failures: 3, Trips: 1}, r.Totals())
	r.heard("closed>open failure-rate")
}

func TestReconfigureRestartsProbingOnlyForProbeSettings(t *testing.T) {
	r := newRig(t)
	r.probe()
	r.calls("s")
	old := r.admit()
	require.NoError(t, r.Reconfigure(cb.Probes(2)))
	old.Done(errDown)
	r.calls("s")
	kept := r.admit()
	require.NoError(t, r.Reconfigure(cb.MinCalls(5)))
	r.rejects()
	kept.Done(nil)
	r.is(cb.Closed)
}

func TestReconfigureIsAllOrNone(t *testing.T) {
	r := newRig(t)
	before := r.Config()
	for want, opt := range map[string]cb.Option{
		"Probes is 0": cb.Probes(0), "Clock cannot": cb.Clock(time.Now), "OnTransition cannot": cb.OnTransition(nil),
		"Random cannot": cb.Random(nil), "Arbiter cannot": cb.Arbiter(nil), "Option is nil": nil,
	} {
		require.ErrorContains(t, r.Reconfigure(cb.MinCalls(1), opt), want)
	}
	assert.Equal(t, before, r.Config())
}
