package guard_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// report makes n attempts that are all admitted and end with err.
func report(t *testing.T, s *guard.Stack, n int, err error) {
	t.Helper()
	for range n {
		acquire(t, s).Finish(err)
	}
}

func TestThrottle(t *testing.T) {
	scene(t, "1,000 requests with 300 accepted give 0.40", func(t *testing.T) {
		draw := 0.999
		s := stack(t, guard.Throttle(), guard.Random(func() float64 { return draw }))
		report(t, s, 300, nil)
		report(t, s, 300, errDown)
		assert.Zero(t, s.Stats().Throttle.Probability)
		report(t, s, 400, errDown)
		report(t, s, 50, context.Canceled)
		assert.Equal(t, 400.0/1001, s.Stats().Throttle.Probability)

		draw = 0.40
		report(t, s, 1, context.Canceled)
		draw = 0.399
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrThrottled)
		assert.Equal(t, guard.ThrottleStats{Probability: 401.0 / 1002, Refused: 1}, s.Stats().Throttle)

		time.Sleep(2*time.Minute - 1)
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrThrottled)
		time.Sleep(time.Nanosecond)
		assert.NoError(t, s.Do(background, succeed))
	})
	scene(t, "a few failures refuse nothing", func(t *testing.T) {
		s := stack(t, guard.Throttle(), always(0))
		report(t, s, 20, errDown)
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrThrottled)
	})
	scene(t, "a busy throttle sees successes age out", func(t *testing.T) {
		s := stack(t, guard.Throttle(), always(0))
		report(t, s, 2000, nil)
		time.Sleep(time.Minute)
		report(t, s, 1000, errDown)
		report(t, s, 300, context.Canceled)
		time.Sleep(time.Minute)
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrThrottled)
	})
	scene(t, "an overloaded server is sent K times what it accepts", func(t *testing.T) {
		s := stack(t, guard.Throttle(), seeded())
		var sent int
		for second := range 480 {
			if second == 360 {
				sent = 0
			}
			room := 10
			for range 100 {
				_ = s.Do(background, func(context.Context) error {
					sent++
					if room--; room < 0 {
						return errDown
					}
					return nil
				})
			}
			time.Sleep(time.Second)
		}
		assert.InEpsilon(t, 2*10*120, sent, 0.05)
	})
	scene(t, "it holds off an outage, and lets go soon after", func(t *testing.T) {
		s := stack(t, guard.Throttle(), seeded())
		for range 12_000 {
			_ = s.Do(background, fail)
			time.Sleep(10 * time.Millisecond)
		}
		assert.InDelta(t, 20+120, s.Stats().Attempts.Failures, 10, "the first 20, then one a second")
		for mended := time.Now(); s.Stats().Throttle.Probability > 0; time.Sleep(10 * time.Millisecond) {
			require.LessOrEqual(t, time.Since(mended), 10*time.Second)
			_ = s.Do(background, succeed)
		}
	})
	scene(t, "probes pass", func(t *testing.T) {
		b := breaker(cb.Consecutive(20))
		s := stack(t, guard.Throttle(), guard.Breaker(b), always(0))
		report(t, s, 20, errDown)
		require.Equal(t, cb.Open, b.State())
		time.Sleep(time.Second)
		report(t, s, 3, nil)
		assert.Equal(t, cb.Closed, b.State())
	})
}
