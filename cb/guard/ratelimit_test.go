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

func TestRateLimit(t *testing.T) {
	t.Run("admits a burst and then the rate", func(t *testing.T) {
		now := time.Unix(0, 0)
		s := stack(t, guard.RateLimit(10, 5), guard.Clock(func() time.Time { return now }))
		for range 1000 {
			if err := s.Do(background, succeed); err != nil {
				require.Equal(t, 100*time.Millisecond, cb.RetryAfter(err))
			}
			now = now.Add(time.Millisecond)
		}
		assert.Equal(t, guard.AttemptStats{Successes: 14, Refused: 986}, s.Stats().Attempts)
	})
	scene(t, "waits only for a turn that comes in time", func(t *testing.T) {
		s, began := stack(t, guard.RateLimit(1, 1), guard.RateWait(2*time.Second)), time.Now()
		require.NoError(t, s.Do(background, succeed))
		assert.ErrorIs(t, s.Do(within(t, time.Second), succeed), guard.ErrRateLimited)
		first, second := start(background, s, succeed), start(background, s, succeed)
		assert.ErrorIs(t, s.Do(background, succeed), guard.ErrRateLimited)
		assert.Zero(t, time.Since(began))
		assert.NoError(t, <-first)
		assert.Equal(t, time.Second, time.Since(began))
		assert.NoError(t, <-second)
		assert.Equal(t, 2*time.Second, time.Since(began))
		assert.Equal(t, guard.RateLimitStats{Waited: 2, Refused: 2}, s.Stats().RateLimit)
	})
	scene(t, "a cancelled wait gives its turn back", func(t *testing.T) {
		s, began := stack(t, guard.RateLimit(1, 1), guard.RateWait(time.Hour)), time.Now()
		require.NoError(t, s.Do(background, succeed))
		ctx, cancel := context.WithCancel(background)
		done := start(ctx, s, succeed)
		cancel()
		assert.Equal(t, context.Canceled, <-done)
		assert.NoError(t, s.Do(background, succeed))
		assert.Equal(t, time.Second, time.Since(began))
	})
}
