package peers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	sony "github.com/sony/gobreaker/v2"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb/gobreaker"
)

var (
	errStandInDown     = errors.New("down")
	errStandInMiss     = errors.New("miss")
	errStandInExcluded = errors.New("excluded")
)

// A twin is sony's breaker or our stand-in, behind the same few functions. Each
// writes all that can be observed, the callbacks' arguments included, to a log.
type twin struct {
	log     []string
	execute func(func() (int, error)) (int, error)
	allow   func() (func(error), error)
	counts  func() sony.Counts
	state   func() fmt.Stringer
	pending []func(error)
}

func (w *twin) note(a ...any) { w.log = append(w.log, fmt.Sprintln(a...)) }

func (w *twin) settings(seed uint64) sony.Settings {
	r := rand.New(rand.NewPCG(seed, 0))
	span := func() time.Duration { return time.Duration(r.IntN(8)-2) * 500 * time.Millisecond }
	s := sony.Settings{Name: "dep", MaxRequests: r.Uint32N(4), Interval: 3 * span(), BucketPeriod: span(), Timeout: span()}
	s.OnStateChange = func(name string, from, to sony.State) { w.note(name, from, to) }
	if limit := r.Uint32N(12); limit > 2 {
		s.ReadyToTrip = func(c sony.Counts) bool {
			w.note("ready?", c)
			return c.TotalFailures > 4*limit || c.ConsecutiveFailures > limit
		}
	}
	if r.IntN(2) == 0 {
		s.IsSuccessful = func(err error) bool { return err == nil || errors.Is(err, errStandInMiss) }
	}
	if r.IntN(2) == 0 {
		s.IsExcluded = func(err error) bool { w.note("excluded?", err); return errors.Is(err, errStandInExcluded) }
	}
	return s
}

func sonyTwin(seed uint64) *twin {
	w := new(twin)
	if seed%2 == 0 {
		b := sony.NewCircuitBreaker[int](w.settings(seed))
		w.execute, w.counts, w.state = b.Execute, b.Counts, func() fmt.Stringer { return b.State() }
	} else {
		b := sony.NewTwoStepCircuitBreaker[int](w.settings(seed))
		w.allow, w.counts, w.state = b.Allow, b.Counts, func() fmt.Stringer { return b.State() }
	}
	return w
}

func standInTwin(seed uint64) *twin {
	w := new(twin)
	s := w.settings(seed)
	ours := gobreaker.Settings{
		Name: s.Name, MaxRequests: s.MaxRequests, Interval: s.Interval, BucketPeriod: s.BucketPeriod, Timeout: s.Timeout,
		IsSuccessful: s.IsSuccessful, IsExcluded: s.IsExcluded,
		OnStateChange: func(name string, from, to gobreaker.State) { s.OnStateChange(name, sony.State(from), sony.State(to)) },
	}
	if s.ReadyToTrip != nil {
		ours.ReadyToTrip = func(c gobreaker.Counts) bool { return s.ReadyToTrip(sony.Counts(c)) }
	}
	if seed%2 == 0 {
		b := gobreaker.NewCircuitBreaker[int](ours)
		w.execute, w.state = b.Execute, func() fmt.Stringer { return b.State() }
		w.counts = func() sony.Counts { return sony.Counts(b.Counts()) }
	} else {
		b := gobreaker.NewTwoStepCircuitBreaker[int](ours)
		w.allow, w.state = b.Allow, func() fmt.Stringer { return b.State() }
		w.counts = func() sony.Counts { return sony.Counts(b.Counts()) }
	}
	return w
}

// call makes one call, which runs during before it ends with result.
func (w *twin) call(result error, during func()) {
	if w.execute != nil {
		defer func() {
			if problem := recover(); problem != nil {
				w.note("panic", problem)
			}
		}()
		n, err := w.execute(func() (int, error) { during(); return 1, result })
		if err != nil {
			w.note(n, err)
		}
	} else if done, err := w.allow(); err != nil {
		w.note(done == nil, err)
	} else {
		during()
		done(result)
	}
}

func (w *twin) step(r *rand.Rand) {
	result := []error{nil, nil, errStandInDown, errStandInDown, errStandInDown, errStandInMiss, errStandInExcluded}[r.IntN(7)]
	pause := func() {
		time.Sleep([]time.Duration{1, 250 * time.Millisecond, 500*time.Millisecond - 1, 500 * time.Millisecond, time.Second, time.Minute}[r.IntN(6)])
	}
	switch op := r.IntN(40); {
	case op < 5:
		pause()
	case op < 7:
		w.note(w.state())
	case op < 8:
		// Enough calls for stripes and a timer.
		for range 600 {
			w.call(nil, func() {})
		}
	case op < 12:
		w.call(result, func() { pause(); w.step(r) })
	case op < 13 && w.execute != nil:
		w.call(nil, func() { panic("boom") })
	case op < 17 && w.allow != nil:
		if done, err := w.allow(); err == nil {
			w.pending = append(w.pending, done)
		}
	case op < 22 && len(w.pending) > 0:
		// One of the latest few, perhaps for a second time.
		w.pending[max(len(w.pending)-1-r.IntN(3), 0)](result)
	default:
		w.call(result, func() {})
	}
	if r.IntN(2) == 0 {
		w.note(w.counts())
	}
}

func TestTheStandInMatchesGobreakerStepForStep(t *testing.T) {
	for seed := range uint64(400) {
		run := func(newTwin func(uint64) *twin) (log []string) {
			synctest.Test(t, func(*testing.T) {
				w, r := newTwin(seed), rand.New(rand.NewPCG(seed, 1))
				for range 200 {
					w.step(r)
				}
				log = w.log
			})
			return log
		}
		require.Equal(t, run(sonyTwin), run(standInTwin), "seed %d", seed)
	}
}

func BenchmarkStandIn(b *testing.B) {
	for _, c := range []struct {
		name             string
		interval, bucket time.Duration
		failEvery        int
		open             bool
	}{
		{name: "counts=kept/case=healthy"},
		{name: "counts=kept/case=failing", failEvery: 10},
		{name: "counts=kept/case=open", open: true},
		{name: "counts=rolling/case=healthy", interval: 10 * time.Second, bucket: time.Second},
	} {
		// Of several callers that each fail one call in ten, six can fail in a row.
		trips := func(inARow uint32) bool { return c.open || inARow > 1000 }
		run := func(b *testing.B, execute func(func() (int, error)) (int, error), isOpen func() bool) {
			succeed, fail := func() (int, error) { return 1, nil }, func() (int, error) { return 0, errStandInDown }
			if c.open {
				_, _ = execute(fail)
			}
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for i := 1; pb.Next(); i++ {
					if i == c.failEvery {
						i = 0
						_, _ = execute(fail)
					} else {
						_, _ = execute(succeed)
					}
				}
			})
			require.Equal(b, c.open, isOpen())
		}
		b.Run(c.name+"/impl=quickbreak", func(b *testing.B) {
			breaker := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{
				Interval: c.interval, BucketPeriod: c.bucket, Timeout: time.Hour,
				ReadyToTrip: func(n gobreaker.Counts) bool { return trips(n.ConsecutiveFailures) },
			})
			run(b, breaker.Execute, func() bool { return breaker.State() == gobreaker.StateOpen })
		})
		b.Run(c.name+"/impl=gobreaker", func(b *testing.B) {
			breaker := sony.NewCircuitBreaker[int](sony.Settings{
				Interval: c.interval, BucketPeriod: c.bucket, Timeout: time.Hour,
				ReadyToTrip: func(n sony.Counts) bool { return trips(n.ConsecutiveFailures) },
			})
			run(b, breaker.Execute, func() bool { return breaker.State() == sony.StateOpen })
		})
	}
}
