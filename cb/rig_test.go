package cb_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

const ms = time.Millisecond

var errDown = errors.New("down")

// A rig is a breaker without jitter, on a clock that the test moves, with a log
// of its events.
type rig struct {
	*cb.Breaker
	t      *testing.T
	now    time.Time
	events []string
}

func newRig(t *testing.T, opts ...cb.Option) *rig {
	t.Helper()
	r := &rig{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	b, err := cb.New("dep", append([]cb.Option{
		cb.Jitter(0),
		cb.Clock(func() time.Time { return r.now }),
		cb.OnTransition(func(e cb.Event) { r.events = append(r.events, fmt.Sprintf("%v>%v %s", e.From, e.To, e.Reason)) }),
	}, opts...)...)
	require.NoError(t, err)
	r.Breaker = b
	return r
}

func (r *rig) wait(d time.Duration) { r.now = r.now.Add(d) }

func (r *rig) admit() *cb.Permit {
	r.t.Helper()
	permit, err := r.Allow()
	require.NoError(r.t, err)
	return &permit
}

func (r *rig) rejection() *cb.OpenError {
	r.t.Helper()
	_, err := r.Allow()
	require.ErrorIs(r.t, err, cb.ErrOpen)
	open, _ := errors.AsType[*cb.OpenError](err)
	return open
}

// calls makes one call for each letter: s succeeds, f fails and i is ignored.
func (r *rig) calls(outcomes string) {
	r.t.Helper()
	for _, o := range outcomes {
		r.admit().Done(map[rune]error{'f': errDown, 'i': cb.Mark(errDown, cb.Ignored)}[o])
	}
}

func (r *rig) is(want cb.State) {
	r.t.Helper()
	require.Equal(r.t, want, r.State())
}

// probe trips the breaker and lets its wait pass.
func (r *rig) probe() {
	r.t.Helper()
	r.Trip()
	r.wait(r.Stats().RetryAfter)
	r.is(cb.HalfOpen)
}

// heard checks the events since it was last called.
func (r *rig) heard(want ...string) {
	r.t.Helper()
	require.Equal(r.t, want, r.events)
	r.events = nil
}

func (r *rig) rejects() {
	r.t.Helper()
	require.Error(r.t, r.rejection())
}
