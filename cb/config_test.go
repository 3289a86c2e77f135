package cb_test

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

func configOf(opts ...cb.Option) cb.Config { return cb.Must(cb.New("dep", opts...)).Config() }

func TestDefaults(t *testing.T) {
	assert.Equal(t, cb.Config{
		FailureRate: 0.5, MinCalls: 20, TimeWindow: 10 * time.Second, Buckets: 10, Streak: 20, StreakOver: 250 * ms,
		OpenFirst: 500 * ms, OpenMax: 4 * time.Second, Growth: 2, Jitter: 0.2, Probes: 3, ProbeLease: 5 * time.Second,
	}, configOf())
	assert.Equal(t, configOf(), configOf(cb.Consecutive(2), cb.RampUp(time.Hour), cb.Defaults()))
}

func TestDefaultsFollowTheWindowUntilTheyAreSet(t *testing.T) {
	small := configOf(cb.CountWindow(5))
	assert.Equal(t, 5, small.MinCalls)
	assert.Zero(t, small.Streak)
	assert.Equal(t, 7, configOf(cb.Streak(7, 0), cb.CountWindow(50)).Streak)
	assert.Equal(t, configOf(), configOf(cb.CountWindow(5), cb.TimeWindow(10*time.Second, 10)))

	b := cb.Must(cb.New("dep", cb.CountWindow(5)))
	require.NoError(t, b.Reconfigure(cb.CountWindow(50)))
	assert.Equal(t, 20, b.Config().MinCalls)
}

func TestAConfigMakesItselfAgain(t *testing.T) {
	for _, opt := range []cb.Option{cb.Streak(0, 0), cb.CountWindow(5), cb.Consecutive(3), cb.SlowCalls(time.Second, 1)} {
		assert.Equal(t, configOf(opt), configOf(cb.WithConfig(configOf(opt))))
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	nan := math.NaN()
	for name, cases := range map[string][][]cb.Option{
		"FailureRate":     {{cb.FailureRate(0)}, {cb.FailureRate(1.01)}, {cb.FailureRate(nan)}},
		"MinCalls":        {{cb.MinCalls(0)}, {cb.MinCalls(6), cb.CountWindow(5)}},
		"TimeWindow":      {{cb.TimeWindow(0, 0)}, {cb.TimeWindow(-1, 1)}, {cb.TimeWindow(time.Hour, 3601)}},
		"CountWindow":     {{cb.CountWindow(0)}, {cb.CountWindow(1_000_001)}},
		"Streak":          {{cb.Streak(-1, 0)}, {cb.Streak(1, -1)}, {cb.Streak(0, -1)}},
		"Consecutive":     {{cb.Consecutive(0)}, {cb.Consecutive(3), cb.Streak(0, 0)}},
		"SlowCalls":       {{cb.SlowCalls(0, 1)}, {cb.SlowCalls(1, 0)}, {cb.SlowCalls(1, nan)}, {cb.SlowCalls(1, 1), cb.Consecutive(3)}},
		"Stall":           {{cb.Stall(-1)}},
		"OpenFor":         {{cb.OpenFor(0, 1)}, {cb.OpenFor(2, 1)}},
		"Growth":          {{cb.Growth(0.9)}, {cb.Growth(nan)}, {cb.Growth(math.Inf(1))}},
		"Jitter":          {{cb.Jitter(1)}, {cb.Jitter(-0.1)}, {cb.Jitter(nan)}},
		"Probes":          {{cb.Probes(0)}, {cb.Probes(10_001)}},
		"ProbeFailures":   {{cb.ProbeFailures(-1)}, {cb.ProbeFailures(3)}},
		"ProbeLease":      {{cb.ProbeLease(0)}},
		"RampUp":          {{cb.RampUp(-1)}},
		"HonorRetryAfter": {{cb.HonorRetryAfter(-1)}},
	} {
		for i, opts := range cases {
			b, err := cb.New("dep", opts...)
			assert.Nil(t, b)
			bad, ok := errors.AsType[*cb.SettingError](err)
			require.True(t, ok, "%s, case %d", name, i)
			assert.Equal(t, name, bad.Option)
		}
	}

	_, err := cb.New("payments", cb.FailureRate(50))
	require.EqualError(t, err, `cb: breaker "payments": FailureRate is 50, want a fraction above 0 and at most 1`)
	_, err = cb.New("payments", cb.CountWindow(5), cb.MinCalls(10))
	require.EqualError(t, err, `cb: breaker "payments": MinCalls is 10, want at most the 5 that CountWindow holds`)
	assert.Panics(t, func() { cb.Must(cb.New("dep", cb.Probes(0))) })
}

func TestStatsSurviveJSON(t *testing.T) {
	r := newRig(t)
	r.SetMode(cb.MetricsOnly)
	r.probe()
	text, err := json.Marshal(r.Stats())
	require.NoError(t, err)
	assert.Contains(t, string(text), `"state":"half-open","mode":"metrics-only"`)
	var back cb.Stats
	require.NoError(t, json.Unmarshal(text, &back))
	assert.Equal(t, r.Stats(), back)
	require.ErrorContains(t, json.Unmarshal([]byte(`{"mode":"off"}`), &back), `mode is "off", want one of auto,`)
}
