package keyed_test

import (
	"context"
	"fmt"
	"math"
	"net/netip"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

type route struct {
	host, method string
	port         int
}

func TestGetKeepsOneBreakerPerKey(t *testing.T) {
	s, _ := newSet[route](t)
	key := route{"a", "GET", 80}
	_, known := s.Lookup(key)
	assert.False(t, known)

	b := s.Get(key)
	assert.Equal(t, "s/a,GET,80", b.Name())
	assert.Same(t, b, s.Get(key))
	assert.NotSame(t, b, s.Get(route{"a", "PUT", 80}))
	assert.Equal(t, 2, s.Len())
	assert.Zero(t, testing.AllocsPerRun(100, func() { s.Get(key) }))

	assert.True(t, s.Remove(key))
	assert.False(t, s.Remove(key))
	assert.NotSame(t, b, s.Get(key))
}

func TestOneShardOfFourIsDown(t *testing.T) {
	perShard, _ := newSet[int](t, keyed.Each(cb.FailureRate(0.5)))
	still := cb.Clock(new(watch).now)
	lax, strict := cb.Must(cb.New("lax", still)), cb.Must(cb.New("strict", still, cb.FailureRate(0.1)))
	for name, tc := range map[string]struct {
		breaker func(int) *cb.Breaker
		want    [4]int
	}{
		"one at 50% never trips":    {func(int) *cb.Breaker { return lax }, [4]int{100, 100, 100, 100}},
		"one at 10% blocks all":     {func(int) *cb.Breaker { return strict }, [4]int{5, 5, 5, 5}},
		"one each blocks just that": {perShard.Get, [4]int{100, 100, 100, 20}},
	} {
		var admitted [4]int
		for range 100 {
			for shard, err := range []error{nil, nil, nil, errDown} {
				admitted[shard] += call(tc.breaker(shard), 1, err)
			}
		}
		assert.Equal(t, tc.want, admitted, name)
	}
}

func TestForcedShardLeavesOthersReachableInsideABreaker(t *testing.T) {
	shards, _ := newSet[int](t)
	outer := cb.Must(cb.New("db", cb.Consecutive(2), cb.Classify(func(error) cb.Outcome { return cb.Failure })))
	query := func(shard int) error {
		return outer.Do(t.Context(), func(ctx context.Context) error {
			return shards.Get(shard).Do(ctx, func(context.Context) error { return nil })
		})
	}
	shards.Get(0).SetMode(cb.ForcedOpen)
	for range 50 {
		require.ErrorIs(t, query(0), cb.ErrOpen)
	}
	assert.NoError(t, query(1))
}

type color int

func (color) String() string { return "color" }

func TestText(t *testing.T) {
	n := new(int)
	for want, got := range map[string]string{
		"a b/c":          keyed.Text("a b/c"),
		`"\xff"`:         keyed.Text("\xff"),
		"-7":             keyed.Text(-7),
		"10.0.0.1:80":    keyed.Text(netip.MustParseAddrPort("10.0.0.1:80")),
		`"a,b","",0`:     keyed.Text(route{"a,b", "", 0}),
		`a,"b,",0`:       keyed.Text(route{"a", "b,", 0}),
		"1,2":            keyed.Text([2]int{1, 2}),
		"color,true":     keyed.Text(struct{ A, B any }{color(1), true}),
		"<nil>":          keyed.Text[any](nil),
		fmt.Sprint(n):    keyed.Text(n),
		"1s":             keyed.Text(time.Second),
		`"\"x\"","\xfe"`: keyed.Text([2]string{`"x"`, "\xfe"}),
	} {
		assert.Equal(t, want, got)
	}
}

func TestKeysThatPrintAlikeGetTheirOwnNamesAndOverrides(t *testing.T) {
	s, _ := newSet[color](t, keyed.ForText("color", cb.Probes(7)), keyed.For(color(2), cb.MinCalls(9)))
	first, second := s.Get(1), s.Get(2)
	assert.Equal(t, []string{"s/color", "s/color#2"}, []string{first.Name(), second.Name()})
	found, _ := s.Find("color#2")
	assert.Same(t, second, found)
	assert.Equal(t, [4]int{7, 20, 7, 9}, [4]int{first.Config().Probes, first.Config().MinCalls, second.Config().Probes, second.Config().MinCalls})
}

func TestNamesakesAreFoundByTheirOwnNames(t *testing.T) {
	for _, order := range [][]any{{"1", 1, "1#2"}, {1, "1", "1#2"}, {"\xff", `"\xff"`, 1}} {
		s, _ := newSet[any](t)
		for _, key := range order {
			s.Get(key)
		}
		for key, b := range s.All() {
			text := b.Name()[len("s/"):]
			found, _ := s.Find(text)
			assert.Same(t, b, found, text)
			s.Remove(key)
			_, kept := s.Find(text)
			assert.False(t, kept, text)
		}
	}
}

func TestGetText(t *testing.T) {
	strs, _ := newSet[string](t)
	ints, _ := newSet[uint8](t)
	addrs, _ := newSet[netip.Addr](t)
	routes, _ := newSet[route](t)
	routes.Get(route{"a", "GET", 80})
	for _, tc := range []struct {
		set  keyed.Group
		text string
		ok   bool
	}{
		{strs, "two words", true}, {strs, "", true},
		{ints, "7", true}, {ints, "07", false}, {ints, "300", false}, {ints, "7 8", false},
		{addrs, "::1", true}, {addrs, "nowhere", false},
		{routes, "a,GET,80", true}, {routes, "b,GET,80", false},
	} {
		b, ok := tc.set.GetText(tc.text)
		if assert.Equal(t, tc.ok, ok, tc.text) && ok {
			assert.Equal(t, "s/"+tc.text, b.Name())
		}
	}
	assert.Equal(t, 1, ints.Len())
}

func TestNaNIsOneKey(t *testing.T) {
	s, _ := newSet[float64](t, keyed.For(math.NaN(), cb.Probes(7)))
	first := s.Get(math.NaN())
	assert.Same(t, first, s.Get(math.NaN()))
	assert.Equal(t, 7, s.Get(math.NaN()).Config().Probes)
	assert.True(t, s.Remove(math.NaN()))
	assert.Zero(t, s.Len())
}

func TestLoopMayChangeTheSet(t *testing.T) {
	s, _ := newSet[string](t)
	s.Get("a")
	s.Get("b")
	visits := 0
	for range s.All() {
		visits++
		s.Remove("a")
		s.Remove("b")
		s.Get("c")
	}
	assert.Equal(t, 1, visits)
	assert.Equal(t, []string{"c"}, keys(s))
}

func liveBytes() int64 {
	var m runtime.MemStats
	// The second collection empties the pools that the first set aside.
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestQuietKeyCostsAtMostAKibibyte(t *testing.T) {
	const n = 10_000
	before := liveBytes()
	s, _ := newSet[string](t)
	s.Watch(func(cb.Event) {})
	for i := range n {
		call(s.Get("host-"+strconv.Itoa(i)+".example.com:443"), 1, nil)
	}
	full := liveBytes() - before
	t.Logf("%d bytes a key", full/n)
	assert.LessOrEqual(t, full, int64(n*1024))

	for i := range 2 * n {
		call(s.Get("once-"+strconv.Itoa(i)+".example.com:443"), 1, nil)
	}
	assert.Less(t, liveBytes()-before, full*5/4, "a flood does not grow it")
	assert.Equal(t, n, s.Len())
}

func TestMemoryOfAKey(t *testing.T) {
	const n = 10_000
	for _, c := range []struct {
		name    string
		each    []cb.Option
		seconds int
		// most is for a key that is not watched.
		most int64
	}{
		{"no call", nil, 0, 640},
		{"one bucket", nil, 1, 750},
		{"every bucket, for two windows", nil, 20, 1180},
		{"no window", []cb.Option{cb.Consecutive(5)}, 20, 640},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := liveBytes()
			s, w := newSet[string](t, keyed.Each(c.each...))
			for i := range n {
				s.Get("shard-" + strconv.Itoa(i))
			}
			for range c.seconds {
				for b := range s.Breakers() {
					call(b, 1, nil)
				}
				w.elapsed += time.Second
			}
			unwatched := (liveBytes() - before) / n
			s.Watch(func(cb.Event) {})
			watched := (liveBytes() - before) / n
			t.Logf("%d bytes a key, %d watched", unwatched, watched)
			assert.LessOrEqual(t, unwatched, c.most)
			assert.LessOrEqual(t, watched, c.most+120)
			assert.Equal(t, n, s.Len())
		})
	}
}
