package fuzz

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

const century = 36_500 * day

// checkAfter plays seeded stories with more steps put in after the first.
func checkAfter(t *testing.T, steps string) {
	for n := range *stories / 30 {
		breakerStories.check(t, slices.Insert(writeBreakerStory(seededDice(n)), 1, readStory(steps)...))
	}
}

func TestModelAfterACentury(t *testing.T) {
	checkAfter(t, "calls 1 0s success\nwait "+century.String())
}

// At a billion calls a second, 2⁶² takes 146 years.
func TestModelWithCountersNearTheirLimits(t *testing.T) {
	for _, power := range []int{31, 32, 53, 62} {
		age := "age " + strconv.Itoa(power)
		t.Run(age+" quiet", func(t *testing.T) { checkAfter(t, age) })
		t.Run(age+" busy", func(t *testing.T) { checkAfter(t, "calls 520 0s success\n"+age) })
	}
}

// age makes it as if a closed breaker had counted nearly 2^power successes,
// failures and rejections on each stripe, all too long ago to be in its window.
// No test has time to make those calls, so it writes to the counter's insides.
func (p *breakerPlayer) age(power int) {
	if p.model.State() != cb.Closed || p.model.Mode != cb.Auto {
		panic(nonsensef("only a closed breaker can age"))
	}
	p.call(false, 0, endings["success"])
	cells := cellsOf(p.real)
	n := min(uint64(1)<<power, 1<<62/uint64(len(cells))) - 600
	for _, cell := range cells {
		add := func(field string, i int) {
			(*atom.Word)(cell.FieldByName(field).Index(i).Addr().UnsafePointer()).Add(n)
		}
		add("count", int(bucket.Success))
		add("count", int(bucket.Failure))
		add("tally", int(bucket.Rejected))
		p.model.Total = p.model.Total.Add(cb.Totals{Successes: n, Failures: n, Rejected: n})
	}
	p.wait(p.model.Config.TimeWindow)
	for range p.model.Config.CountWindow {
		p.call(false, 0, endings["success"])
	}
}

func cellsOf(b *cb.Breaker) []reflect.Value {
	counter := reflect.ValueOf(b).Elem().FieldByName("counter")
	cells, stripes := []reflect.Value{counter.FieldByName("first")}, counter.FieldByName("stripes")
	table := reflect.NewAt(stripes.Type(), stripes.Addr().UnsafePointer()).MethodByName("Load").Call(nil)[0]
	if !table.IsNil() {
		for _, cell := range table.Elem().FieldByName("cells").Seq2() {
			cells = append(cells, cell)
		}
	}
	return cells
}

func TestModelLongestTimesDoNotWrap(t *testing.T) {
	const longest = time.Duration(math.MaxInt64)
	fail := func(b *cb.Breaker, err error) {
		permit, _ := b.Allow()
		permit.Done(err)
	}
	for name, c := range map[string]struct {
		option cb.Option
		// begin leaves the breaker as it should still be a century later.
		begin func(*cb.Breaker)
		want  cb.State
	}{
		"OpenFor":         {cb.OpenFor(longest, longest), (*cb.Breaker).Trip, cb.Open},
		"TripFor":         {cb.Defaults(), func(b *cb.Breaker) { b.TripFor(longest) }, cb.Open},
		"HonorRetryAfter": {cb.HonorRetryAfter(longest), func(b *cb.Breaker) { fail(b, comeBackIn(longest)) }, cb.Open},
		"ProbeLease": {cb.ProbeLease(longest), func(b *cb.Breaker) {
			b.TripFor(0)
			for range b.Config().Probes {
				_, _ = b.Allow()
			}
		}, cb.HalfOpen},
		// The window still holds these, so one more failure opens it.
		"TimeWindow": {cb.TimeWindow(longest, 3600), func(b *cb.Breaker) {
			for range b.Config().MinCalls - 1 {
				fail(b, errDown)
			}
		}, cb.Closed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := cb.Must(cb.New(name, c.option, cb.Streak(0, 0)))
				time.Sleep(century)
				c.begin(b)
				time.Sleep(century)
				require.Equal(t, c.want, b.State())
				fail(b, errDown)
				_, err := b.Allow()
				assert.ErrorIs(t, err, cb.ErrOpen)
			})
		})
	}
}
