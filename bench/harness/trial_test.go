package harness_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/harness"
)

func TestEachCaseStaysInThePhaseThatIsTimed(t *testing.T) {
	for _, c := range harness.Rehearsal() {
		for _, impl := range harness.Builtin() {
			if impl.Offers(c) {
				t.Run(c.Name+"/impl="+impl.Name, func(t *testing.T) {
					trial := harness.Prepare(c, impl)
					defer trial.Close()
					require.NoError(t, trial.Run(3000))
				})
			}
		}
	}
}

// fixed returns an implementation whose every breaker is s.
func fixed(s harness.Subject) harness.Impl {
	return harness.Impl{Build: harness.OneByOne(func(harness.Case, *harness.Script) func() harness.Subject {
		return func() harness.Subject { return s }
	})}
}

func TestAWrongPhaseIsAnError(t *testing.T) {
	tripping := harness.Prepare(harness.Case{Name: "case=down", Failing: 1}, harness.Quickbreak)
	require.ErrorContains(t, tripping.Run(100), "calls were rejected, want 0 to 0")
	_, err := tripping.Time(100)
	require.ErrorContains(t, err, "case=down")

	require.ErrorContains(t, harness.Prepare(harness.Case{Phase: harness.Open}, harness.None).Run(100), "0 of 100 calls were rejected")

	open := fixed(harness.Subject{Loop: func(int, int) int { return 0 }, Closed: func() bool { return false }})
	require.ErrorContains(t, harness.Prepare(harness.Case{}, open).Run(100), "wrong state")
}

func TestMakesExactlyTheCallsAskedFor(t *testing.T) {
	for _, c := range []harness.Case{{}, {Goroutines: 1000}, {Goroutines: 7, Work: 1}, {Cold: 10}} {
		var calls atomic.Int64
		trial := harness.Prepare(c, fixed(harness.Subject{
			Loop:   harness.Repeat(func() { calls.Add(1) }),
			Closed: func() bool { return true },
		}))
		calls.Store(0)
		require.NoError(t, trial.Run(503))
		assert.EqualValues(t, 503, calls.Load())

		points, err := trial.Time(1000)
		require.NoError(t, err)
		assert.EqualValues(t, 1503, calls.Load())
		assert.Equal(t, "p99.99-ns", points[len(points)-1].Unit)
		assert.LessOrEqual(t, points[0].Nanos, points[len(points)-1].Nanos)
	}
}

func TestScriptsFailTheirShare(t *testing.T) {
	for share, want := range map[float64]int{0: 0, 0.001: 1, 0.1: 102, 0.49: 501} {
		failures := 0
		for i, err := range (harness.Case{Failing: share, Wrapped: true}).Script() {
			if err != nil {
				failures++
				require.ErrorIs(t, err, harness.ErrDown)
				require.LessOrEqual(t, float64(failures), share*float64(i+1))
			}
		}
		assert.Equal(t, want, failures)
	}
}

func Example() {
	trial := harness.Prepare(harness.Case{Name: "case=failing", Failing: 0.1}, harness.Quickbreak)
	defer trial.Close()
	fmt.Println(trial.Run(10_000))
	// Output: <nil>
}
