package cblog_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cblog"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// output collects lines. Writing waits for gate, if there is one, to be closed.
type output struct {
	gate chan struct{}
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(line []byte) (int, error) {
	if o.gate != nil {
		<-o.gate
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(line)
}

// take returns the lines written since it was last called.
func (o *output) take() []string {
	synctest.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.text.Reset()
	return strings.FieldsFunc(o.text.String(), func(r rune) bool { return r == '\n' })
}

func withoutTimes(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindTime {
		return slog.Attr{}
	}
	return a
}

func (o *output) watch(source cblog.Source, opts ...cblog.Option) (stop func()) {
	return cb.Must(cblog.Watch(source, slog.New(slog.NewTextHandler(o, &slog.HandlerOptions{ReplaceAttr: withoutTimes})), opts...))
}

// bubble runs a test that fails if it leaves a goroutine behind.
func bubble(t *testing.T, test func(*testing.T, *output)) {
	synctest.Test(t, func(t *testing.T) { test(t, new(output)) })
}

var errSecret = errors.New("secret")

func call(b *cb.Breaker, result error, times int) {
	for range times {
		permit, _ := b.Allow()
		permit.Done(result)
	}
}

func shards(t *testing.T, opts ...keyed.Option) (*registry.Registry, *keyed.Set[int]) {
	r, s := registry.New(), cb.Must(keyed.New[int]("orders", append(opts, keyed.Each(cb.Consecutive(1)))...))
	require.NoError(t, r.AddSet(s))
	return r, s
}

func TestShortOutageIsTwoLines(t *testing.T) {
	bubble(t, func(t *testing.T, out *output) {
		b := cb.Must(cb.New("pay\nments\xff", cb.MinCalls(2)))
		defer out.watch(cblog.One(b))()
		call(b, errSecret, 2)
		assert.Equal(t, []string{`level=WARN msg="breaker opened" breaker="pay\nments\xff" from=closed to=open mode=auto ` +
			`reason=failure-rate window.successes=0 window.failures=2 window.slow=0`}, out.take())
		time.Sleep(time.Second)
		call(b, errSecret, 1)
		time.Sleep(2 * time.Second)
		call(b, nil, 3)
		time.Sleep(time.Hour)
		assert.Equal(t, []string{`level=INFO msg="breaker closed" breaker="pay\nments\xff" from=half-open to=closed mode=auto reason=recovered`}, out.take())
	})
}

func TestLongOutageOfManyShardsIsAFewLines(t *testing.T) {
	bubble(t, func(t *testing.T, out *output) {
		r, s := shards(t)
		defer out.watch(r)()
		for range 360 {
			for key := range 200 {
				call(s.Get(key), errSecret, 1)
			}
			time.Sleep(10 * time.Second)
		}
		lines := out.take()
		require.Len(t, lines, 5+8)
		assert.Contains(t, lines[5], `level=WARN msg="breakers unhealthy" group=orders breakers=200 `)
		assert.Contains(t, lines[5], `opened=200 `)
		assert.Contains(t, lines[5], `reason=streak examples="[orders/0 orders/1 orders/10 orders/100 orders/101]"`)

		time.Sleep(5 * time.Second)
		for key := range 200 {
			call(s.Get(key), nil, 3)
		}
		time.Sleep(20 * time.Second)
		lines = out.take()
		require.Len(t, lines, 5+1)
		assert.Regexp(t, `^level=INFO msg="breakers closed" group=orders breakers=200 reopened=\d+ closed=200$`, lines[5])
		time.Sleep(3 * time.Hour)
		assert.Empty(t, out.take())
	})
}

func TestFlappingIsFoldedAndHidesNoOtherBreaker(t *testing.T) {
	bubble(t, func(t *testing.T, out *output) {
		r, flapper, other := registry.New(), cb.Must(cb.New("/a")), cb.Must(cb.New("/b"))
		require.NoError(t, errors.Join(r.AddBreaker(flapper), r.AddBreaker(other)))
		defer out.watch(r)()
		for range 3600 {
			flapper.Trip()
			flapper.Reset()
			time.Sleep(time.Second)
		}
		assert.InDelta(t, 5+5+11, len(out.take()), 1)
		other.SetMode(cb.ForcedOpen)
		assert.Equal(t, []string{`level=WARN msg="breaker mode changed" breaker=/b from=closed to=open mode=forced-open reason=forced`}, out.take())

		flapper.TripFor(time.Hour)
		time.Sleep(20 * time.Second)
		lines := out.take()
		require.NotEmpty(t, lines)
		assert.Contains(t, lines[len(lines)-1], `msg="breakers unhealthy" group=/a breakers=1 open=1 `)
	})
}

func TestStopWritesTheFinalState(t *testing.T) {
	bubble(t, func(t *testing.T, out *output) {
		_, s := shards(t)
		stop := out.watch(s, cblog.Burst(0))
		s.Get(1).Trip()
		s.Get(2).SetMode(cb.Disabled)
		s.Get(3).Trip()
		s.Remove(3)
		stop()
		assert.Equal(t, []string{`level=WARN msg="breakers unhealthy" group=orders breakers=2 open=1 disabled=1 ` +
			`opened=2 mode_changes=1 reason=manual examples=[orders/1]`}, out.take())
		s.Reset()
		stop()
		time.Sleep(time.Hour)
		assert.Empty(t, out.take())
	})
}

func TestStuckHandlerDelaysNoCallAndLosesNoState(t *testing.T) {
	bubble(t, func(t *testing.T, out *output) {
		r, s := shards(t)
		out.gate = make(chan struct{})
		stop := out.watch(r, cblog.Burst(2), cblog.Interval(time.Second))
		var callers sync.WaitGroup
		for key := range 4 {
			callers.Go(func() {
				for range 2000 {
					s.Get(key).Reset()
					s.Get(key).TripFor(time.Hour)
					time.Sleep(time.Second)
				}
			})
		}
		callers.Wait()
		close(out.gate)
		stop()
		lines := out.take()
		require.Len(t, lines, 3)
		assert.Contains(t, lines[2], "breakers=4 open=4 opened=8000 closed=8000")
	})
}

func TestNoGoroutineWithoutStop(t *testing.T) {
	bubble(t, func(t *testing.T, out *output) {
		b := cb.Must(cb.New("b"))
		out.watch(cblog.One(b))
		b.Trip()
		assert.Len(t, out.take(), 1)
	})
}

func TestBadInput(t *testing.T) {
	r := registry.New()
	for want, watch := range map[string]func() (func(), error){
		"the source is nil":                func() (func(), error) { return cblog.Watch(cblog.One(nil), nil) },
		"Burst is -1, want 0 or more":      func() (func(), error) { return cblog.Watch(r, nil, cblog.Burst(-1)) },
		"Interval is 0s, want more than 0": func() (func(), error) { return cblog.Watch(r, nil, cblog.Interval(0)) },
	} {
		_, err := watch()
		assert.Equal(t, "cblog: "+want, fmt.Sprint(err))
	}
}
