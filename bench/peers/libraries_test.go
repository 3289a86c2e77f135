package peers

import (
	"math"
	"runtime"
	"strconv"
	"time"

	bytedance "github.com/bytedance/gopkg/cloud/circuitbreaker"
	resiliency "github.com/eapache/go-resiliency/breaker"
	failsafe "github.com/failsafe-go/failsafe-go/circuitbreaker"
	sony "github.com/sony/gobreaker/v2"

	"github.com/quickbreak-go/quickbreak/bench/harness"
	"github.com/quickbreak-go/quickbreak/cb"
)

// Each library is given the nearest settings that it has, and is called through
// its fastest public interface whichever of Allow, Do and Call the case names.
// None of them is asked to classify errors or to watch a streak beside a rate.

// ordinary reports whether a case needs nothing that all of them lack.
func ordinary(c harness.Case) bool { return c.Plain() && c.Config().SlowOver == 0 }

func windowless(c cb.Config) bool { return c.Buckets == 0 && c.CountWindow == 0 }

// failUntilOpen trips a breaker if the case's phase comes after a trip.
func failUntilOpen(c harness.Case, closed func() bool, fail func()) {
	for (c.Phase == harness.Open || c.Phase == harness.Probing) && closed() {
		fail()
	}
}

// Execute is sony/gobreaker's fastest way: its two-step Allow allocates.
var sonyImpl = harness.Impl{
	Name:   "gobreaker",
	Offers: func(c harness.Case) bool { return ordinary(c) && c.Config().CountWindow == 0 },
	Build: harness.OneByOne(func(c harness.Case, script *harness.Script) func() harness.Subject {
		settings := sonySettings(c)
		return func() harness.Subject {
			if c.Phase == harness.Probing {
				return sonyProbing(c, settings)
			}
			return sonySubject(c, settings, script)
		}
	}),
}

func sonySettings(c harness.Case) sony.Settings {
	rules := c.Config()
	s := sony.Settings{MaxRequests: uint32(rules.Probes), Timeout: c.Wait()}
	if windowless(rules) {
		s.ReadyToTrip = func(n sony.Counts) bool { return n.ConsecutiveFailures >= uint32(rules.Streak) }
		return s
	}
	s.Interval, s.BucketPeriod = rules.TimeWindow, rules.TimeWindow/time.Duration(rules.Buckets)
	s.ReadyToTrip = func(n sony.Counts) bool {
		calls := n.TotalSuccesses + n.TotalFailures
		return calls >= uint32(rules.MinCalls) && float64(n.TotalFailures) >= rules.FailureRate*float64(calls)
	}
	return s
}

//go:noinline
func sonySubject(c harness.Case, settings sony.Settings, script *harness.Script) harness.Subject {
	b := sony.NewCircuitBreaker[int](settings)
	s := harness.Subject{Closed: func() bool { return b.State() == sony.StateClosed }, Scrape: func() { b.State(); b.Counts() }}
	failUntilOpen(c, s.Closed, func() { _, _ = b.Execute(func() (int, error) { return 0, harness.ErrDown }) })
	switch c.API {
	case harness.State:
		s.Loop = func(from, to int) (notClosed int) {
			for range to - from {
				if b.State() != sony.StateClosed {
					notClosed++
				}
			}
			return notClosed
		}
	case harness.Stats:
		s.Loop = harness.Repeat(s.Scrape)
	case harness.New:
		s.Loop = harness.Repeat(func() { harness.Keep(sony.NewCircuitBreaker[int](settings)) })
	default:
		s.Loop = func(from, to int) int {
			rejected := to - from
			for i := from; i < to; i++ {
				admitted, _ := b.Execute(func() (int, error) { return 1, script.At(i) })
				rejected -= admitted
			}
			return rejected
		}
	}
	return s
}

// sonyProbing uses the two-step breaker, which can hold probes without goroutines.
func sonyProbing(c harness.Case, settings sony.Settings) harness.Subject {
	b := sony.NewTwoStepCircuitBreaker[int](settings)
	closed := func() bool { return b.State() == sony.StateClosed }
	failUntilOpen(c, closed, func() { cb.Must(b.Allow())(harness.ErrDown) })
	loop := func(from, to int) (rejected int) {
		for range to - from {
			if _, err := b.Allow(); err != nil {
				rejected++
			}
		}
		return rejected
	}
	for b.State() == sony.StateOpen || loop(0, 1) == 0 {
		runtime.Gosched()
	}
	return harness.Subject{Loop: loop, Closed: closed}
}

// failsafe-go's permits are faster than its executor. Its time window always has
// ten buckets.
var failsafeImpl = harness.Impl{
	Name:   "failsafe-go",
	Offers: ordinary,
	Build: harness.OneByOne(func(c harness.Case, script *harness.Script) func() harness.Subject {
		rules := c.Config()
		builder := failsafe.NewBuilder[int]().WithDelay(c.Wait()).WithSuccessThreshold(uint(rules.Probes))
		switch {
		case windowless(rules):
			builder.WithFailureThreshold(uint(rules.Streak))
		case rules.CountWindow > 0:
			builder.WithFailureThresholdRatio(uint(rules.FailureRate*float64(rules.CountWindow)), uint(rules.CountWindow))
		default:
			builder.WithFailureRateThreshold(rules.FailureRate, uint(rules.MinCalls), rules.TimeWindow)
		}
		return func() harness.Subject { return failsafeSubject(c, builder, script) }
	}),
}

//go:noinline
func failsafeSubject(c harness.Case, builder failsafe.Builder[int], script *harness.Script) harness.Subject {
	b := builder.Build()
	s := harness.Subject{Closed: b.IsClosed, Scrape: func() { b.State(); b.Metrics().Successes(); b.Metrics().Failures() }}
	failUntilOpen(c, s.Closed, b.Open)
	if c.Phase == harness.Probing {
		for b.HalfOpen(); b.TryAcquirePermit(); {
			runtime.Gosched()
		}
	}
	switch c.API {
	case harness.State:
		s.Loop = func(from, to int) (notClosed int) {
			for range to - from {
				if b.State() != failsafe.ClosedState {
					notClosed++
				}
			}
			return notClosed
		}
	case harness.Stats:
		s.Loop = harness.Repeat(s.Scrape)
	case harness.New:
		s.Loop = harness.Repeat(func() { builder.Build() })
	default:
		s.Loop = func(from, to int) (rejected int) {
			for i := from; i < to; i++ {
				switch {
				case !b.TryAcquirePermit():
					rejected++
				case script.At(i) == nil:
					b.RecordSuccess()
				default:
					b.RecordFailure()
				}
			}
			return rejected
		}
	}
	return s
}

// bytedance/gopkg makes breakers only inside a panel. They are taken out of it,
// so that a call pays for no lookup. A window has at least 100 buckets, which
// when sharded take tens of kilobytes: too much for the cold breakers.
func bytedanceImpl(name string, sharded bool) harness.Impl {
	offers := func(c harness.Case) bool {
		return ordinary(c) && c.Config().CountWindow == 0 && c.API != harness.New && (!sharded || c.Cold == 0)
	}
	build := func(c harness.Case, script *harness.Script) (subjects []harness.Subject, stop func()) {
		panel := cb.Must(bytedance.NewPanel(nil, bytedanceOptions(c, sharded)))
		var breakers map[string]bytedance.Breaker
		// The panel's ticker drops a breaker that it finds empty, even a new one.
		for ; len(breakers) <= c.Cold; breakers = panel.DumpBreakers() {
			for i := range 1 + c.Cold {
				panel.Succeed(strconv.Itoa(i))
			}
		}
		for i := range len(breakers) {
			subjects = append(subjects, bytedanceSubject(c, breakers[strconv.Itoa(i)], script))
		}
		return subjects, panel.Close
	}
	return harness.Impl{Name: name, Offers: offers, Build: build}
}

func bytedanceOptions(c harness.Case, sharded bool) bytedance.Options {
	rules := c.Config()
	o := bytedance.Options{
		CoolingTimeout:    c.Wait(),
		DetectTimeout:     c.Wait(),
		HalfOpenSuccesses: int32(rules.Probes),
		ShouldTrip:        bytedance.ConsecutiveTripFunc(int64(rules.Streak)),
		EnableShardP:      sharded,
	}
	if c.Phase == harness.Probing {
		o.DetectTimeout = harness.Forever
	}
	if !windowless(rules) {
		o.BucketNums = int32(max(rules.Buckets, 100))
		o.BucketTime = rules.TimeWindow / time.Duration(o.BucketNums)
		o.ShouldTrip = bytedance.RateTripFunc(rules.FailureRate, int64(rules.MinCalls))
	}
	return o
}

//go:noinline
func bytedanceSubject(c harness.Case, b bytedance.Breaker, script *harness.Script) harness.Subject {
	s := harness.Subject{Closed: func() bool { return b.State() == bytedance.Closed }, Scrape: func() { b.State(); b.Metricer().Counts() }}
	failUntilOpen(c, s.Closed, b.Fail)
	for c.Phase == harness.Probing && !b.IsAllowed() {
		runtime.Gosched()
	}
	switch c.API {
	case harness.State:
		s.Loop = func(from, to int) (notClosed int) {
			for range to - from {
				if b.State() != bytedance.Closed {
					notClosed++
				}
			}
			return notClosed
		}
	case harness.Stats:
		s.Loop = harness.Repeat(s.Scrape)
	default:
		s.Loop = func(from, to int) (rejected int) {
			for i := from; i < to; i++ {
				switch {
				case !b.IsAllowed():
					rejected++
				case script.At(i) == nil:
					b.Succeed()
				default:
					b.Fail()
				}
			}
			return rejected
		}
	}
	return s
}

// go-resiliency has no window and counts neither successes nor rejections. Nor
// does a success end its run of failures, so to stay closed it is given a
// threshold that is out of reach.
var resiliencyImpl = harness.Impl{
	Name:   "go-resiliency",
	Offers: func(c harness.Case) bool { return ordinary(c) && windowless(c.Config()) && c.Phase != harness.Flapping },
	Build: harness.OneByOne(func(c harness.Case, script *harness.Script) func() harness.Subject {
		return func() harness.Subject { return resiliencySubject(c, script) }
	}),
}

//go:noinline
func resiliencySubject(c harness.Case, script *harness.Script) harness.Subject {
	threshold, probes, wait := c.Config().Streak, c.Config().Probes, c.Wait()
	if c.Phase == harness.Closed {
		threshold = math.MaxInt
	}
	b := resiliency.New(threshold, probes, wait)
	s := harness.Subject{Closed: func() bool { return b.GetState() == resiliency.Closed }}
	failUntilOpen(c, s.Closed, func() { _ = b.Run(func() error { return harness.ErrDown }) })
	if c.API == harness.New {
		s.Loop = harness.Repeat(func() { harness.Keep(resiliency.New(threshold, probes, wait)) })
		return s
	}
	s.Loop = func(from, to int) int {
		rejected := to - from
		for i := from; i < to; i++ {
			_ = b.Run(func() error { rejected--; return script.At(i) })
		}
		return rejected
	}
	return s
}
