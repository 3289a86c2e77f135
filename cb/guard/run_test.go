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

// A response can be read while its context lives.
type response struct {
	ctx context.Context
	n   int
}

type client struct{ discarded []int }

func (c *client) open(ctx context.Context, s *guard.Stack, failures int) (response, guard.Attempt, error) {
	return guard.Open(ctx, s, func(ctx context.Context, n int) (response, error) {
		if n <= failures {
			return response{ctx, n}, cb.Mark(errDown, cb.Failure)
		}
		return response{ctx, n}, nil
	}, func(r response) { c.discarded = append(c.discarded, r.n) })
}

func TestOpen(t *testing.T) {
	layers := func(t *testing.T, opts ...guard.Option) *guard.Stack {
		return stack(t, append(append(everyLayer(), guard.Breaker(breaker()), always(0.5)), opts...)...)
	}
	scene(t, "a success is held until it is finished, once", func(t *testing.T) {
		var c client
		s := layers(t)
		r, a, err := c.open(background, s, 2)
		require.NoError(t, err)
		assert.Equal(t, []int{1, 2}, c.discarded)
		a.Answered()
		assert.NoError(t, r.ctx.Err())
		assert.Equal(t, 1, s.Stats().Bulkhead.InFlight)
		assert.Equal(t, cb.Totals{Failures: 2}, a.Breaker().Totals())

		assert.Equal(t, cb.Success, a.Finish(nil))
		assert.Equal(t, cb.Ignored, a.Finish(errDown))
		assert.Error(t, r.ctx.Err())
		assert.Equal(t, cb.Totals{Successes: 1, Failures: 2}, a.Breaker().Totals())
		assertIdle(t, s)
	})
	scene(t, "a body that outlasts the timeout is a failure", func(t *testing.T) {
		r, a, _ := new(client).open(background, layers(t), 0)
		<-r.ctx.Done()
		assert.Equal(t, cb.Failure, a.Finish(context.Canceled))
	})
	scene(t, "Settle leaves the context", func(t *testing.T) {
		s := layers(t)
		r, a, _ := new(client).open(background, s, 0)
		assert.Equal(t, cb.Success, a.Settle(nil))
		assertIdle(t, s)
		assert.NoError(t, r.ctx.Err())
		assert.Equal(t, cb.Ignored, a.Finish(errDown))
		assert.Error(t, r.ctx.Err())
	})
	for name, c := range map[string]struct {
		opt       guard.Option
		last      int
		discarded []int
	}{
		"the last failure can be read":          {guard.Retry(), 3, []int{1, 2}},
		"and so can one whose retry is refused": {guard.RateLimit(0.01, 2), 2, []int{1}},
	} {
		scene(t, name, func(t *testing.T) {
			var client client
			s := layers(t, c.opt)
			r, a, err := client.open(background, s, 3)
			assert.Equal(t, errDown, err)
			assert.Equal(t, c.last, r.n)
			assert.Equal(t, c.discarded, client.discarded)
			assertIdle(t, s)
			assert.NoError(t, r.ctx.Err())
			assert.Equal(t, cb.Ignored, a.Finish(nil))
			assert.Error(t, r.ctx.Err())
		})
	}
	scene(t, "a cancellation between attempts discards the result", func(t *testing.T) {
		var c client
		ctx, cancel := context.WithCancel(background)
		time.AfterFunc(time.Millisecond, cancel)
		r, _, err := c.open(ctx, layers(t), 3)
		assert.Equal(t, context.Canceled, err)
		assert.Zero(t, r)
		assert.Equal(t, []int{1}, c.discarded)
	})
	scene(t, "Answered frees a probe's slot", func(t *testing.T) {
		b := breaker(cb.Probes(1))
		s := layers(t, guard.Breaker(b))
		b.TripFor(time.Second)
		time.Sleep(time.Second)
		a := acquire(t, s)
		assert.True(t, a.Probe())
		refused, err := s.Acquire(background)
		assert.ErrorIs(t, err, cb.ErrOpen)
		assert.Equal(t, cb.Ignored, refused.Finish(nil))
		a.Answered()
		assert.NoError(t, s.Do(background, succeed))
	})
	var zero guard.Attempt
	zero.Answered()
	assert.Equal(t, cb.Ignored, zero.Finish(errDown))
}
