//go:build quickbreak_explore

package explore

import (
	"encoding/hex"
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// GeneratedPrefix begins the name of a generated program. The rest is, in hex,
// the input that generates it.
const GeneratedPrefix = "0x"

// choices reads an input as a series of decisions. Past its end they are all 0.
type choices struct {
	input []byte
	used  int
}

func (c *choices) below(n int) int {
	if c.used == len(c.input) {
		return 0
	}
	c.used++
	return int(c.input[c.used-1]) % n
}

func oneOf[T any](c *choices, options ...T) T { return options[c.below(len(options))] }

// Generate turns any input into a program of two to four actors, the hardware
// for it, and a schedule.
func Generate(input []byte) (Program, Hardware, Schedule) {
	c := &choices{input: input}
	hardware := oneOf(c, AllHardware...)
	p := Program{Unheard: c.below(8) == 1, Arbitrated: c.below(8) == 1}
	p.Options = []cb.Option{
		cb.MinCalls(1 + c.below(3)), cb.Probes(2), cb.ProbeLease(time.Second),
		c.rate(), c.probing(), c.streak(), c.window(),
		oneOf(c, cb.Stall(0), cb.Stall(0), cb.Stall(time.Second)),
	}
	if c.below(4) == 1 && windowed(p.Options) {
		p.Options = append(p.Options, cb.SlowCalls(300*time.Millisecond, 0.5))
	}
	p.Start = oneOf(c,
		nil, Script{Spread}, Script{Spread, Arm}, Script{Spread, Arm}, Script{Spread, Arm, Drift(time.Second)},
		Script{Trip, Pass(time.Second)}, Script{Spread, Trip, Arm}, Script{Times(stallCalls, Take("lost"))},
		Script{Spread, Trip, Pass(time.Second), Times(3, Take("lost")), Arm},
	)
	p.Start = append(p.Start, c.script("start", c.below(6))...)
	for id := range 2 + c.below(3) {
		name := nameOf(id)
		if c.below(3) == 1 {
			p.Start = append(p.Start, Take(name))
		}
		p.Actors = append(p.Actors, c.script(name, 1+c.below(5)))
	}
	p.Listener = c.script("listener", oneOf(c, 0, 0, 1, 2))
	p.Then = append(c.script("then", c.below(3)), Fail, Fail, Fail)
	p.Name = fmt.Sprint(GeneratedPrefix, hex.EncodeToString(input[:c.used]))

	var schedule Schedule
	reach := oneOf(c, 4, 16, 64, 256)
	for step := 0; c.used < len(input); step += 1 + c.below(reach) {
		schedule = append(schedule, Switch{Step: step, Actor: c.below(len(p.Actors)), Freeze: c.below(24) == 1})
	}
	return p, hardware, schedule
}

func windowed(opts []cb.Option) bool {
	config := cb.Must(cb.Template{}.With(opts...)).Config()
	return config.TimeWindow > 0 || config.CountWindow > 0
}

// The low rates are within a few failures of a window that Arm has filled.
func (c *choices) rate() cb.Option { return cb.FailureRate(oneOf(c, 0.5, 0.6, 1, 0.02, 0.05)) }

func (c *choices) probing() cb.Option {
	return oneOf(c, cb.Probes(2), cb.Probes(1), cb.Probes(3), cb.ProbeFailures(1))
}

func (c *choices) streak() cb.Option {
	return oneOf(c, cb.Streak(0, 0), cb.Streak(0, 0), cb.Streak(3, 0), cb.Streak(2, 400*time.Millisecond))
}

func (c *choices) window() cb.Option {
	return oneOf(c,
		cb.TimeWindow(2*time.Second, 2), cb.TimeWindow(time.Second, 1), cb.TimeWindow(time.Second, 3),
		cb.CountWindow(3), cb.CountWindow(4), cb.CountWindow(8), cb.Consecutive(2),
	)
}

func (c *choices) script(permit string, length int) Script {
	script := make(Script, length)
	for i := range script {
		script[i] = c.op(permit)
	}
	return script
}

func (c *choices) op(permit string) Op {
	switch c.below(16) {
	case 0, 1, 2, 3:
		return Fail
	case 4, 5, 6, 7:
		return Succeed
	case 8:
		return Take(permit)
	case 9, 10:
		return Report(permit, oneOf(c, cb.Failure, cb.Success, cb.Ignored))
	case 11, 12:
		return oneOf(c, Pass, Pass, Drift)(oneOf(c, time.Second, time.Second-1, 400*time.Millisecond, 1))
	case 13:
		return oneOf[Op](c, Stats, Stats, State, Ignore, Ring, Watch)
	case 14:
		return oneOf[Op](c, Trip, Reset, Reset, TripFor(400*time.Millisecond), SetMode(cb.Mode(c.below(4))))
	}
	return Reconfigure(oneOf(c, c.rate, c.probing, c.streak, c.window)())
}
