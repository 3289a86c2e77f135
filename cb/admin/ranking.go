package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A tier is the first thing that breakers are ranked by, worst first. What an
// operator has forced open is no news, so it comes after what has tripped.
type tier uint8

const (
	tierOpen tier = iota
	tierHalfOpen
	tierForced
	tierClosed
)

// A reading is a breaker's stats, and what ranks it.
type reading struct {
	target
	stats cb.Stats
	tier  tier
	// bad is a closed breaker's share of failed or slow calls, or with no window,
	// of its streak.
	bad float64
}

func (r *reading) take(t target) {
	r.target, r.stats, r.bad = t, t.breaker.Stats(), 0
	switch s := &r.stats; {
	case s.Mode == cb.ForcedOpen:
		r.tier = tierForced
	case s.State == cb.Open:
		r.tier = tierOpen
	case s.State == cb.HalfOpen:
		r.tier = tierHalfOpen
	default:
		r.tier = tierClosed
		if calls := s.Window.Successes + s.Window.Failures; calls > 0 {
			r.bad = float64(max(s.Window.Failures, s.Window.Slow)) / float64(calls)
		} else if s.Streak > 0 {
			r.bad = min(float64(s.Streak)/float64(t.breaker.Config().Streak), 1)
		}
	}
}

// compare is negative if r is worse than other.
func (r *reading) compare(other *reading) int {
	if r.tier != other.tier {
		return cmp.Compare(r.tier, other.tier)
	}
	if r.tier != tierClosed {
		if c := r.stats.UnhealthySince.Compare(other.stats.UnhealthySince); c != 0 {
			return c
		}
	}
	if c := cmp.Or(cmp.Compare(other.bad, r.bad), cmp.Compare(other.stats.Mode, r.stats.Mode)); c != 0 {
		return c
	}
	return strings.Compare(r.breaker.Name(), other.breaker.Name())
}

// A ranking finds the worst few of many readings without holding or sorting them
// all. It gathers twice what it must keep and drops the better half, after which
// most readings lose to the best one kept, in one comparison.
type ranking struct {
	keep    int
	kept    []*reading
	trimmed bool
}

func (k *ranking) offer(r *reading) {
	if k.trimmed && r.compare(k.kept[k.keep-1]) > 0 {
		return
	}
	if k.kept = append(k.kept, new(*r)); len(k.kept)/2 == k.keep {
		k.kept, k.trimmed = k.worst(), true
	}
}

func (k *ranking) worst() []*reading {
	slices.SortFunc(k.kept, (*reading).compare)
	return k.kept[:min(k.keep, len(k.kept))]
}
