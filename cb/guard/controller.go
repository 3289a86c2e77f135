package guard

import (
	"math"
	"time"
)

const (
	// tolerance is the latency aimed for, as a multiple of the baseline.
	tolerance = 1.5
	// dropTolerance is the share of drops above which the limit falls.
	dropTolerance = 0.1
	// smoothing is how far toward its target the limit moves in a round.
	smoothing = 0.5
	// minSamples is the shortest round.
	minSamples = 50
	// dipEvery is the most rounds at the limit between two dips.
	dipEvery = 30
	// A dip that moves the baseline by more than the factor surprise may have
	// ended early by chance, and is repeated after confirmAfter rounds.
	surprise     = 1.4
	confirmAfter = 3
	// stillQueueing is the ratio of latencies, after halving the limit and before,
	// below which calls are taken to be queueing yet. A pure queue gives 0.5, and
	// the latency aimed for 1 ÷ tolerance.
	stillQueueing = 0.6
)

// controller finds a concurrency limit by the gradient rule of Netflix's
// concurrency-limits: each round it scales the limit by tolerance × baseline ÷
// latency, where the baseline is the latency without a queue.
//
// A long average of latency, which that rule uses for the baseline, creeps up
// under lasting overload and takes the limit with it. A minimum is too low when
// calls differ in length. So the baseline is measured, in a dip: the limit is
// halved for a round, and halved again for as long as latency falls in step.
// Dips come when the limit is first reached, when latency jumps, and every
// dipEvery rounds, but never while the limit is out of reach.
type controller struct {
	limit, lowest, initial, highest float64
	baseline                        float64
	round                           round

	// untilDip counts down the rounds at the limit.
	untilDip int
	// A dip began at beforeDip, and latency before its last halving was lastLatency.
	dipping     bool
	beforeDip   reading
	lastLatency float64
}

type reading struct{ limit, latency float64 }

// A round is the samples taken under one limit.
type round struct {
	// skip counts down the calls that were admitted under the limit before.
	skip           int
	samples, drops int
	total          float64
	// peak is the most calls that were in flight.
	peak int
}

func (c *controller) setRange(lowest, initial, highest int) {
	c.lowest, c.initial, c.highest = float64(lowest), float64(initial), float64(highest)
	c.setLimit(c.limit)
}

func (c *controller) setLimit(limit float64) { c.limit = min(max(limit, c.lowest), c.highest) }

func (c *controller) slots() uint64 { return uint64(math.Round(c.limit)) }

// observe takes one sample, and reports whether that ended a round.
func (c *controller) observe(latency time.Duration, dropped bool, inFlight int) bool {
	r := &c.round
	if r.skip > 0 {
		r.skip--
		return false
	}
	r.samples++
	r.peak = max(r.peak, inFlight)
	if dropped {
		r.drops++
	} else {
		r.total += float64(max(latency, 1))
	}
	if r.samples < max(minSamples, r.peak) {
		return false
	}
	c.adjust(*r)
	*r = round{skip: inFlight}
	return true
}

func (c *controller) adjust(r round) {
	answered := float64(r.samples - r.drops)
	byDrops := answered / float64(r.samples) / (1 - dropTolerance)
	if byDrops < 1 {
		c.dipping = false
		c.setLimit(c.limit * max(byDrops, 0.5))
		return
	}
	latency := r.total / answered
	if c.baseline == 0 {
		c.baseline = latency
	}
	atLimit := uint64(r.peak) >= c.slots()
	switch {
	case c.dipping:
		c.continueDip(latency)
	case atLimit && (c.untilDip <= 0 || latency > tolerance*tolerance*c.baseline):
		c.dipping, c.beforeDip = true, reading{c.limit, latency}
		c.halve(latency)
	case float64(r.peak) < c.limit/2:
		// The limit plays no part in this latency, and has not been shown too low.
		c.baseline += smoothing * (latency - c.baseline)
		c.untilDip = 0
		// After an outage, light traffic alone would leave no room for a burst.
		if r.drops == 0 && c.limit < c.initial {
			c.setLimit(min(c.limit*tolerance, c.initial))
		}
	default:
		gradient := min(max(tolerance*c.baseline/latency, 0.5), tolerance)
		if r.drops > 0 {
			gradient = min(gradient, byDrops)
		}
		c.setLimit(c.limit * (1 + smoothing*(gradient-1)))
		if atLimit {
			c.untilDip--
		}
	}
}

func (c *controller) halve(latency float64) {
	c.lastLatency = latency
	c.setLimit(c.limit / 2)
}

func (c *controller) continueDip(latency float64) {
	if latency < stillQueueing*c.lastLatency && c.limit > c.lowest {
		c.halve(latency)
		return
	}
	c.untilDip = dipEvery
	if max(latency/c.baseline, c.baseline/latency) > surprise {
		c.untilDip = confirmAfter
	}
	c.dipping, c.baseline = false, latency
	c.setLimit(c.beforeDip.limit * min(tolerance*latency/c.beforeDip.latency, tolerance))
}
