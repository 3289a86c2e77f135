package fuzz

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/fuzz/model"
)

var histories = flag.Int("histories", 150, "how many histories to check for each case of TestLinearizable")

// A history is rounds in which every thread makes a few calls. The clock moves
// only between rounds, as a call dates its effect by a reading that comes before it.
const (
	threads       = 4
	rounds        = 4
	callsPerRound = 5
)

// TestLinearizable requires that overlapping calls have the results of the model
// taking them one at a time, each somewhere between its start and its return.
//
// Counting an outcome and acting on it are two steps, so a success that lands
// between them does not save the breaker. Where that can happen, only probes succeed.
func TestLinearizable(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	for _, c := range []struct {
		options           string
		onlyProbesSucceed bool
	}{
		{options: "Consecutive(1) Probes(1)"},
		{options: "Consecutive(1) Probes(3) ProbeFailures(1)"},
		{options: "Consecutive(3) Probes(2)", onlyProbesSucceed: true},
		{options: "TimeWindow(1h,1) MinCalls(3) Probes(2)", onlyProbesSucceed: true},
		{options: "CountWindow(3) Probes(2)", onlyProbesSucceed: true},
	} {
		t.Run(c.options, func(t *testing.T) {
			overlapped := 0
			for n := range *histories {
				r := newRecorder(t, c.options+" OpenFor(1s,4s) ProbeLease(2s)", c.onlyProbesSucceed)
				history := r.record(rand.New(rand.NewPCG(*seed, uint64(n))))
				if !porcupine.CheckOperations(r.specification(), history) {
					t.Fatalf("no order of these calls explains their results:\n%s", describe(history))
				}
				overlapped += overlaps(history)
			}
			require.Greater(t, overlapped, *histories, "too few calls overlapped to show anything")
		})
	}
}

// An operation is a call that can be made on a breaker and on the model. Each
// side returns its results as text.
type operation struct {
	name  string
	real  func() string
	model func(*specimen) string
}

// A specimen is the model, with the permits that each thread holds.
type specimen struct {
	*model.Breaker
	permits [threads][2]model.Permit
}

// A recorder makes calls on a breaker from several threads.
type recorder struct {
	breaker           *cb.Breaker
	config            cb.Config
	onlyProbesSucceed bool
	start, now        time.Time
	permits           [threads][2]cb.Permit
	ticks             atomic.Int64
}

func newRecorder(t *testing.T, options string, onlyProbesSucceed bool) *recorder {
	r := &recorder{onlyProbesSucceed: onlyProbesSucceed, start: time.Unix(1e9, 0)}
	r.now = r.start
	// The breaker reads its clock between loading its state and changing it, so
	// yielding there makes calls race even on one core.
	opts := []cb.Option{cb.Random(func() float64 { return 0 }), cb.Clock(func() time.Time {
		for rand.IntN(2) == 0 {
			runtime.Gosched()
		}
		return r.now
	})}
	for word := range strings.FieldsSeq(options) {
		opts = append(opts, new(settings).option(word))
	}
	var err error
	r.breaker, err = cb.New("shared", opts...)
	require.NoError(t, err)
	r.config = r.breaker.Config()
	return r
}

func (r *recorder) specification() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return specimen{Breaker: model.New(r.config, r.start)} },
		Step: func(state, input, output any) (bool, any) {
			s := state.(specimen)
			s.Breaker = s.Clone()
			results := input.(operation).model(&s)
			s.Events, s.Verdicts = nil, nil
			return results == output, s
		},
		Equal: reflect.DeepEqual,
	}
}

func (r *recorder) record(dice *rand.Rand) []porcupine.Operation {
	var made [threads][]porcupine.Operation
	call := func(thread int, op operation) {
		began := r.ticks.Add(1)
		results := op.real()
		made[thread] = append(made[thread], porcupine.Operation{ClientId: thread, Input: op, Output: results, Call: began, Return: r.ticks.Add(1)})
	}
	for range rounds {
		var wg sync.WaitGroup
		var ready atomic.Int32
		for thread := range threads {
			own := rand.New(rand.NewPCG(dice.Uint64(), 0))
			wg.Go(func() {
				for ready.Add(1); ready.Load() < threads; {
					runtime.Gosched()
				}
				for range callsPerRound {
					call(thread, r.choose(own, thread))
				}
			})
		}
		wg.Wait()
		call(0, r.stats())
		call(0, r.totals())
		call(0, r.wait(time.Duration(dice.IntN(3))*time.Second))
	}
	history := slices.Concat(made[:]...)
	slices.SortFunc(history, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	return history
}

func (r *recorder) choose(dice *rand.Rand, thread int) operation {
	b := r.breaker
	switch n := dice.IntN(32); {
	case n < 22:
		return r.usePermit(dice, thread, dice.IntN(2))
	case n < 24:
		return r.stats()
	case n < 25:
		return operation{"State", func() string { return b.State().String() }, func(s *specimen) string { return s.State().String() }}
	case n < 26:
		return operation{"Trip",
			func() string { return fmt.Sprint(b.TripBecause("drill")) },
			func(s *specimen) string { return fmt.Sprint(s.Trip("drill")) }}
	case n < 28:
		wait := time.Duration(dice.IntN(4)/3) * time.Second
		return command(fmt.Sprint("TripFor ", wait), func() { b.TripFor(wait) }, func(s *specimen) { s.TripFor(wait) })
	case n < 29:
		return command("Reset", b.Reset, (*specimen).Reset)
	case n < 30:
		m := []cb.Mode{cb.Auto, cb.Auto, cb.Auto, cb.Auto, cb.MetricsOnly, cb.MetricsOnly, cb.ForcedOpen, cb.Disabled}[dice.IntN(8)]
		return command(fmt.Sprint("SetMode ", m), func() { b.SetMode(m) }, func(s *specimen) { s.SetMode(m) })
	case n < 31:
		probes := r.config.Probes + dice.IntN(2)
		return r.reconfigure(fmt.Sprint("Probes ", probes), cb.Probes(probes), func(c *cb.Config) { c.Probes = probes })
	}
	growth := float64(1 + dice.IntN(3))
	return r.reconfigure(fmt.Sprint("Growth ", growth), cb.Growth(growth), func(c *cb.Config) { c.Growth = growth })
}

// usePermit reports on the permit in one of a thread's slots, or fills the slot.
func (r *recorder) usePermit(dice *rand.Rand, thread, slot int) operation {
	permit := &r.permits[thread][slot]
	if *permit == (cb.Permit{}) {
		return r.allow(thread, slot)
	}
	if dice.IntN(8) == 0 {
		return command(fmt.Sprint("Answered ", slot), permit.Answered, func(s *specimen) { s.Answered(&s.permits[thread][slot]) })
	}
	outcome := []cb.Outcome{cb.Success, cb.Success, cb.Success, cb.Failure, cb.Ignored}[dice.IntN(5)]
	if outcome == cb.Success && r.onlyProbesSucceed && !permit.Probe() {
		outcome = cb.Failure
	}
	return command(fmt.Sprint("Record ", slot, " ", outcome),
		func() {
			permit.Record(outcome)
			*permit = cb.Permit{}
		},
		func(s *specimen) {
			s.Done(&s.permits[thread][slot], model.Result{Outcome: outcome})
			s.permits[thread][slot] = model.Permit{}
		})
}

func (r *recorder) allow(thread, slot int) operation {
	const admitted, rejected = "admitted, probe %v", "rejected, %v for %v"
	return operation{fmt.Sprint("Allow ", slot),
		func() string {
			var err error
			r.permits[thread][slot], err = r.breaker.Allow()
			if open, ok := errors.AsType[*cb.OpenError](err); ok {
				return fmt.Sprintf(rejected, open.Reason(), open.RetryAfter())
			}
			return fmt.Sprintf(admitted, r.permits[thread][slot].Probe())
		},
		func(s *specimen) string {
			permit, rejection := s.Allow()
			if s.permits[thread][slot] = permit; rejection != nil {
				return fmt.Sprintf(rejected, rejection.Reason, rejection.RetryAfter)
			}
			return fmt.Sprintf(admitted, permit.Probe())
		}}
}

// stats leaves out the counts, which are sums and not a snapshot.
func (r *recorder) stats() operation {
	show := func(s cb.Stats) string {
		return fmt.Sprintf("%v, %v, %q for %v, since %d", s.State, s.Mode, s.Reason, s.RetryAfter, s.UnhealthySince.Unix())
	}
	return operation{"Stats", func() string { return show(r.breaker.Stats()) }, func(s *specimen) string { return show(s.Stats()) }}
}

func (r *recorder) totals() operation {
	return operation{"Totals",
		func() string { return fmt.Sprintf("%+v", r.breaker.Totals()) },
		func(s *specimen) string { return fmt.Sprintf("%+v", s.Total) }}
}

func (r *recorder) wait(d time.Duration) operation {
	return command(fmt.Sprint("wait ", d), func() { r.now = r.now.Add(d) }, func(s *specimen) { s.Now = s.Now.Add(d) })
}

func (r *recorder) reconfigure(name string, option cb.Option, change func(*cb.Config)) operation {
	return operation{"Reconfigure " + name,
		func() string { return fmt.Sprint(r.breaker.Reconfigure(option)) },
		func(s *specimen) string {
			config := s.Config
			change(&config)
			s.Reconfigure(config)
			return fmt.Sprint(nil)
		}}
}

// command is an operation with no results.
func command(name string, onReal func(), onModel func(*specimen)) operation {
	return operation{name, func() string { onReal(); return "" }, func(s *specimen) string { onModel(s); return "" }}
}

// overlaps counts the calls that began before the previous one returned.
func overlaps(history []porcupine.Operation) (n int) {
	for i, op := range history[1:] {
		if op.Call < history[i].Return {
			n++
		}
	}
	return n
}

func describe(history []porcupine.Operation) string {
	var text strings.Builder
	for _, op := range history {
		fmt.Fprintf(&text, "%3d–%-3d thread %d  %-24s %v\n", op.Call, op.Return, op.ClientId, op.Input.(operation).name, op.Output)
	}
	return text.String()
}
