package bucket

// Kind is an outcome that a Bucket counts.
type Kind uint8

// A slow success is counted once, as SlowSuccess, and so is a slow failure.
const (
	Success Kind = iota
	Failure
	SlowSuccess
	SlowFailure

	kinds = iota
)

// Failed reports whether k is Failure or SlowFailure.
func (k Kind) Failed() bool { return k == Failure || k == SlowFailure }

// Slow reports whether k is SlowSuccess or SlowFailure.
func (k Kind) Slow() bool { return k == SlowSuccess || k == SlowFailure }

// Tally is an outcome that a Counter counts outside any bucket.
type Tally uint8

// LateSuccess and LateFailure add to Totals.Successes and Totals.Failures.
const (
	LateSuccess Tally = iota
	LateFailure
	Ignored
	Rejected
	WouldReject

	tallies = iota
)

// Counts is what a bucket or a window holds.
type Counts struct {
	Successes uint64 `json:"successes"`
	Failures  uint64 `json:"failures"`
	// Slow is how many of the successes and failures were slow.
	Slow uint64 `json:"slow"`
}

// Calls returns the successes plus the failures.
func (c Counts) Calls() uint64 { return c.Successes + c.Failures }

// FailureRate returns the share of calls that failed, or 0 if there are none.
func (c Counts) FailureRate() float64 { return float64(c.Failures) / float64(max(c.Calls(), 1)) }

// SlowRate returns the share of calls that were slow, or 0 if there are none.
func (c Counts) SlowRate() float64 { return float64(c.Slow) / float64(max(c.Calls(), 1)) }

// Sub returns what was counted since an earlier reading.
func (c Counts) Sub(earlier Counts) Counts {
	return Counts{c.Successes - earlier.Successes, c.Failures - earlier.Failures, c.Slow - earlier.Slow}
}

// Totals is all that a Counter has counted. No field ever falls.
type Totals struct {
	Successes   uint64 `json:"successes"`
	Failures    uint64 `json:"failures"`
	Ignored     uint64 `json:"ignored"`
	Rejected    uint64 `json:"rejected"`
	WouldReject uint64 `json:"would_reject"`
}
