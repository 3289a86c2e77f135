package keyed_test

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func TestDeadKeySurvivesOneKeyTooMany(t *testing.T) {
	for _, rule := range []cb.Option{cb.Consecutive(5), cb.Defaults(), cb.CountWindow(10)} {
		for _, dead := range []int{0, 1, 31, 62, 63} {
			s, _ := newSet[int](t, keyed.Limit(63), keyed.Each(rule))
			for turn := range 64 * 21 {
				if key := turn % 64; key == dead {
					call(s.Get(key), 1, errDown)
				} else {
					call(s.Get(key), 1, nil)
				}
			}
			require.Equal(t, cb.Open, s.Get(dead).State(), "key %d", dead)
			require.Equal(t, 63, s.Len())
		}
	}
}

func TestEvictionOrder(t *testing.T) {
	s, _ := newSet[string](t)
	s.Get("forced").SetMode(cb.Disabled)
	s.Get("open").Trip()
	call(s.Get("failing"), 3, errDown)
	call(s.Get("failed once"), 1, errDown)
	call(s.Get("used"), 1, nil)
	call(s.Get("unused"), 1, nil)
	s.Get("used")

	for _, next := range []string{"unused", "used", "failed once", "failing", "open"} {
		require.Contains(t, keys(s), next)
		require.NoError(t, s.Reconfigure(keyed.Limit(s.Len()-1)))
		require.NotContains(t, keys(s), next)
	}
	assert.Equal(t, []string{"forced"}, keys(s))
	s.Get("new")
	assert.Equal(t, []string{"new"}, keys(s), "the bound comes first")
	assert.EqualValues(t, 6, s.Stats().Evicted)
}

func TestFloodForgetsNoSickShard(t *testing.T) {
	for _, result := range []error{nil, errDown} {
		t.Run(fmt.Sprint(result), func(t *testing.T) {
			s, _ := newSet[string](t, keyed.Limit(8))
			s.Get("forced").SetMode(cb.ForcedOpen)
			s.Get("open").Trip()
			call(s.Get("failing"), 2, errDown)
			for i := range 5000 {
				call(s.Get(strconv.Itoa(i)), 1, result)
			}
			assert.Subset(t, keys(s), []string{"forced", "open", "failing"})
			stats := s.Stats()
			assert.Equal(t, 8, stats.Len)
			assert.Equal(t, 2, stats.Open)
			assert.EqualValues(t, 4995, stats.Evicted)
			assert.EqualValues(t, 5002, stats.Total.Successes+stats.Total.Failures)
		})
	}
}

func TestShardThatHangsIsLearntDuringAFloodOfFailures(t *testing.T) {
	s, _ := newSet[int](t, keyed.Limit(320), keyed.Each(cb.Consecutive(3)))
	next := 0
	flood := func(n int) {
		for range n {
			next++
			call(s.Get(next), 1, errDown)
		}
	}
	flood(1000)
	for range 3 {
		permit, err := s.Get(-1).Allow()
		require.NoError(t, err)
		flood(10)
		permit.Done(errDown)
	}
	flood(1000)
	assert.Equal(t, cb.Open, s.Get(-1).State())
}

func TestHealedKeysGiveUpTheirPlaces(t *testing.T) {
	s, _ := newSet[int](t, keyed.Limit(64), keyed.Each(cb.Consecutive(5)))
	for key := range 65 {
		call(s.Get(key), 2, errDown)
	}
	s.Get(-1)
	s.Reset()
	for key := 100; key < 1000; key++ {
		call(s.Get(key), 1, nil)
	}
	_, kept := s.Lookup(950)
	assert.True(t, kept, "new keys do not all share one place")
}

func TestHealedBreakerGoesBeforeASickOne(t *testing.T) {
	s, _ := newSet[string](t, keyed.Limit(4), keyed.Each(cb.Consecutive(5)))
	s.Get("healed").Trip()
	call(s.Get("a"), 2, errDown)
	call(s.Get("b"), 2, errDown)
	s.Get("clean")
	call(s.Get("c"), 2, errDown)
	s.Get("healed").Reset()
	s.Get("new")
	assert.Equal(t, []string{"a", "b", "c", "new"}, keys(s))
}

func TestEvictedHandleWorksAndIsCountedButNotHeard(t *testing.T) {
	s, _ := newSet[string](t, keyed.Limit(1), keyed.Each(cb.Consecutive(2)))
	var log eventLog
	s.Watch(log.add)
	old := s.Get("old")
	permit, err := old.Allow()
	require.NoError(t, err)
	s.Get("new")

	permit.Done(errDown)
	assert.Equal(t, 1, call(old, 2, errDown))
	assert.Equal(t, cb.Totals{Failures: 2, Rejected: 1, Trips: 1}, s.Totals())
	assert.Empty(t, log.lines)
}

func TestListenerMayAddKeysWhileEvictionEndsAWait(t *testing.T) {
	s, w := newSet[string](t, keyed.Limit(3))
	s.Get("open").Trip()
	s.Get("a")
	s.Get("b")
	s.Watch(func(e cb.Event) { s.Get("saw " + e.To.String()) })
	w.elapsed += time.Second
	s.Get("c")
	assert.Equal(t, []string{"c", "open", "saw half-open"}, keys(s))
}

func TestIdleKeysGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := cb.Must(keyed.New[string]("s", keyed.IdleAfter(time.Minute)))
		call(s.Get("idle"), 3, nil)
		call(s.Get("failing"), 3, errDown)
		s.Get("half-open").Trip()
		s.Get("open").TripFor(time.Hour)
		s.Get("forced").SetMode(cb.ForcedOpen)
		s.Get("asked for")
		held := s.Get("held")
		pass := func(d time.Duration) {
			for range d / time.Second {
				time.Sleep(time.Second)
				s.Get("asked for")
				call(held, 1, nil)
			}
		}
		pass(59 * time.Second)
		assert.Equal(t, 7, s.Len())
		pass(32 * time.Second)
		assert.Equal(t, []string{"asked for", "failing", "forced", "half-open", "held", "open"}, keys(s))
		pass(10 * time.Minute)
		assert.Equal(t, []string{"asked for", "forced", "held", "open"}, keys(s))
		time.Sleep(2 * time.Hour)
		assert.Equal(t, []string{"forced"}, keys(s))

		stats := s.Stats()
		assert.EqualValues(t, 6, stats.Expired)
		assert.Zero(t, stats.Evicted)
		assert.EqualValues(t, 3+59+32+600, stats.Total.Successes)
	})
}

func TestIdleKeysGoByAGivenClock(t *testing.T) {
	s, w := newSet[string](t, keyed.IdleAfter(0))
	s.Get("a")
	w.elapsed += 1000 * time.Hour
	assert.Equal(t, 1, s.Len())

	require.NoError(t, s.Reconfigure(keyed.IdleAfter(time.Minute)))
	w.elapsed += time.Minute
	s.Get("b")
	_, kept := s.Lookup("a")
	assert.False(t, kept)
}

func TestDroppedSetIsCollected(t *testing.T) {
	s := cb.Must(keyed.New[string]("s"))
	s.Watch(func(cb.Event) {})
	s.Get("a")
	left := weak.Make(s)
	runtime.GC()
	assert.Nil(t, left.Value())
}
