package keyed

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// ReasonOutlier is the reason for an ejection by SuccessRate.
const ReasonOutlier cb.Reason = "outlier"

// A round is one Interval of counting toward success rates.
type round struct {
	began time.Duration
	alarm clock.Alarm
}

// keepTime ends the round if it is due. nth differs from call to call.
func (p *Pool[K]) keepTime(nth uint64) {
	if r := p.round.Load(); !r.alarm.Armed() || nth%clock.TrustFor == 0 {
		p.readClock(r, nth)
	}
}

func (p *Pool[K]) readClock(r *round, nth uint64) {
	now, rules := p.set.clock.Now(), &p.set.settings.Load().Config
	left := rules.Interval - max(now-r.began, 0)
	if left > 0 {
		if nth%clock.WatchEvery == 0 && p.set.clock.Timers() {
			r.alarm.Watch(left)
		}
		return
	}
	// Of the callers that find the round over, one wins and judges it.
	if !p.round.CompareAndSwap(r, &round{began: now}) {
		return
	}
	for _, o := range outliers(p.takeRates(rules.QuorumCalls), rules) {
		// After a long lull the ejection would be over by now.
		if -left < o.host.breaker.Config().OpenFirst {
			if v := o.host.breaker.Verdict(ReasonOutlier); v.From == cb.Closed {
				p.eject(o.host, v)
			}
		}
	}
}

// A rate is the share of a host's calls that succeeded in a round.
type rate[K comparable] struct {
	host  *host[K]
	share float64
}

// takeRates starts every host's count over, and returns the rates of those that
// are in and have had enough calls.
func (p *Pool[K]) takeRates(minCalls int) (rates []rate[K]) {
	for _, h := range p.roster.Load().hosts {
		// Read in this order, the totals cannot have fallen.
		before := h.counted.Load()
		stats := h.breaker.Stats()
		if !h.counted.CompareAndSwap(before, new(stats.Total)) {
			// The host has just come back.
			continue
		}
		counts := cb.Counts{Successes: stats.Total.Successes - before.Successes, Failures: stats.Total.Failures - before.Failures}
		if stats.State == cb.Closed && stats.Mode != cb.Disabled && counts.Calls() >= uint64(minCalls) {
			rates = append(rates, rate[K]{h, 1 - counts.FailureRate()})
		}
	}
	return rates
}

// outliers returns the rates that SuccessRate ejects, worst first.
func outliers[K comparable](rates []rate[K], rules *Config) []rate[K] {
	if rules.Deviations == 0 || len(rates) < rules.QuorumHosts {
		return nil
	}
	var sum, squares float64
	for _, r := range rates {
		sum += r.share
	}
	n := float64(len(rates))
	for _, r := range rates {
		squares += (r.share - sum/n) * (r.share - sum/n)
	}
	threshold := sum/n - rules.Deviations*math.Sqrt(squares/n)
	rates = slices.DeleteFunc(rates, func(r rate[K]) bool {
		fellows := (sum - r.share) / (n - 1)
		// The nudge keeps rounding from setting equal rates apart.
		return r.share+1e-9 >= threshold || fellows-r.share+1e-9 < rules.Margin
	})
	slices.SortStableFunc(rates, func(a, b rate[K]) int { return cmp.Compare(a.share, b.share) })
	return rates
}
