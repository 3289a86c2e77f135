package keyed_test

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func TestBadSettings(t *testing.T) {
	set := func(opts ...keyed.Option) error { _, err := keyed.New[string]("s", opts...); return err }
	pool := func(opts ...keyed.Option) error { _, err := keyed.NewPool("p", []int{1}, opts...); return err }
	for want, err := range map[string]error{
		`keyed: set "s": Limit is 0, want at least 1`:     set(keyed.Limit(0)),
		"IdleAfter is -1s":                                set(keyed.IdleAfter(-time.Second)),
		"FailureRate is 50":                               set(keyed.Each(cb.FailureRate(50))),
		`key "a": MinCalls is 10`:                         set(keyed.For("a", cb.MinCalls(10)), keyed.Each(cb.CountWindow(5))),
		"For has the key 3 of type int, want a string":    set(keyed.For(3, cb.Probes(1))),
		"MaxEjected is for a Pool":                        set(keyed.MaxEjected(0.5)),
		`keyed: pool "p": Limit is for a Set`:             pool(keyed.Limit(5)),
		"MaxEjected is NaN":                               pool(keyed.MaxEjected(math.NaN())),
		"MaxEjected is 10, want a fraction":               pool(keyed.MaxEjected(10)),
		"Interval is 0s":                                  pool(keyed.Interval(0)),
		"SuccessRate is -1 deviations":                    pool(keyed.SuccessRate(-1, 0)),
		"Quorum is 1 hosts of 100 calls, want at least 2": pool(keyed.Quorum(1, 100)),
	} {
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*cb.SettingError))
	}
	assert.ErrorContains(t, set(nil), "an Option is nil")
}

func TestOverridesSitOnTopOfEach(t *testing.T) {
	var log eventLog
	s, _ := newSet[string](t,
		keyed.For("a", cb.Probes(7), cb.OnTransition(log.add)), keyed.Each(cb.Probes(2), cb.MinCalls(5)))
	a, b := s.Get("a"), s.Get("b")
	settings := func() [4]int {
		return [4]int{a.Config().Probes, a.Config().MinCalls, b.Config().Probes, b.Config().MinCalls}
	}
	assert.Equal(t, [4]int{7, 5, 2, 5}, settings())

	require.NoError(t, s.Reconfigure(keyed.Each(cb.Probes(4), cb.MinCalls(6))))
	assert.Equal(t, [4]int{7, 6, 4, 6}, settings())

	require.NoError(t, b.Reconfigure(cb.Probes(9)))
	require.NoError(t, s.Reconfigure(keyed.ForText("a", cb.MinCalls(8))))
	assert.Equal(t, [4]int{7, 8, 9, 6}, settings(), "b is left alone")
	assert.Equal(t, map[string]cb.Config{"a": a.Config()}, s.Config().Overrides)

	require.NoError(t, s.Reconfigure(keyed.For("a")))
	assert.Equal(t, [4]int{4, 6, 9, 6}, settings())
	a.Trip()
	b.Trip()
	assert.Equal(t, []string{"s/a open manual"}, log.lines)
}

func TestReconfigureIsAllOrNone(t *testing.T) {
	s, _ := newSet[string](t, keyed.For("later", cb.MinCalls(10)))
	a, _ := s.Get("a"), s.Get("b")
	before := s.Config()
	for want, bad := range map[string]keyed.Option{
		`key "later": MinCalls is 10`:         keyed.Each(cb.CountWindow(5)),
		"Clock cannot be reconfigured":        keyed.Clock(time.Now),
		"OnTransition cannot be reconfigured": keyed.For("a", cb.OnTransition(func(cb.Event) {})),
	} {
		opts := []keyed.Option{keyed.Limit(1), keyed.Each(cb.Probes(9)), keyed.For("a", cb.Growth(3)), bad}
		assert.ErrorContains(t, s.Check(opts...), want)
		assert.ErrorContains(t, s.Reconfigure(opts...), want)
		assert.NoError(t, s.Check(opts[:3]...))
	}
	assert.Equal(t, before, s.Config())
	assert.Equal(t, before.Each, a.Config())
	assert.Equal(t, 2, s.Len())
}

func TestDefaultsReplacesSettingsAndKeepsState(t *testing.T) {
	s, _ := newSet[string](t, keyed.Limit(5), keyed.Each(cb.Probes(9)),
		keyed.For("lenient", cb.Growth(3), cb.Classify(func(error) cb.Outcome { return cb.Success })))
	lenient, open, failing := s.Get("lenient"), s.Get("open"), s.Get("failing")
	open.TripFor(time.Minute)
	call(failing, 3, errDown)

	require.NoError(t, s.Reconfigure(keyed.Defaults(), keyed.ForText("open", cb.Probes(1))))
	config := s.Config()
	assert.Equal(t, 10_000, config.Limit)
	assert.Equal(t, cb.Template{}.Config(), config.Each)
	assert.Equal(t, config.Each, lenient.Config())
	assert.Equal(t, map[string]cb.Config{"open": open.Config()}, config.Overrides)
	assert.Equal(t, 1, open.Config().Probes)

	call(lenient, 1, errDown)
	assert.EqualValues(t, 1, lenient.Totals().Failures, "its Classify has gone")
	assert.Equal(t, time.Minute, open.Stats().RetryAfter)
	assert.EqualValues(t, 3, failing.Stats().Window.Failures)
}

func TestModeReachesLaterBreakersSilently(t *testing.T) {
	var log eventLog
	s, _ := newSet[string](t, keyed.Each(cb.OnTransition(log.add)))
	s.Get("old")
	s.SetMode(cb.ForcedOpen)
	assert.Zero(t, call(s.Get("old"), 1, nil)+call(s.Get("new"), 1, nil))
	assert.Equal(t, []string{"s/old open forced"}, log.lines)

	s.SetMode(cb.Auto)
	assert.Equal(t, 2, call(s.Get("old"), 1, nil)+call(s.Get("new"), 1, nil))
	assert.Panics(t, func() { s.SetMode(9) })
	assert.Equal(t, cb.Auto, s.Mode())
}

func TestLastSetModeWinsEvenFromAListener(t *testing.T) {
	s, _ := newSet[string](t)
	a, b := s.Get("a"), s.Get("b")
	s.Watch(func(e cb.Event) {
		if e.Mode == cb.ForcedOpen {
			s.SetMode(cb.Disabled)
		}
	})
	s.SetMode(cb.ForcedOpen)
	assert.Equal(t, []cb.Mode{cb.Disabled, cb.Disabled, cb.Disabled}, []cb.Mode{s.Mode(), a.Mode(), b.Mode()})
}

func TestWatchAndReset(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))

	s, _ := newSet[string](t)
	s.Get("old")
	var log eventLog
	s.Watch(func(cb.Event) { panic("a listener's fault") })
	stop := s.Watch(log.add)
	s.Get("old").Trip()
	s.Get("new").Trip()
	s.Reset()
	assert.Zero(t, s.Stats().Open)
	stop()
	s.Get("new").Trip()
	assert.Equal(t, []string{"s/old open manual", "s/new open manual", "s/old closed reset", "s/new closed reset"}, log.lines)
}
