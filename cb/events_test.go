package cb_test

import (
	"context"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestAnEventTellsAll(t *testing.T) {
	r := newRig(t, cb.MinCalls(2))
	var got []cb.Event
	stop := r.Watch(func(e cb.Event) { got = append(got, e) })
	r.wait(ms)
	r.calls("sf")
	stop()
	r.Reset()
	assert.Equal(t, []cb.Event{{
		Name: "dep", From: cb.Closed, To: cb.Open, Mode: cb.Auto, Reason: cb.ReasonFailureRate,
		At: r.now, Window: cb.Counts{Successes: 1, Failures: 1},
	}}, got)
}

func TestAListenerMayCallTheBreaker(t *testing.T) {
	r := newRig(t, cb.Consecutive(1))
	r.Watch(func(e cb.Event) {
		if e.To == cb.Open {
			assert.Equal(t, cb.Open, r.Stats().State)
			r.Reset()
			assert.NoError(t, r.Do(t.Context(), func(context.Context) error { return nil }))
			r.events = append(r.events, "listener returns")
		}
	})
	r.calls("f")
	r.heard("closed>open streak", "listener returns", "open>closed reset")
}

func TestABlockedListenerHoldsUpNoOtherCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		var reasons []cb.Reason
		b := cb.Must(cb.New("dep", cb.OnTransition(func(e cb.Event) {
			<-release
			reasons = append(reasons, e.Reason)
		})))
		go b.TripBecause("first")
		synctest.Wait()
		for range 2000 {
			b.Reset()
		}
		b.TripBecause("last")
		assert.EqualValues(t, 2001-1024, b.Totals().DroppedEvents)

		close(release)
		synctest.Wait()
		require.Len(t, reasons, 1+1024)
		assert.Equal(t, []cb.Reason{"first", "last"}, []cb.Reason{reasons[0], reasons[1024]})
	})
}

func TestDeliveryOutlivesAListenersPanicOrGoexit(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)

	r := newRig(t)
	r.Watch(func(cb.Event) { panic("boom") })
	r.Watch(func(e cb.Event) {
		if e.To == cb.Open {
			r.Reset()
		}
		runtime.Goexit()
	})
	last := 0
	r.Watch(func(cb.Event) { last++ })
	for range 2 {
		var wg sync.WaitGroup
		wg.Go(r.Trip)
		wg.Wait()
		r.heard("closed>open manual", "open>closed reset")
	}
	assert.Equal(t, 4, last)
	assert.Contains(t, logged.String(), "cb: listener panicked breaker=dep panic=boom")
}
