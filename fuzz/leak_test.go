package fuzz

import (
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
)

func callMany(b *cb.Breaker, n int, err error) {
	for range n {
		permit, _ := b.Allow()
		permit.Done(err)
	}
}

func collected[T any](p weak.Pointer[T]) bool {
	runtime.GC()
	return p.Value() == nil
}

// A bubble's time stands still, so any timer that these calls set is still pending.
func TestStressDroppedBreakersAreCollected(t *testing.T) {
	for name, prepare := range map[string]func(*cb.Breaker){
		"closed":       func(*cb.Breaker) {},
		"open":         (*cb.Breaker).Trip,
		"half-open":    func(b *cb.Breaker) { b.TripFor(0) },
		"forced open":  func(b *cb.Breaker) { b.SetMode(cb.ForcedOpen) },
		"metrics only": func(b *cb.Breaker) { b.SetMode(cb.MetricsOnly); b.Trip() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dropped := func() weak.Pointer[cb.Breaker] {
					b := cb.Must(cb.New(name, cb.Probes(cb.MaxProbes)))
					b.Watch(func(cb.Event) { b.Stats() })
					prepare(b)
					callMany(b, 2000, nil)
					return weak.Make(b)
				}()
				assert.True(t, collected(dropped))
			})
		})
	}
}

type tracedError struct{ error }

// The timer for a wait keeps the rejection alive, and with it the error that
// tripped the breaker. So that error shows whether a timer is left.
func TestStressNoTimerIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tripAndDrop := func(rejections int) weak.Pointer[tracedError] {
			b, err := cb.Must(cb.New("dep", cb.Consecutive(1), cb.OpenFor(day, day))), &tracedError{errors.New("down")}
			callMany(b, 1+rejections, err)
			return weak.Make(err)
		}
		quiet, busy := tripAndDrop(50), tripAndDrop(2000)
		assert.True(t, collected(quiet), "a quiet breaker has set a timer")
		assert.False(t, collected(busy), "this test no longer sees a busy breaker's timer")
		time.Sleep(time.Second)
		synctest.Wait()
		assert.True(t, collected(busy), "a timer has outlived its breaker by a second")
	})
}

func TestStressMemoryStaysFlat(t *testing.T) {
	const turns = 20_000
	blockListener := func(b *cb.Breaker, until <-chan struct{}) {
		b.Watch(func(cb.Event) { <-until })
		go b.Reset()
		synctest.Wait()
	}
	for name, c := range map[string]struct {
		turn    func(*cb.Breaker)
		blocked bool
	}{
		"rotations": {turn: func(b *cb.Breaker) { callMany(b, 2, nil) }},
		"transitions": {turn: func(b *cb.Breaker) {
			b.TripFor(0)
			callMany(b, 3, nil)
		}},
		"lost probes": {turn: func(b *cb.Breaker) {
			if b.State() == cb.Closed {
				b.TripFor(0)
			}
			_, _ = b.Allow()
		}},
		"new settings":     {turn: func(b *cb.Breaker) { _ = b.Reconfigure(cb.CountWindow(b.Config().CountWindow + 1)) }},
		"passing watchers": {turn: func(b *cb.Breaker) { b.Watch(func(cb.Event) {})() }},
		"blocked listener": {turn: (*cb.Breaker).Reset, blocked: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &world{now: time.Now(), given: true}
				b := cb.Must(cb.New(name, cb.Clock(w.clock), cb.OnTransition(func(cb.Event) {})))
				callMany(b, 100, nil)
				// A permit that is never reported must not hold on to what came after it.
				lost, _ := b.Allow()
				if c.blocked {
					blockListener(b, t.Context().Done())
				}
				heapAfter := func(n int) int64 {
					for range n {
						c.turn(b)
						w.wait(time.Second)
					}
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					return int64(stats.HeapAlloc)
				}
				warm := heapAfter(2000)
				assert.Less(t, heapAfter(turns)-warm, int64(4*turns), "bytes kept after %d turns", turns)
				runtime.KeepAlive(lost)
			})
		})
	}
}
