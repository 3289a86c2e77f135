package cb_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestAnIgnoredProbeFreesItsSlot(t *testing.T) {
	r := newRig(t)
	r.probe()
	r.calls("ss")
	third := r.admit()
	assert.True(t, third.Probe())
	open := r.rejection()
	assert.Equal(t, cb.ReasonProbing, open.Reason())
	assert.Zero(t, open.RetryAfter())
	third.Record(cb.Ignored)
	r.calls("s")
	r.is(cb.Closed)
	assert.False(t, r.admit().Probe())
}

func TestALostProbeGivesUpItsSlot(t *testing.T) {
	r := newRig(t, cb.Probes(1))
	r.probe()
	r.admit()
	r.wait(5*time.Second - 1)
	r.rejects()
	r.wait(1)
	r.calls("s")
	r.is(cb.Closed)
}

func TestProbesSlowerThanTheirLeaseStillClose(t *testing.T) {
	r := newRig(t, cb.ProbeLease(time.Second))
	r.probe()
	var probes []*cb.Permit
	for range 2 {
		probes = append(probes, r.admit(), r.admit(), r.admit())
		r.rejects()
		r.wait(time.Second)
	}
	for _, probe := range probes[:3] {
		r.is(cb.HalfOpen)
		probe.Done(nil)
	}
	r.is(cb.Closed)
}

func TestAnAnsweredProbeFreesItsSlotAndStillCounts(t *testing.T) {
	r := newRig(t, cb.Probes(1))
	r.probe()
	stream := r.admit()
	stream.Answered()
	r.admit()
	stream.Done(errDown)
	r.is(cb.Open)
}

func TestAProbeThatPanicsReopens(t *testing.T) {
	r := newRig(t, cb.Probes(1))
	r.probe()
	assert.PanicsWithValue(t, "boom", func() {
		_ = r.Do(t.Context(), func(context.Context) error { panic("boom") })
	})
	r.is(cb.Open)
	r.wait(time.Second)
	r.calls("s")
	r.is(cb.Closed)
}

func TestALateResultMovesNothing(t *testing.T) {
	for _, err := range []error{nil, errDown, context.Canceled} {
		r := newRig(t, cb.Probes(1))
		early, earlier := r.admit(), r.admit()
		r.probe()
		probe := r.admit()
		early.Done(err)
		r.is(cb.HalfOpen)
		r.rejects()
		probe.Done(nil)
		earlier.Done(err)
		stats := r.Stats()
		assert.Zero(t, stats.Window)
		assert.EqualValues(t, 3, stats.Total.Successes+stats.Total.Failures+stats.Total.Ignored)
	}
}

func TestProbeFailures(t *testing.T) {
	r := newRig(t, cb.Probes(4), cb.ProbeFailures(1))
	r.probe()
	r.calls("sssf")
	r.is(cb.Closed)
	r.probe()
	r.calls("fsf")
	r.is(cb.Open)
}

func TestTheMostProbesInAnyOrder(t *testing.T) {
	r := newRig(t, cb.Probes(cb.MaxProbes), cb.ProbeLease(cb.MaxProbes))
	r.probe()
	var probes []*cb.Permit
	for range cb.MaxProbes {
		probes = append(probes, r.admit())
		r.wait(1)
	}
	r.wait(99)
	for range 100 {
		r.admit()
	}
	r.rejects()
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(probes)) {
		r.is(cb.HalfOpen)
		probes[i].Done(nil)
	}
	r.is(cb.Closed)
}

func TestRampUp(t *testing.T) {
	r := newRig(t, cb.RampUp(10*time.Second), cb.Random(rand.New(rand.NewPCG(3, 4)).Float64))
	admitted := func() (n int) {
		for range 2000 {
			if permit, err := r.Allow(); err == nil {
				permit.Done(nil)
				n++
			}
		}
		return n
	}
	assert.Equal(t, 2000, admitted(), "a new breaker does not ramp")
	r.probe()
	r.calls("sss")
	assert.InDelta(t, 200, admitted(), 60)
	r.is(cb.Closed)
	assert.Zero(t, r.Stats().UnhealthySince)
	r.wait(5 * time.Second)
	assert.InDelta(t, 1100, admitted(), 80)
	r.wait(5 * time.Second)
	assert.Equal(t, 2000, admitted())

	r.probe()
	r.Reset()
	assert.Equal(t, 2000, admitted(), "nor does one that is reset")
}
