package ring

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/quickbreak-go/quickbreak/bucket"
	"github.com/quickbreak-go/quickbreak/internal/atom"
	"github.com/quickbreak-go/quickbreak/internal/clock"
)

// MaxBuckets is the most buckets that a time window may have.
const MaxBuckets = 3600

// Slider slides a window of time over a Bucket. Its owner adds to the Bucket,
// after calling Advance with the time. Times are measured from any one origin.
//
// The Bucket's counts only grow, so the window is their present value less
// their value when the window's oldest bucket began. A mark remembers that
// value for each bucket that had a call, and marks form a queue. To rotate, a
// caller appends a mark by CAS and then swaps in a View that ends with it.
// Anyone who finds the mark appended does the second step, so a caller that
// stalls between the two holds up nobody. A caller that stalls after reading
// the time is counted in whichever bucket is current when it adds.
type Slider struct {
	view    atom.Pointer[View]
	counts  bucket.Bucket
	start   time.Duration
	span    time.Duration
	buckets uint64
}

type mark struct {
	index  uint64
	before bucket.Counts
	next   atom.Pointer[mark]
}

// View is one position of a Slider, which lasts until the next rotation.
type View struct {
	alarm       clock.Alarm
	end         time.Duration
	first, last *mark
	// Every caller reads the view, so it keeps a cache line to itself.
	_ [32]byte
}

// unstarted is the view of every window that has had no call, and so has no marks.
var unstarted = View{end: math.MinInt64}

// CheckTime returns an error if span cannot be cut into that many buckets.
func CheckTime(span time.Duration, buckets int) error {
	if buckets < 1 || buckets > MaxBuckets {
		return fmt.Errorf("has %d buckets, want 1 to %d", buckets, MaxBuckets)
	}
	if span < time.Duration(buckets) {
		return fmt.Errorf("spans %v, want at least 1ns for each of its %d buckets", span, buckets)
	}
	return nil
}

// NewSlider returns a window over counts, which must be empty, whose first
// bucket begins at start. It panics if CheckTime refuses span and buckets.
func NewSlider(counts bucket.Bucket, start, span time.Duration, buckets int) *Slider {
	return new(Slider).Init(counts, start, span, buckets)
}

// Init is NewSlider in place, on a zero Slider, which it returns.
func (s *Slider) Init(counts bucket.Bucket, start, span time.Duration, buckets int) *Slider {
	if err := CheckTime(span, buckets); err != nil {
		panic("ring: time window " + err.Error())
	}
	s.counts, s.start, s.span, s.buckets = counts, start, span, uint64(buckets)
	s.view.Store(&unstarted)
	return s
}

// View returns the present position without moving it.
func (s *Slider) View() *View { return s.view.Load() }

// Advance moves the window forward to now, never back, and returns its
// position. It never blocks, and allocates only when it rotates.
func (s *Slider) Advance(now time.Duration) *View {
	for {
		v := s.view.Load()
		if now < v.end {
			return v
		}
		s.rotate(v, now)
	}
}

func (s *Slider) rotate(v *View, now time.Duration) {
	if v == &unstarted {
		// A loser's mark is dropped with its view.
		first := &mark{index: s.indexOf(now)}
		s.view.CompareAndSwap(v, &View{end: s.endOf(first.index), first: first, last: first})
		return
	}
	if v.last.next.Load() == nil {
		// Of the callers at this edge one sets the mark; the others use it.
		v.last.next.CompareAndSwap(nil, &mark{index: s.indexOf(now), before: s.counts.Counts()})
	}
	last := v.last.next.Load()
	// A loser has built the same view as the winner.
	s.view.CompareAndSwap(v, &View{end: s.endOf(last.index), first: s.oldest(v.first, last.index), last: last})
}

// oldest returns the first mark from m on that is inside the window while
// bucket index is current, or nil if there is none.
func (s *Slider) oldest(m *mark, index uint64) *mark {
	for m != nil && m.index+s.buckets <= index {
		m = m.next.Load()
	}
	return m
}

// Counts returns what the window holds where it now stands, and that position.
// It never blocks or allocates.
func (s *Slider) Counts() (bucket.Counts, *View) {
	for {
		v := s.view.Load()
		if v == &unstarted {
			return bucket.Counts{}, v
		}
		if counts := s.counts.Counts(); s.view.Load() == v {
			return counts.Sub(v.first.before), v
		}
	}
}

// CountsAt returns what the window would hold if it were advanced to now. It
// never blocks or allocates.
func (s *Slider) CountsAt(now time.Duration) bucket.Counts {
	for {
		v := s.view.Load()
		first := v.first
		if now >= v.end {
			first = s.oldest(first, s.indexOf(now))
		}
		var counts bucket.Counts
		if first != nil {
			counts = s.counts.Counts().Sub(first.before)
		}
		if s.view.Load() == v {
			return counts
		}
	}
}

// BucketsAt is CountsAt bucket by bucket, oldest first.
func (s *Slider) BucketsAt(now time.Duration) []bucket.Counts {
	v := s.view.Load()
	index := s.indexOf(now)
	if now < v.end {
		index = v.last.index
	}
	buckets := make([]bucket.Counts, s.buckets)
	for m := s.oldest(v.first, index); m != nil && m.index <= index; {
		next := m.next.Load()
		var after bucket.Counts
		if next != nil {
			after = next.before
		} else {
			after = s.counts.Counts()
		}
		buckets[s.buckets-1-(index-m.index)] = after.Sub(m.before)
		m = next
	}
	return buckets
}

// indexOf and endOf work in 128 bits, so that a span which its buckets do not
// divide evenly never drifts.
func (s *Slider) indexOf(now time.Duration) uint64 {
	hi, lo := bits.Mul64(uint64(max(now, s.start)-s.start), s.buckets)
	index, _ := bits.Div64(hi, lo, uint64(s.span))
	return index
}

func (s *Slider) endOf(index uint64) time.Duration {
	hi, lo := bits.Mul64(index+1, uint64(s.span))
	offset, rest := bits.Div64(hi, lo, s.buckets)
	if rest > 0 {
		offset++
	}
	if offset > math.MaxInt64-uint64(s.start) {
		return math.MaxInt64
	}
	return s.start + time.Duration(offset)
}

// Still returns the position of a window that does not move with time. It is
// always Fresh.
func Still() *View { return &still }

var still View

func init() { still.alarm.ArmForever() }

// Fresh reports, without reading the clock, that v's bucket has not ended. It
// is false unless Watch has set a timer, and wrong while that timer is late.
func (v *View) Fresh() bool { return v.alarm.Armed() }

// Watch is for an owner on the system's clock to call once in some dozens of
// clock reads. After a few such calls it sets the timer behind Fresh.
func (v *View) Watch(now time.Duration) { v.alarm.Watch(v.end - now) }
