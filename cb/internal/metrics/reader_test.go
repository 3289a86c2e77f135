package metrics_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/metrics"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

type rig struct {
	*registry.Registry
	t      *testing.T
	reader *metrics.Reader
}

func newRig(t *testing.T, maxMembers int) rig {
	r := registry.New()
	return rig{r, t, cb.Must(metrics.NewReader(r, func(s *metrics.Settings) { s.MaxMembers = maxMembers }))}
}

func (r rig) breaker(name string, opts ...cb.Option) *cb.Breaker {
	b := cb.Must(cb.New(name, opts...))
	require.NoError(r.t, r.AddBreaker(b))
	return b
}

func (r rig) set(size int, opts ...keyed.Option) *keyed.Set[int] {
	s := cb.Must(keyed.New[int]("s", opts...))
	require.NoError(r.t, r.AddSet(s))
	for key := range size {
		s.Get(key)
	}
	return s
}

// values maps "metric name variant" to a value, without the common prefix.
type values = map[string]float64

func (r rig) read() values {
	all := values{}
	r.reader.Read(metrics.UnhealthyFirst, func(s metrics.Sample) {
		key := strings.TrimSpace(strings.TrimPrefix(s.Metric.Name, "quickbreak.") + " " + s.Subject.Name + " " + s.Variant)
		_, repeated := all[key]
		assert.False(r.t, repeated, key)
		all[key] = s.Value
	})
	return all
}

// shown returns the names of the breakers that have series, in the order given.
func (r rig) shown() (names []string) {
	r.reader.Read(metrics.UnhealthyFirst, func(s metrics.Sample) {
		if s.Metric.Name == "quickbreak.breaker.trips" {
			names = append(names, s.Subject.Name)
		}
	})
	return names
}

func record(b *cb.Breaker, outcome cb.Outcome, n int) {
	for range n {
		permit, _ := b.Allow()
		permit.Record(outcome)
	}
}

func TestBreaker(t *testing.T) {
	now := time.Unix(1000, 0)
	r := newRig(t, 0)
	b := r.breaker("b", cb.Clock(func() time.Time { return now }), cb.SlowCalls(time.Second, 1))
	permit, _ := b.Allow()
	now = now.Add(2 * time.Second)
	permit.Done(nil)
	record(b, cb.Success, 5)
	record(b, cb.Failure, 2)
	record(b, cb.Ignored, 3)
	b.TripFor(time.Minute)
	record(b, cb.Success, 4)
	now = now.Add(45 * time.Second)
	assert.Equal(t, values{
		"breaker.state b closed": 0, "breaker.state b half-open": 0, "breaker.state b open": 1,
		"breaker.mode b auto": 1, "breaker.unhealthy b": 45,
		"breaker.window.calls b": 8, "breaker.window.failure b": 0.25, "breaker.window.slow b": 0.125,
		"breaker.calls b success": 6, "breaker.calls b failure": 2, "breaker.calls b ignored": 3,
		"breaker.rejections b": 4, "breaker.would_be_rejections b": 0, "breaker.trips b": 1, "breaker.dropped_events b": 0,
	}, r.read())

	now = now.Add(45 * time.Second)
	assert.Subset(t, r.read(), values{"breaker.state b half-open": 1, "breaker.unhealthy b": 90})

	b.SetMode(cb.MetricsOnly)
	assert.Subset(t, r.read(), values{"breaker.unhealthy b": 0, "breaker.window.failure b": 0, "breaker.mode b metrics-only": 1})
	b.Trip()
	record(b, cb.Success, 7)
	assert.Subset(t, r.read(), values{"breaker.would_be_rejections b": 7, "breaker.rejections b": 4})
	assert.NotContains(t, r.read(), "breaker.mode b auto")
}

func TestNamesStayDistinctText(t *testing.T) {
	r := newRig(t, 0)
	plain := []string{"<script>", "a\nb", `"quoted"`, "é", "a\ufffd", `a\xff`}
	odd := []string{"a\xff", "a\xfe", strconv.Quote("a\xff"), strconv.Quote(strconv.Quote("a\xff"))}
	for _, name := range slices.Concat(plain, odd) {
		r.breaker(name)
	}
	shown := r.shown()
	assert.Subset(t, shown, append(plain, `"a\xff"`))
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(shown))), len(plain)+len(odd))
	assert.True(t, utf8.ValidString(strings.Join(shown, " ")))
}

func TestCapKeepsTheUnhealthyAndTotalsCoverAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 2)
		s := r.set(9)
		assert.Equal(t, []string{"s/0", "s/1"}, r.shown())
		for key := range 9 {
			record(s.Get(key), cb.Success, 10)
		}
		for _, key := range []int{8, 7, 6} {
			s.Get(key).TripFor(time.Hour)
			record(s.Get(key), cb.Success, 1)
			time.Sleep(time.Second)
		}
		assert.Equal(t, []string{"s/7", "s/8"}, r.shown())
		assert.Subset(t, r.read(), values{
			"set.members s closed": 6, "set.members s open": 3, "set.members s half-open": 0,
			"set.omitted_members s": 7, "set.unhealthy s": 3, "set.mode s auto": 1,
			"set.calls s success": 90, "set.rejections s": 3, "set.trips s": 3,
		})
		s.Get(8).Reset()
		assert.Equal(t, []string{"s/6", "s/7"}, r.shown())
	})
}

func TestChoiceIsSteady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1)
		s := r.set(9, keyed.IdleAfter(0))
		s.Get(5).Trip()
		s.Get(5).Reset()
		s.Get(3).SetMode(cb.Disabled)
		assert.Equal(t, []string{"s/5"}, r.shown(), "one that flaps is shown while closed")
		time.Sleep(15 * time.Minute)
		assert.Equal(t, []string{"s/3"}, r.shown(), "then one with a mode of its own")
		s.Get(3).SetMode(cb.Auto)
		record(s.Get(0), cb.Failure, 1)
		assert.Equal(t, []string{"s/3"}, r.shown(), "which stays until another has a better claim")

		s.Get(1).Trip()
		assert.Equal(t, []string{"s/1"}, r.shown())
		time.Sleep(15 * time.Minute)
		s.Get(2).Trip()
		assert.Equal(t, []string{"s/2"}, r.shown(), "one left half-open with no calls gives way")
	})
}

func TestEvictions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 0)
		r.set(5, keyed.Limit(3), keyed.IdleAfter(time.Minute))
		for range 10 {
			time.Sleep(time.Minute)
			r.read()
		}
		assert.Subset(t, r.read(), values{"set.evictions s limit": 2, "set.evictions s idle": 3, "set.members s closed": 0})
	})
}

func TestPoolCountsSparedEjections(t *testing.T) {
	r := newRig(t, 0)
	pool := cb.Must(keyed.NewPool("p", []int{1, 2}))
	require.NoError(t, r.AddSet(pool))
	for b := range pool.Breakers() {
		record(b, cb.Failure, 5)
	}
	assert.Subset(t, r.read(), values{"set.spared_ejections p": 1, "set.members p open": 1})
}

func TestMemberMadeAgainCarriesItsCounts(t *testing.T) {
	r := newRig(t, 1)
	s := r.set(0)
	record(s.Get(0), cb.Success, 5)
	r.read()
	s.Remove(0)
	record(s.Get(0), cb.Success, 1)
	assert.Subset(t, r.read(), values{"breaker.calls s/0 success": 6, "set.calls s success": 6})
	s.Remove(0)
	assert.Empty(t, r.shown())
	assert.Subset(t, r.read(), values{"set.calls s success": 6})
}

func TestNoCounterFallsUnderChurn(t *testing.T) {
	r := newRig(t, 4)
	s := r.set(0, keyed.Limit(7), keyed.Each(cb.Consecutive(2)))
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for i := range 200 {
				record(s.Get(i%8), cb.Outcome(i%3), 2)
				r.read()
			}
		})
	}
	readers.Wait()

	type series struct {
		metric        *metrics.Metric
		name, variant string
	}
	var before map[series]float64
	for i := range 200 {
		s.Remove(i % 5)
		record(s.Get(i%5), cb.Outcome(i%3), 2)
		record(s.Get(i%11), cb.Success, 1)
		now := map[series]float64{}
		r.reader.Read(metrics.UnhealthyFirst, func(s metrics.Sample) {
			if key := (series{s.Metric, s.Subject.Name, s.Variant}); s.Metric.Counter {
				require.GreaterOrEqual(t, s.Value, before[key], "%s of %s", s.Metric.Name, s.Subject.Name)
				now[key] = s.Value
			}
		})
		before = now
	}
}

func TestListenerMayRead(t *testing.T) {
	r := newRig(t, 1)
	s := r.set(1)
	s.Get(0).TripFor(0)
	var inner values
	s.Watch(func(cb.Event) { inner = r.read() })
	r.read()
	assert.Subset(t, inner, values{"breaker.state s/0 half-open": 1})
}

func TestUnhealthyComeFirst(t *testing.T) {
	r := newRig(t, 2)
	r.breaker("a")
	r.breaker("z").Trip()
	r.set(2).Get(1).Trip()
	assert.Equal(t, []string{"z", "s/1", "a", "s/0"}, r.shown())
}

func TestStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 0)
		s := cb.Must(guard.New("g", guard.Bulkhead(1), guard.Attempts(3), guard.Timeout(time.Second)))
		require.NoError(t, r.AddStack(s))
		hang := func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }
		_, err := guard.CallOr(t.Context(), s, hang, func(context.Context, guard.Cause) (int, error) { return 0, io.EOF })
		require.Error(t, err)
		held, err := s.Acquire(t.Context())
		require.NoError(t, err)
		for range 2 {
			_, err = guard.CallOr(t.Context(), s, hang, func(context.Context, guard.Cause) (int, error) { return 1, nil })
			require.NoError(t, err)
		}
		assert.Equal(t, values{
			"guard.attempts g success": 0, "guard.attempts g failure": 3, "guard.attempts g ignored": 0, "guard.attempts g refused": 2,
			"guard.refusals g bulkhead": 2, "guard.waits g bulkhead": 0, "guard.in_flight g bulkhead": 1,
			"guard.limit g bulkhead": 1, "guard.bulkhead.waiting g": 0, "guard.timeouts g expired": 3,
			"guard.retries g": 2, "guard.retry.recoveries g": 0, "guard.retry.calls g": 0,
			"guard.retry.given_up g attempts": 1, "guard.retry.given_up g budget": 0, "guard.retry.given_up g cap": 0,
			"guard.fallbacks g tried": 1, "guard.fallbacks g untried": 2, "guard.fallback.failures g": 1,
		}, r.read())

		held.Finish(nil)
		require.NoError(t, s.Reconfigure(guard.Defaults()))
		assert.Subset(t, r.read(), values{"guard.refusals g bulkhead": 2, "guard.retries g": 2}, "counts outlast their layer")
		assert.NotContains(t, slices.Collect(maps.Keys(r.read())), "guard.limit g bulkhead")
	})
}

func TestBadSettings(t *testing.T) {
	_, err := metrics.NewReader[func(*metrics.Settings)](nil)
	assert.EqualError(t, err, "the registry is nil")
	_, err = metrics.NewReader(registry.New(), func(s *metrics.Settings) { s.MaxMembers = -1 })
	assert.Equal(t, "MaxMembers is -1, want 0 or more", fmt.Sprint(err))
}
