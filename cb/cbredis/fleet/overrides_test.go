package fleet

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// A scene is an instance that is told of overrides by a server whose clock is decades behind.
type scene struct {
	*overrides
	payments *cb.Breaker
	orders   *keyed.Set[int]
	now      moment
}

func (s *scene) tell(name string, mode cb.Mode, d time.Duration) []record {
	s.now++
	return s.learn(map[string]record{name: {name, s.now, d, mode}}, s.now)
}

func play(t *testing.T, story func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{payments: cb.Must(cb.New("payments")), orders: cb.Must(keyed.New[int]("orders"))}
		s.overrides = newOverrides(registry.New(), slog.New(slog.DiscardHandler))
		require.NoError(t, s.breakers.AddStack(cb.Must(guard.New("checkout", guard.Breaker(s.payments)))))
		require.NoError(t, s.breakers.AddSet(s.orders))
		story(s)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestAnOverrideEndsOnTimeWithNoSync(t *testing.T) {
	play(t, func(s *scene) {
		s.payments.SetMode(cb.MetricsOnly)
		s.tell("payments", cb.Disabled, time.Hour)
		s.tell("payments", cb.ForcedOpen, time.Minute)
		pass(time.Minute - 1)
		assert.Equal(t, cb.ForcedOpen, s.payments.Mode())
		pass(1)
		assert.Equal(t, cb.MetricsOnly, s.payments.Mode())
	})
}

func TestALatecomerGetsOnlyWhatIsLeft(t *testing.T) {
	play(t, func(s *scene) {
		issued := map[string]record{"payments": {"payments", 1, time.Minute, cb.ForcedOpen}}
		s.learn(issued, 1+50e6)
		pass(5 * time.Second)
		s.learn(issued, 1) // from a server whose clock has gone back
		assert.Equal(t, cb.ForcedOpen, s.payments.Mode())
		pass(5 * time.Second)
		assert.Equal(t, cb.Auto, s.payments.Mode())
	})
}

func TestALocalChangeOfModeStands(t *testing.T) {
	play(t, func(s *scene) {
		s.tell("payments", cb.ForcedOpen, time.Minute)
		s.payments.SetMode(cb.Disabled)
		s.enforce()
		assert.Equal(t, cb.Disabled, s.payments.Mode())
		pass(time.Minute)
		assert.Equal(t, cb.Disabled, s.payments.Mode())
	})
}

func TestTwoNamesForOneBreaker(t *testing.T) {
	play(t, func(s *scene) {
		s.tell("payments", cb.ForcedOpen, 2*time.Minute)
		s.tell("checkout", cb.Disabled, time.Minute)
		for _, want := range []cb.Mode{cb.Disabled, cb.ForcedOpen, cb.Auto} {
			assert.Equal(t, want, s.payments.Mode())
			pass(time.Minute)
		}
	})
}

func TestAMembersOverrideBeatsItsSets(t *testing.T) {
	play(t, func(s *scene) {
		modes := func() [2]cb.Mode { return [2]cb.Mode{s.orders.Get(1).Mode(), s.orders.Get(2).Mode()} }
		s.tell("orders/1", cb.Disabled, 2*time.Minute)
		s.tell("orders", cb.ForcedOpen, time.Minute)
		for _, want := range [][2]cb.Mode{{cb.Disabled, cb.ForcedOpen}, {cb.Disabled, cb.Auto}, {cb.Auto, cb.Auto}} {
			assert.Equal(t, want, modes())
			pass(time.Minute)
		}

		s.tell("orders", cb.ForcedOpen, 2*time.Minute)
		s.tell("orders/1", cb.Disabled, time.Minute)
		for _, want := range [][2]cb.Mode{{cb.Disabled, cb.ForcedOpen}, {cb.ForcedOpen, cb.ForcedOpen}, {cb.Auto, cb.Auto}} {
			assert.Equal(t, want, modes())
			pass(time.Minute)
		}
	})
}

func TestABreakerRegisteredLaterGetsItsOverride(t *testing.T) {
	play(t, func(s *scene) {
		s.tell("geo", cb.ForcedOpen, time.Minute)
		for range 2 {
			geo := cb.Must(cb.New("geo"))
			s.breakers.Remove("geo")
			require.NoError(t, s.breakers.AddBreaker(geo))
			s.enforce()
			assert.Equal(t, cb.ForcedOpen, geo.Mode())
		}
	})
}

func TestRecordsAreOfferedBackUntilForgotten(t *testing.T) {
	play(t, func(s *scene) {
		assert.Empty(t, s.tell("payments", cb.Auto, 0))
		assert.Len(t, s.learn(nil, s.now), 1)
		pass(MaxDuration + 1)
		assert.Empty(t, s.learn(nil, s.now))
	})
}

func TestASetsOverrideNeverInterruptsAMembers(t *testing.T) {
	for name, start := range map[string]func(*scene){
		"one after the other": func(s *scene) {
			s.tell("orders/1", cb.ForcedOpen, time.Hour)
			s.tell("orders", cb.Disabled, time.Minute)
		},
		"in one sync": func(s *scene) {
			s.learn(map[string]record{
				"orders/1": {"orders/1", 1, time.Hour, cb.ForcedOpen},
				"orders":   {"orders", 2, time.Minute, cb.Disabled},
			}, 1)
		},
	} {
		play(t, func(s *scene) {
			member := s.orders.Get(1)
			var modes []cb.Mode
			member.Watch(func(cb.Event) { modes = append(modes, member.Mode()) })
			start(s)
			pass(time.Hour)
			assert.Equal(t, []cb.Mode{cb.ForcedOpen, cb.Auto}, modes, name)
		})
	}
}

func TestMembersGoBackToTheirOwnModes(t *testing.T) {
	play(t, func(s *scene) {
		modes := func() (modes [4]cb.Mode) {
			for key := range modes {
				modes[key] = s.orders.Get(key).Mode()
			}
			return modes
		}
		s.orders.Get(0).SetMode(cb.ForcedOpen)
		s.orders.Get(1)
		s.tell("orders", cb.Disabled, time.Hour)
		s.tell("orders", cb.MetricsOnly, time.Minute)
		s.orders.Get(1).SetMode(cb.Disabled)
		assert.Equal(t, [...]cb.Mode{cb.MetricsOnly, cb.Disabled, cb.MetricsOnly, cb.MetricsOnly}, modes())
		pass(time.Minute)
		assert.Equal(t, [...]cb.Mode{cb.ForcedOpen, cb.Disabled, cb.Auto, cb.Auto}, modes())
		assert.Equal(t, cb.Auto, s.orders.Mode())
	})
}
