package fuzz

import (
	"fmt"
	"testing"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/fuzz/model"
	"github.com/quickbreak-go/quickbreak/ring"
)

var windowStories = harness{folder: "window", write: writeWindowStory, newPlayer: newWindowPlayer}

func FuzzWindow(f *testing.F)       { windowStories.fuzz(f) }
func TestWindowSaved(t *testing.T)  { windowStories.checkSaved(t) }
func TestWindowSeeded(t *testing.T) { windowStories.checkSeeded(t, *stories/3) }

var kinds = map[string]bucket.Kind{
	"success": bucket.Success, "failure": bucket.Failure,
	"slow-success": bucket.SlowSuccess, "slow-failure": bucket.SlowFailure,
}

// A windowPlayer plays a story on one of ring's windows and on the model's.
type windowPlayer struct {
	world
	byTime  *ring.Time
	byCount *ring.Count
	model   *model.Window
	totals  bucket.Totals
}

func newWindowPlayer() player { return &windowPlayer{world: world{now: time.Now()}} }

func (p *windowPlayer) play(verb string, args *words) {
	if (verb == "time" || verb == "count") != (p.model == nil) {
		panic(nonsensef("time or count must be the first step, and only that"))
	}
	switch verb {
	case "time": // SPAN BUCKETS, and Clock if it is given one
		p.model = &model.Window{Span: args.duration(), Buckets: args.int(), Start: p.now}
		var clock func() time.Time
		if p.given = len(*args) > 0; p.given {
			clock = p.clock
		}
		p.byTime = sensible(ring.NewTime(p.model.Span, p.model.Buckets, clock))
	case "count": // SIZE
		p.model = &model.Window{Size: args.int()}
		p.byCount = sensible(ring.NewCount(p.model.Size))
	case "add": // N TIME-AFTER-EACH KIND…
		n, gap, all := args.int(), args.duration(), pattern(args, kinds)
		for i := range n {
			p.add(all[i%len(all)])
			p.wait(gap)
		}
	case "wait": // TIME
		p.wait(args.duration())
	default:
		panic(nonsensef("%q is not a step", verb))
	}
	if p.byTime != nil {
		agree("Counts", p.byTime.Counts(), p.model.Counts(p.now))
		agreeOnAll("Buckets", p.byTime.Buckets(), p.model.ByBucket(p.now))
		agree("Totals", p.byTime.Totals(), p.totals)
	} else {
		agree("Totals", p.byCount.Totals(), p.totals)
	}
}

func (p *windowPlayer) add(k bucket.Kind) {
	failed := k == bucket.Failure || k == bucket.SlowFailure
	p.model.Add(p.now, failed, k == bucket.SlowSuccess || k == bucket.SlowFailure)
	var nth uint64
	if failed {
		p.totals.Failures++
		nth = p.totals.Failures
	} else {
		p.totals.Successes++
	}
	if p.byTime != nil {
		p.byTime.Add(k)
		return
	}
	agree("Add's result", p.byCount.Add(k), nth)
	agree("Counts", p.byCount.Counts(), p.model.Counts(p.now))
}

func writeWindowStory(d *dice) (s story) {
	if d.roll(3) == 0 {
		s.add("count", pick(d, 1+d.roll(9), 1+d.roll(256), 600))
		for len(*d) > 0 && len(s) < maxSteps/4 {
			s.add("add", someCalls(d), "0s", someKinds(d))
		}
		return s
	}
	buckets := pick(d, 1+d.roll(12), 1+d.roll(12), 100, ring.MaxBuckets)
	span := max(pick(d, time.Second, 10*time.Second, 7*ms, 1, 100, time.Hour+1, 100*day), time.Duration(buckets))
	s.add("time", span, buckets, pick(d, "", "Clock"))
	width := span / time.Duration(buckets)
	var now time.Duration
	for len(*d) > 0 && len(s) < maxSteps/2 {
		if d.roll(2) == 0 {
			n, gap := someCalls(d), pick(d, 0, 0, 0, 1, width/500, min(width/3, time.Hour))
			s.add("add", n, gap, someKinds(d))
			now += time.Duration(n) * gap
			continue
		}
		// This is a coming edge, or 1 ns before it if buckets does not divide span.
		nth := int(float64(now%span)/float64(span)*float64(buckets)) + pick(d, 1, 1, 1, 2, max(buckets-1, 1), buckets, buckets+1)
		edge := time.Duration(nth)*width + time.Duration(int64(nth)*(int64(span)%int64(buckets))/int64(buckets))
		wait := max(edge-now%span+pick[time.Duration](d, 0, -1, 1, width/2), 0)
		s.add("wait", wait)
		now += wait
	}
	return s
}

func someKinds(d *dice) string {
	kind := func() string { return pick(d, "success", "failure", "slow-success", "slow-failure") }
	return pick(d, "success", kind(), fmt.Sprintf("success*%d %s", 1+d.roll(40), kind()),
		fmt.Sprintf("%s*%d %s %s*%d", kind(), 1+d.roll(5), kind(), kind(), 1+d.roll(5)))
}
