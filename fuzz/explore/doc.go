// Package explore runs the real bucket, ring and cb code in interleavings of its
// choosing, and checks every promise that the breaker makes under contention.
//
// It needs a build tag, under which each atomic operation, clock read and timer
// of the library first reports to a scheduler:
//
//	go test -tags quickbreak_explore ./fuzz/explore          # the quick share
//	go test -tags quickbreak_explore ./fuzz/explore -deep    # some minutes
//	go test -tags quickbreak_explore ./fuzz/explore -run '^$' -fuzz FuzzSchedules
//
// A Machine runs a few actors as coroutines, one step at a time, on virtual time,
// and changes actor where a Schedule says. A Trial is what the actors do and how
// the result is judged; a Program is a Trial of one breaker, written as lists of
// calls. Exhaust tries every schedule up to a number of preemptions, and Freeze
// stops each actor at each of its steps. A failure is a Story, which ends with
// the command that replays it.
//
// The library's hooks are global, so one Machine runs at a time.
package explore
