package harness

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"
)

// A Session measures quickbreak and the mutex designs without package testing's
// help: the three Loads at each core count, and single calls at the highest.
type Session struct {
	Cores  []int
	Rounds int
	// Budget is about how long all the runs for throughput take together.
	Budget time.Duration
	// TailCalls is how many single calls each round times.
	TailCalls int
}

// A job is one benchmark at one core count.
type job struct {
	group string
	c     Case
	impl  Impl
	cores int
}

const tailGroup = "Tail"

func (s Session) jobs() (throughput, tails []job) {
	for _, c := range Loads() {
		for _, cores := range s.Cores {
			for _, impl := range Builtin() {
				throughput = append(throughput, job{"Core/window=time/api=allow", c, impl, cores})
			}
		}
		for _, impl := range append(Builtin(), None) {
			if impl.Offers(c) {
				tails = append(tails, job{tailGroup, c, impl, slices.Max(s.Cores)})
			}
		}
	}
	for _, impl := range Floors() {
		throughput = append(throughput, job{"Floor", Uncontended, impl, 1})
	}
	return throughput, tails
}

// Steps returns how many times Run calls step.
func (s Session) Steps() int {
	throughput, tails := s.jobs()
	return s.Rounds * (len(throughput) + len(tails))
}

// Run writes the results as go test -bench would. It changes GOMAXPROCS while it
// lasts.
func (s Session) Run(ctx context.Context, out io.Writer, step func()) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	if _, err := fmt.Fprintf(out, "goos: %s\ngoarch: %s\ntoolchain: %s\n", runtime.GOOS, runtime.GOARCH, runtime.Version()); err != nil {
		return err
	}
	throughput, tails := s.jobs()
	each := s.Budget / time.Duration(s.Rounds*len(throughput))
	for range s.Rounds {
		for _, j := range slices.Concat(throughput, tails) {
			if err := ctx.Err(); err != nil {
				return err
			}
			result, err := j.measure(each, s.TailCalls)
			if err != nil {
				return fmt.Errorf("%s: %w", j.impl.Name, err)
			}
			if _, err := fmt.Fprintf(out, "Benchmark%s/%s/impl=%s-%d\t%s\n", j.group, j.c.Name, j.impl.Name, j.cores, result); err != nil {
				return err
			}
			step()
		}
	}
	return nil
}

// measure returns what follows the name on a line of results.
func (j job) measure(span time.Duration, tailCalls int) (string, error) {
	runtime.GOMAXPROCS(j.cores)
	trial := Prepare(j.c, j.impl)
	defer trial.Close()
	if j.group == tailGroup {
		points, err := trial.Time(tailCalls)
		result := fmt.Sprint(tailCalls)
		for _, p := range points {
			result += fmt.Sprintf("\t%.1f %s", p.Nanos, p.Unit)
		}
		return result, err
	}
	// Short runs find how many calls fill the span, and are not reported.
	for calls := 1000; ; {
		began := time.Now()
		err := trial.Run(calls)
		took := max(time.Since(began), 1)
		if err != nil || took > span/2 || calls == maxCalls {
			return fmt.Sprintf("%d\t%.3f ns/op", calls, float64(took)/float64(calls)), err
		}
		calls = int(min(float64(calls)*min(0.9*float64(span)/float64(took), 20), maxCalls))
	}
}

const maxCalls = 1_000_000_000
