package admin_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
)

// tell runs a story. A step is an action, "wait 1m", "NAME is MODE-OR-STATE", or
// "program NAME MODE" for a SetMode that does not come through the handler.
func (s *service) tell(story string) {
	for step := range strings.SplitSeq(story, "; ") {
		switch words := strings.Fields(step); {
		case words[0] == "wait":
			time.Sleep(cb.Must(time.ParseDuration(words[1])))
			synctest.Wait()
		case words[0] == "program":
			var mode cb.Mode
			require.NoError(s.t, mode.UnmarshalText([]byte(words[2])))
			if words[1] == "db" {
				s.db.SetMode(mode)
			} else {
				s.breaker(words[1]).SetMode(mode)
			}
		case words[1] == "is":
			b := s.breaker(words[0])
			assert.Contains(s.t, []string{b.Mode().String(), b.State().String()}, words[2], step)
		default:
			s.act(step)
		}
	}
}

func (s *service) breaker(name string) *cb.Breaker {
	if key, ok := strings.CutPrefix(name, "db/"); ok {
		return s.db.Get(key)
	}
	return s.pay
}

func TestExpiry(t *testing.T) {
	for name, story := range map[string]string{
		"comes on time":            "force-open pay 10m; wait 9m59.999s; pay is forced-open; wait 1ms; pay is auto; pay is closed",
		"restores the mode before": "program pay metrics-only; disable pay 1m; wait 1m; pay is metrics-only",
		"of auto":                  "force-open pay; auto pay 1m; pay is auto; wait 1m; pay is forced-open",
		"yields to a later action": "force-open pay 1m; disable pay; wait 1h; pay is disabled",
		"yields to the same again": "force-open pay 1m; force-open pay; wait 1h; pay is forced-open",
		"can be put off":           "force-open pay 2m; wait 1m; force-open pay 2m; wait 1m; pay is forced-open; wait 1m; pay is auto",
		"can be brought forward":   "force-open pay 1h; force-open pay 1m; wait 1m; pay is auto",
		"inside another":           "force-open pay 10m; disable pay 1m; wait 1m; pay is forced-open; wait 9m; pay is auto",
		"outlasting another":       "force-open pay 1m; disable pay 10m; wait 1m; pay is disabled; wait 9m; pay is auto",

		"yields to the program":          "force-open pay 1m; program pay disabled; wait 1h; pay is disabled",
		"yields to the program's return": "force-open pay 1m; program pay auto; program pay forced-open; wait 1h; pay is forced-open",

		"restores a trip":        "trip pay 1h; disable pay 1m; pay is closed; wait 59m; pay is open; wait 1m; pay is half-open",
		"keeps a later trip":     "observe pay 1m; trip pay 1h; wait 59m; pay is auto; pay is open; wait 1m; pay is half-open",
		"keeps a later reset":    "trip pay 1h; observe pay 1m; reset pay; wait 1m; pay is closed",
		"leaves a finished trip": "trip pay 1m; disable pay 2m; wait 2m; pay is closed",

		"of a set":                       "force-open db 1m; db/a is open; db/new is open; wait 1m; db/a is auto; db/new is auto; db/newer is auto",
		"restores each member":           "program db/a disabled; force-open db 1m; db/a is forced-open; wait 1m; db/a is disabled; db/b is auto",
		"keeps a member's later action":  "force-open db 1m; force-open db/a; wait 1m; db/a is forced-open; db/b is auto",
		"keeps the program's, in a set":  "force-open db 1m; program db/a disabled; wait 1m; db/a is disabled; db/b is auto",
		"of a member inside its set's":   "force-open db 10m; auto db/a 1m; db/a is auto; wait 1m; db/a is forced-open; wait 9m; db/a is auto",
		"of a member in its set's mode":  "force-open db 10m; force-open db/a 1m; wait 1m; db/a is forced-open",
		"of a member after its set's":    "force-open db 1m; disable db/a 2m; wait 1m; db/a is disabled; wait 1m; db/a is auto",
		"of a member beneath its set's":  "disable db/a 1m; force-open db 2m; wait 1m; db/a is forced-open; wait 1m; db/a is auto",
		"of a member yields to its set":  "force-open db/a 1m; force-open db; wait 1h; db/a is forced-open",
		"yields to the program's set":    "force-open db/a 1m; program db forced-open; wait 1h; db/a is forced-open",
		"of one member leaves the other": "force-open db/a 1m; disable db/b 2m; wait 1m; db/a is auto; db/b is disabled; wait 1m; db/b is auto",
		"restores a member's trip":       "trip db/a 1h; disable db 1m; wait 1m; db/a is open; db/b is closed",
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newService(t).tell(story) })
		})
	}
}

func TestASetsExpiryNeverTouchesAMemberWithALaterAction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t)
		s.tell("disable db 1m; force-open db/a; auto db/b; trip db/b 1h")
		before := s.list("").Transitions
		s.tell("wait 1m; db/a is forced-open; db/b is open")
		assert.Equal(t, before, s.list("").Transitions)
	})
}

func TestExpiryIsShownLoggedAndOutlivesClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t)
		s.act("observe pay")
		at := time.Now().Add(time.Minute)
		for _, expiry := range []*admin.Expiry{s.act("force-open pay 1m").Expiry, s.list("").Breakers[0].Expiry, s.detail("pay").Expiry} {
			require.NotNil(t, expiry)
			assert.WithinDuration(t, at, expiry.At, 0)
			assert.Equal(t, cb.MetricsOnly, expiry.Then)
		}
		s.handler.Close()
		s.tell("wait 1m; pay is metrics-only")
		assert.Nil(t, s.detail("pay").Expiry)
		assert.Equal(t, admin.Expire, s.detail("pay").Actions[0].Verb)
		assert.Equal(t, 1, strings.Count(s.log.String(), `msg="breaker mode expired" name=pay mode=forced-open`))
	})
}

func TestOverlappingTimedActionsAllEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t)
		var operators sync.WaitGroup
		for i := range 12 {
			operators.Go(func() {
				for n := range 30 {
					verb, name := []string{"force-open", "disable", "observe"}[(i+n)%3], []string{"pay", "db", "db/a", "db/b"}[i%4]
					s.act(fmt.Sprintf("%s %s %ds", verb, name, 1+(i*n)%4))
					call(s.db.Get(fmt.Sprint(n)), 1, 1)
					s.list("limit=1")
					time.Sleep(time.Duration(n%3) * time.Second)
				}
			})
		}
		operators.Wait()
		s.tell("wait 5s; db/new is auto")
		assert.Zero(t, s.list("").Census.Overridden)
	})
}
