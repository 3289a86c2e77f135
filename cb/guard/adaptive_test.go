package guard_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// A server has a fixed number of workers and an endless first-come queue. Calls
// reach it at random through a stack, on a virtual clock.
type server struct {
	stack   *guard.Stack
	random  *rand.Rand
	now     time.Duration
	workers int
	mean    time.Duration
	shape   shape

	queue   []*request
	serving []*request // by end
}

type request struct {
	attempt          guard.Attempt
	began, work, end time.Duration
}

// A shape draws a call's work, with a mean of 1.
type shape func(*rand.Rand) float64

var shapes = map[string]shape{
	"constant":    func(*rand.Rand) float64 { return 1 },
	"uniform":     func(r *rand.Rand) float64 { return 0.5 + r.Float64() },
	"exponential": (*rand.Rand).ExpFloat64,
}

func newServer(t *testing.T, workers int, s shape, opts ...guard.Option) *server {
	v := &server{random: rand.New(rand.NewPCG(uint64(workers), 7)), workers: workers, mean: 10 * time.Millisecond, shape: s}
	v.stack = stack(t, append(opts, guard.Adaptive(), guard.Clock(v.clock))...)
	return v
}

func (v *server) clock() time.Time  { return time.Unix(0, int64(v.now)) }
func (v *server) capacity() float64 { return float64(v.workers) / v.mean.Seconds() }

type measure struct {
	// goodput is a share of capacity, p99 a multiple of the p99 of the work alone,
	// and refused a share of the calls offered.
	goodput, p99, refused float64
}

// offer sends perSecond calls for as long as the server takes to serve n at capacity.
func (v *server) offer(perSecond float64, n int) measure {
	var latencies, works []time.Duration
	offered, refused := 0, 0
	stop := v.now + time.Duration(float64(n)/v.capacity()*1e9)
	for next := v.now; next < stop; next += time.Duration(v.random.ExpFloat64() / perSecond * 1e9) {
		for len(v.serving) > 0 && v.serving[0].end <= next {
			r := v.serving[0]
			v.now, v.serving = r.end, v.serving[1:]
			r.attempt.Finish(nil)
			latencies, works = append(latencies, v.now-r.began), append(works, r.work)
			v.dispatch()
		}
		v.now = next
		offered++
		a, err := v.stack.Acquire(background)
		if err != nil {
			refused++
			continue
		}
		v.queue = append(v.queue, &request{attempt: a, began: v.now, work: time.Duration(v.shape(v.random) * float64(v.mean))})
		v.dispatch()
	}
	return measure{float64(len(latencies)) / float64(n), p99(latencies) / p99(works), float64(refused) / float64(offered)}
}

func (v *server) dispatch() {
	for len(v.queue) > 0 && len(v.serving) < v.workers {
		r := v.queue[0]
		v.queue, r.end = v.queue[1:], v.now+r.work
		at, _ := slices.BinarySearchFunc(v.serving, r.end, func(r *request, end time.Duration) int { return int(min(max(r.end-end, -1), 1)) })
		v.serving = slices.Insert(v.serving, at, r)
	}
}

func p99(d []time.Duration) float64 {
	slices.Sort(d)
	return float64(d[len(d)*99/100])
}

func assertHolds(t *testing.T, phase string, m measure) {
	t.Helper()
	t.Logf("%s: goodput %.1f%%, p99 %.2f×", phase, 100*m.goodput, m.p99)
	assert.Greater(t, m.goodput, 0.9, "goodput, %s", phase)
	assert.Less(t, m.p99, 3.0, "p99, %s", phase)
}

func TestAdaptiveLimitUnderOverload(t *testing.T) {
	for name, shape := range shapes {
		for _, workers := range []int{4, 20, 200} {
			t.Run(fmt.Sprintf("%s work on %d workers", name, workers), func(t *testing.T) {
				v := newServer(t, workers, shape)
				load, settling := 3*v.capacity(), max(1000, 25*workers)
				v.offer(load, settling)
				assertHolds(t, "3× overload", v.offer(load, 20_000))

				v.workers /= 2
				v.offer(load, settling)
				assertHolds(t, "capacity halved", v.offer(load, 15_000))

				v.workers *= 2
				v.offer(load, settling)
				assertHolds(t, "capacity restored", v.offer(load, 15_000))
			})
		}
	}
}

func TestAdaptiveLimitTellsSlowFromOverloaded(t *testing.T) {
	t.Run("work that gets longer keeps its concurrency", func(t *testing.T) {
		v := newServer(t, 50, shapes["uniform"])
		v.offer(3*v.capacity(), 5000)
		v.mean *= 5
		v.offer(3*v.capacity(), 1000)
		assertHolds(t, "five times as slow", v.offer(3*v.capacity(), 10_000))
	})
	t.Run("a server with room is not refused calls", func(t *testing.T) {
		for name, shape := range shapes {
			v := newServer(t, 100, shape)
			v.offer(v.capacity()/2, 4000)
			assert.Zero(t, v.offer(v.capacity()/2, 40_000).refused, name)
		}
	})
	t.Run("overload after a long calm", func(t *testing.T) {
		v := newServer(t, 50, shapes["uniform"])
		v.offer(v.capacity()/2, 20_000)
		v.offer(3*v.capacity(), 2000)
		assertHolds(t, "3× overload", v.offer(3*v.capacity(), 10_000))
	})
	t.Run("shedding does not open the breaker", func(t *testing.T) {
		b := breaker()
		v := newServer(t, 20, shapes["uniform"], guard.Breaker(b))
		assert.Greater(t, v.offer(3*v.capacity(), 2000).refused, 0.6)
		assert.Zero(t, b.Totals().Trips)
	})
}

type overload bool

func (overload) Error() string      { return "overloaded" }
func (o overload) Overloaded() bool { return bool(o) }

func TestAdaptiveLimitFollowsDrops(t *testing.T) {
	for name, c := range map[string]struct {
		err   error
		timed bool
		limit int
	}{
		"timeouts":           {context.DeadlineExceeded, true, 2},
		"Retry-After":        {busy(time.Second), true, 2},
		"overload":           {overload(true), true, 2},
		"not overload":       {overload(false), true, 20},
		"other failures":     {errDown, true, 20},
		"ignored timeouts":   {cb.Mark(context.DeadlineExceeded, cb.Ignored), true, 20},
		"calls meant to run": {context.DeadlineExceeded, false, 20},
	} {
		t.Run(name, func(t *testing.T) {
			s := stack(t, guard.Adaptive(), guard.Clock(func() time.Time { return time.Time{} }))
			for range 300 {
				acquire(t, s.Timed(c.timed)).Finish(c.err)
			}
			assert.Equal(t, c.limit, s.Stats().Adaptive.Limit)
			assert.Equal(t, c.limit == 2, s.Stats().Adaptive.Drops == 300)

			report(t, s, 500, nil)
			assert.Equal(t, 20, s.Stats().Adaptive.Limit, "light traffic brings it back")
		})
	}
}

func TestAdaptiveLimitTimesACallUntilItIsAnswered(t *testing.T) {
	var now time.Time
	s := stack(t, guard.AdaptiveRange(1, 1, 1), guard.Clock(func() time.Time { return now }))
	for range 200 {
		a := acquire(t, s)
		now = now.Add(time.Millisecond)
		a.Answered()
		now = now.Add(time.Hour)
		a.Answered()
		_, err := s.Acquire(background)
		require.ErrorIs(t, err, guard.ErrAdaptiveLimit)
		a.Finish(nil)
	}
	assert.Equal(t, guard.AdaptiveStats{Limit: 1, Baseline: time.Millisecond, Refused: 200}, s.Stats().Adaptive)
}
