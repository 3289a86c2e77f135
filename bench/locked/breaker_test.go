package locked_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/locked"
	"github.com/quickbreak-go/quickbreak/cb"
)

var (
	errDown = errors.New("down")
	locks   = map[string]locked.Lock{"mutex": locked.Mutex, "rwmutex": locked.RWMutex}
)

func TestAppliesTheRulesOfCB(t *testing.T) {
	settings := map[string][]cb.Option{
		"default":     nil,
		"short":       {cb.TimeWindow(time.Second, 4), cb.MinCalls(5), cb.Streak(4, 100*time.Millisecond)},
		"count":       {cb.CountWindow(8), cb.Probes(4), cb.ProbeFailures(1)},
		"consecutive": {cb.Consecutive(3), cb.ProbeLease(50 * time.Millisecond)},
		"slow":        {cb.SlowCalls(40*time.Millisecond, 0.4), cb.CountWindow(10)},
	}
	for name, opts := range settings {
		for design, lock := range locks {
			t.Run(name+"/"+design, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					want := cb.Must(cb.New(name, append(opts, cb.Jitter(0))...))
					walkInStep(t, want, cb.Must(locked.New(lock, want.Config())))
				})
			})
		}
	}
}

// walkInStep gives both breakers the same random calls, through healthy and
// failing spells, and requires the same answers.
func walkInStep(t *testing.T, want *cb.Breaker, got *locked.Breaker) {
	type call struct {
		want cb.Permit
		got  locked.Permit
	}
	var inFlight []*call
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 12_000 {
		switch n := random.IntN(10); {
		case n < 2:
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		case n < 5:
			c := new(call)
			var wantErr, gotErr error
			c.want, wantErr = want.Allow()
			c.got, gotErr = got.Allow()
			require.Equal(t, wantErr == nil, gotErr == nil, "step %d", step)
			inFlight = append(inFlight, c)
		case len(inFlight) > 0:
			var err error
			if random.IntN(20) == 0 {
				err = context.Canceled
			} else if random.Float64() < []float64{0, 0.9, 0.1, 0.55}[step/1000%4] {
				err = errDown
			}
			i := random.IntN(len(inFlight))
			inFlight[i].want.Done(err)
			inFlight[i].got.Done(err)
			inFlight = slices.Delete(inFlight, i, i+1)
		}
		require.Equal(t, want.State(), got.State(), "step %d", step)
		if random.IntN(8) == 0 {
			s := want.Stats()
			require.Equal(t, cb.Stats{State: s.State, Window: s.Window, Total: s.Total}, got.Stats(), "step %d", step)
		}
	}
	require.Greater(t, want.Totals().Trips, uint64(5))
}

func TestLosesNoOutcomeUnderContention(t *testing.T) {
	for design, lock := range locks {
		t.Run(design, func(t *testing.T) {
			b := cb.Must(locked.New(lock, cb.Template{}.Config()))
			var callers sync.WaitGroup
			for range 8 {
				callers.Go(func() {
					for i := range 1000 {
						_ = b.Do(t.Context(), func(context.Context) error {
							if i%10 == 9 {
								return errDown
							}
							return nil
						})
					}
				})
			}
			callers.Wait()
			require.Equal(t, cb.Totals{Successes: 7200, Failures: 800}, b.Stats().Total)
		})
	}
}

func TestRefusesRulesThatItLacks(t *testing.T) {
	_, err := locked.New(locked.Mutex, cb.Must(cb.New("a", cb.RampUp(time.Second))).Config())
	require.ErrorContains(t, err, "RampUp")
}

func Example() {
	settings := cb.Must(cb.Template{}.With(cb.Consecutive(1))).Config()
	b := cb.Must(locked.New(locked.Mutex, settings))
	permit, _ := b.Allow()
	permit.Done(errors.New("down"))
	fmt.Println(b.State())
	// Output: open
}
