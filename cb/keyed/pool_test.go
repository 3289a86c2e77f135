package keyed_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

type testPool struct {
	*keyed.Pool[int]
	*watch
}

func upTo(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func newPool(t *testing.T, hosts int, opts ...keyed.Option) testPool {
	t.Helper()
	w := new(watch)
	p, err := keyed.NewPool("p", upTo(hosts), append([]keyed.Option{keyed.Each(cb.Clock(w.now), cb.Jitter(0))}, opts...)...)
	require.NoError(t, err)
	return testPool{p, w}
}

func (p testPool) host(i int) *cb.Breaker {
	b, _ := p.Lookup(i)
	return b
}

func (p testPool) out() (hosts []int) {
	for i, b := range p.All() {
		if b.State() != cb.Closed {
			hosts = append(hosts, i)
		}
	}
	return hosts
}

// picks makes n calls that succeed, and counts them by host.
func (p testPool) picks(t *testing.T, n int) map[int]int {
	t.Helper()
	counts := map[int]int{}
	for range n {
		host, permit, err := p.Pick()
		require.NoError(t, err)
		permit.Done(nil)
		counts[host]++
	}
	return counts
}

func TestFifthFailureEjectsAndThePickerSpreadsTheRest(t *testing.T) {
	p := newPool(t, 4)
	call(p.host(1), 4, errDown)
	assert.Empty(t, p.out())
	call(p.host(1), 1, errDown)
	assert.Equal(t, map[int]int{0: 100, 2: 100, 3: 100}, p.picks(t, 300))
	assert.Zero(t, p.Totals().Rejected)

	p.elapsed += 30 * time.Second
	assert.Equal(t, map[int]int{0: 10, 1: 10, 2: 10, 3: 10}, p.picks(t, 40))
	assert.Empty(t, p.out())
}

func TestEjectionGrowsAndDecays(t *testing.T) {
	p := newPool(t, 4)
	b := p.host(0)
	eject := func() time.Duration {
		call(b, 5, errDown)
		wait := b.Stats().RetryAfter
		p.elapsed += wait
		return wait
	}
	for n := range 15 {
		require.Equal(t, time.Duration(min(n+1, 10))*30*time.Second, eject())
	}
	for _, step := range []struct{ healthy, want int }{{0, 300}, {39, 240}, {9, 270}, {3600, 30}, {0, 60}} {
		require.Equal(t, 1, call(b, 1, nil))
		p.elapsed += time.Duration(step.healthy) * time.Second
		require.Equal(t, time.Duration(step.want)*time.Second, eject())
	}
	p.Reset()
	assert.Equal(t, 30*time.Second, eject())
}

func TestEjectionHasJitterByDefault(t *testing.T) {
	for draw, want := range map[float64]time.Duration{0: 27 * time.Second, 0.75: 31500 * time.Millisecond} {
		p := testPool{Pool: cb.Must(keyed.NewPool("p", upTo(2), keyed.Clock(new(watch).now), keyed.Each(cb.Random(func() float64 { return draw }))))}
		call(p.host(0), 5, errDown)
		assert.InDelta(t, want, p.host(0).Stats().RetryAfter, 1)
	}
}

func TestCap(t *testing.T) {
	for _, tc := range []struct {
		hosts int
		share float64
		want  int
	}{{1, 0.1, 1}, {9, 0.1, 1}, {19, 0.1, 1}, {20, 0.1, 2}, {100, 0.29, 29}, {5, 0, 1}, {5, 1, 5}} {
		p := newPool(t, tc.hosts, keyed.MaxEjected(tc.share), keyed.For(0, cb.Arbiter(func(cb.Verdict) {})))
		for i := range tc.hosts {
			call(p.host(i), 5, errDown)
		}
		assert.Equal(t, upTo(tc.want), p.out(), "%+v", tc)
		assert.EqualValues(t, tc.hosts-tc.want, p.Stats().Spared)
	}
}

func TestPlaceIsHeldUntilTheHostIsBack(t *testing.T) {
	for name, free := range map[string]func(testPool){
		"recovery": func(p testPool) { call(p.host(0), 1, nil) },
		"reset":    func(p testPool) { p.host(0).Reset() },
		"disabled": func(p testPool) { p.host(0).SetMode(cb.Disabled) },
		"removal":  func(p testPool) { p.SetHosts(1, 2) },
	} {
		p := newPool(t, 3)
		call(p.host(0), 5, errDown)
		p.elapsed += time.Minute
		call(p.host(1), 9, errDown)
		assert.Equal(t, []int{0}, p.out(), name)
		free(p)
		call(p.host(1), 1, errDown)
		assert.Equal(t, []int{1}, p.out(), name)
	}
}

func TestOperatorIsNeverRefusedButUsesUpPlaces(t *testing.T) {
	p := newPool(t, 5)
	p.host(0).SetMode(cb.ForcedOpen)
	p.host(1).Trip()
	call(p.host(2), 9, errDown)
	p.SetHosts(upTo(4)...)
	assert.Equal(t, []int{0, 1}, p.out())
}

func TestLowerCapBringsHostsBack(t *testing.T) {
	p := newPool(t, 30)
	for i := range 3 {
		call(p.host(i), 5, errDown)
		p.elapsed += time.Second
	}
	p.SetHosts(append(upTo(20), 0, 1, 2)...)
	assert.Equal(t, 20, p.Len())
	assert.Equal(t, []int{1, 2}, p.out())
	require.NoError(t, p.Reconfigure(keyed.MaxEjected(0)))
	assert.Equal(t, []int{2}, p.out())
	assert.EqualValues(t, 15, p.Totals().Failures)
}

func TestPickWithNobodyIn(t *testing.T) {
	p := newPool(t, 1)
	call(p.host(0), 5, errDown)
	_, _, err := p.Pick()
	assert.ErrorIs(t, err, cb.ErrOpen)
	assert.Equal(t, 30*time.Second, cb.RetryAfter(err))
	assert.EqualValues(t, 1, p.Totals().Rejected)

	p.SetHosts()
	_, _, err = p.Pick()
	assert.ErrorIs(t, err, keyed.ErrNoHosts)
	_, made := p.GetText("0")
	assert.False(t, made)
}

func TestMetricsOnlyStillPicksAnEjectedHost(t *testing.T) {
	p := newPool(t, 2)
	p.SetMode(cb.MetricsOnly)
	call(p.host(0), 5, errDown)
	assert.Equal(t, map[int]int{0: 5, 1: 5}, p.picks(t, 10))
	assert.EqualValues(t, 5, p.Totals().WouldReject)
}

// serve gives b so many calls, with the failures spread evenly among them.
func serve(b *cb.Breaker, calls, failures int) {
	for i := range calls {
		if (i+1)*failures/calls > i*failures/calls {
			call(b, 1, errDown)
		} else {
			call(b, 1, nil)
		}
	}
}

func TestSuccessRate(t *testing.T) {
	for name, tc := range map[string]struct {
		failures []int
		calls    int
		seconds  int
		opt      keyed.Option
		want     []int
	}{
		"far below":              {[]int{0, 0, 30, 0, 0}, 100, 10, keyed.Each(), []int{2}},
		"not before an interval": {[]int{0, 0, 30, 0, 0}, 100, 9, keyed.Each(), nil},
		"not long after":         {[]int{0, 0, 30, 0, 0}, 100, 3600, keyed.Each(), nil},
		"too few calls":          {[]int{0, 0, 30, 0, 0}, 99, 10, keyed.Each(), nil},
		"too few hosts":          {[]int{0, 0, 30, 0, 0}, 100, 10, keyed.Quorum(6, 100), nil},
		"off":                    {[]int{0, 0, 30, 0, 0}, 100, 10, keyed.SuccessRate(0, 0), nil},
		"all as bad":             {[]int{30, 30, 30, 30, 30}, 100, 10, keyed.SuccessRate(0.1, 0), nil},
		"within the spread":      {[]int{0, 10, 20, 30, 40}, 100, 10, keyed.Each(), nil},
		"one stray failure":      {[]int{0, 0, 1, 0, 0}, 100, 10, keyed.Each(), nil},
		"a stray with no margin": {[]int{0, 0, 1, 0, 0}, 100, 10, keyed.SuccessRate(1.9, 0), []int{2}},
		"worst gets the place":   {[]int{48, 50, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 100, 10, keyed.Each(), []int{1}},
	} {
		p := newPool(t, len(tc.failures), tc.opt)
		for i, failures := range tc.failures {
			serve(p.host(i), tc.calls, failures)
		}
		p.elapsed += time.Duration(tc.seconds) * time.Second
		p.picks(t, 1)
		assert.Equal(t, tc.want, p.out(), name)
		for _, i := range tc.want {
			stats := p.host(i).Stats()
			assert.Equal(t, keyed.ReasonOutlier, stats.Reason)
			assert.Equal(t, 30*time.Second, stats.RetryAfter)
		}
	}
}

func TestResetForgetsTheSuccessRate(t *testing.T) {
	p := newPool(t, 5)
	for i, failures := range []int{30, 0, 0, 0, 0} {
		serve(p.host(i), 100, failures)
	}
	p.host(0).Reset()
	serve(p.host(0), 100, 0)
	p.elapsed += 10 * time.Second
	p.picks(t, 1)
	assert.Empty(t, p.out())
}

func TestBusyPoolJudgesOnTimeByTheSystemClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := cb.Must(keyed.NewPool("p", upTo(5))), time.Now()
		var ejected []time.Duration
		p.Watch(func(e cb.Event) { ejected = append(ejected, e.At.Sub(start)) })
		for i := range 11_000 {
			host, permit, err := p.Pick()
			require.NoError(t, err)
			if host == 3 && i%2 == 0 {
				err = errDown
			}
			permit.Done(err)
			time.Sleep(time.Millisecond)
		}
		assert.Equal(t, []time.Duration{10 * time.Second}, ejected)
	})
}
