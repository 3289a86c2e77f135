package guard_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func answer(err error) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return "live", err }
}

func TestFallback(t *testing.T) {
	open := breaker()
	open.SetMode(cb.ForcedOpen)
	_, rejection := open.Allow()
	cancelled, cancel := context.WithCancel(background)
	cancel()
	for name, c := range map[string]struct {
		ctx     context.Context
		breaker *cb.Breaker
		err     error
		causes  []guard.Cause
		stats   guard.FallbackStats
	}{
		"not after a success":      {background, nil, nil, nil, guard.FallbackStats{}},
		"not after an answer":      {background, nil, cb.Mark(errNotFound, cb.Success), nil, guard.FallbackStats{}},
		"not for a caller gone":    {cancelled, nil, errDown, nil, guard.FallbackStats{}},
		"once, after all attempts": {background, nil, errDown, []guard.Cause{{Err: errDown, Attempts: 3}}, guard.FallbackStats{Tried: 1}},
		"for a call never tried":   {background, open, nil, []guard.Cause{{Err: rejection}}, guard.FallbackStats{Untried: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			s := stack(t, guard.Retry(), guard.Backoff(0, 0), guard.Bulkhead(1))
			var causes []guard.Cause
			got, err := guard.CallOr(c.ctx, s.On(c.breaker), answer(c.err), func(_ context.Context, why guard.Cause) (string, error) {
				assertIdle(t, s)
				causes = append(causes, why)
				return "cached", nil
			})
			assert.Equal(t, c.causes, causes)
			assert.Equal(t, c.causes != nil, got == "cached" && err == nil)
			assert.Equal(t, c.stats, s.Stats().Fallback)
		})
	}
	t.Run("its failure is the call's", func(t *testing.T) {
		s := stack(t)
		_, err := guard.CallOr(background, s, answer(errDown), func(context.Context, guard.Cause) (string, error) { return "", errNotFound })
		assert.Equal(t, errNotFound, err)
		assert.Equal(t, guard.FallbackStats{Tried: 1, Failures: 1}, s.Stats().Fallback)
	})
}

func TestDrillsFindARottenFallbackAndHarmNoCall(t *testing.T) {
	s, text := stack(t, guard.Drill(0.05), seeded()), logged(t)
	drills := 0
	for range 10_000 {
		got := cb.Must(guard.CallOr(background, s, answer(nil), func(_ context.Context, why guard.Cause) (string, error) {
			assert.Equal(t, guard.Cause{Attempts: 1, Drill: true}, why)
			switch drills++; drills {
			case 1:
				return "", errDown
			case 2:
				panic("rotten")
			}
			return "cached", nil
		}))
		assert.Equal(t, "live", got)
	}
	assert.InEpsilon(t, 500, drills, 0.15)
	assert.Equal(t, guard.FallbackStats{Drills: uint64(drills), DrillFailures: 2}, s.Stats().Fallback)
	assert.Contains(t, text.String(), "rotten")
}
