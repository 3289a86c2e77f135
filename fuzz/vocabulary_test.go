package fuzz

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/fuzz/model"
)

// settings is the model's side of a story's options.
type settings struct {
	model.Settings
	classifies bool
}

// option reads a word such as OpenFor(1s,4s), applies it to s, and returns it
// for the product.
func (s *settings) option(word string) cb.Option {
	args := words(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("(,)", r) }))
	switch name := args.next(); name {
	case "FailureRate":
		s.FailureRate = args.float()
		return cb.FailureRate(s.FailureRate)
	case "MinCalls":
		s.MinCalls, s.MinCallsSet = args.int(), true
		return cb.MinCalls(s.MinCalls)
	case "TimeWindow":
		s.TimeWindow, s.Buckets, s.CountWindow = args.duration(), args.int(), 0
		return cb.TimeWindow(s.TimeWindow, s.Buckets)
	case "CountWindow":
		s.TimeWindow, s.Buckets, s.CountWindow = 0, 0, args.int()
		return cb.CountWindow(s.CountWindow)
	case "Streak":
		s.Streak, s.StreakOver, s.StreakSet = args.int(), args.duration(), true
		return cb.Streak(s.Streak, s.StreakOver)
	case "Consecutive":
		s.Streak, s.StreakOver, s.StreakSet = args.int(), 0, true
		s.TimeWindow, s.Buckets, s.CountWindow = 0, 0, 0
		return cb.Consecutive(s.Streak)
	case "SlowCalls":
		s.SlowOver, s.SlowRate = args.duration(), args.float()
		return cb.SlowCalls(s.SlowOver, s.SlowRate)
	case "Stall":
		s.Stall = args.duration()
		return cb.Stall(s.Stall)
	case "OpenFor":
		s.OpenFirst, s.OpenMax = args.duration(), args.duration()
		return cb.OpenFor(s.OpenFirst, s.OpenMax)
	case "Growth":
		s.Growth = args.float()
		return cb.Growth(s.Growth)
	case "Jitter":
		s.Jitter = args.float()
		return cb.Jitter(s.Jitter)
	case "Probes":
		s.Probes = args.int()
		return cb.Probes(s.Probes)
	case "ProbeFailures":
		s.ProbeFailures = args.int()
		return cb.ProbeFailures(s.ProbeFailures)
	case "ProbeLease":
		s.ProbeLease = args.duration()
		return cb.ProbeLease(s.ProbeLease)
	case "RampUp":
		s.RampUp = args.duration()
		return cb.RampUp(s.RampUp)
	case "HonorRetryAfter":
		s.HonorRetryAfter = args.duration()
		return cb.HonorRetryAfter(s.HonorRetryAfter)
	case "Classify":
		s.classifies = true
		return cb.Classify(classify)
	case "Defaults":
		s.Settings = model.Defaults()
		return cb.Defaults()
	default:
		panic(nonsensef("%q is not an option", name))
	}
}

var (
	errDown     = errors.New("down")
	errNotFound = errors.New("not found")
	errNoise    = errors.New("noise")
)

// classify is the stories' Classify. It fails a cancellation or a rejection,
// should it wrongly be asked about one.
func classify(err error) cb.Outcome {
	switch {
	case errors.Is(err, errNotFound):
		return cb.Success
	case errors.Is(err, errNoise):
		return cb.Ignored
	}
	return cb.Failure
}

type comeBackIn time.Duration

func (d comeBackIn) Error() string             { return "come back in " + d.RetryAfter().String() }
func (d comeBackIn) RetryAfter() time.Duration { return time.Duration(d) }

// An ending is one way for a call to end, and what the documentation makes of it.
type ending struct {
	// Result has the bare error, and its outcome when there is no Classify.
	model.Result
	// marked wraps the error in a Mark of that outcome.
	marked bool
	// givenUp has the caller cancel its context before the call returns.
	givenUp bool
}

func ends(outcome cb.Outcome, err error) model.Result {
	return model.Result{Outcome: outcome, Err: err}
}

// A failure with no error is a panic in Do, and a Record on a permit.
var endings = map[string]ending{
	"success":   {Result: ends(cb.Success, nil)},
	"failure":   {Result: ends(cb.Failure, errDown)},
	"panic":     {Result: ends(cb.Failure, nil)},
	"ignored":   {Result: ends(cb.Ignored, errDown), marked: true},
	"excused":   {Result: ends(cb.Success, comeBackIn(time.Second)), marked: true},
	"blamed":    {Result: ends(cb.Failure, context.Canceled), marked: true, givenUp: true},
	"deadline":  {Result: ends(cb.Failure, context.DeadlineExceeded)},
	"not-found": {Result: ends(cb.Failure, errNotFound)},
	"noise":     {Result: ends(cb.Failure, errNoise)},
	"rejected":  {Result: ends(cb.Ignored, fmt.Errorf("inner: %w", cb.ErrOpen))},
	"cancelled": {Result: model.Result{Outcome: cb.Ignored, Cancelled: true, Err: fmt.Errorf("get: %w", context.Canceled)}},
	"given-up":  {Result: model.Result{Outcome: cb.Ignored, Cancelled: true, Err: errDown}, givenUp: true},
	"busy":      {Result: model.Result{Outcome: cb.Failure, RetryAfter: 300 * time.Millisecond, Err: comeBackIn(300 * time.Millisecond)}},
}

func (e ending) err() error {
	if e.marked {
		return cb.Mark(e.Err, e.Outcome)
	}
	return e.Err
}

func (e ending) result(classifies bool) model.Result {
	r := e.Result
	if classifies && r.Outcome == cb.Failure && !e.marked {
		r.Outcome = classify(r.Err)
	}
	return r
}

func (e ending) report(permit *cb.Permit) {
	switch {
	case e.givenUp:
		permit.Finish(cancelled(), e.err())
	case e.Err == nil && e.Outcome != cb.Success:
		permit.Record(e.Outcome)
	default:
		permit.Done(e.err())
	}
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
