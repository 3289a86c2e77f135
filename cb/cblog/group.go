package cblog

import (
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Spans of time, in intervals.
const (
	// patience is the longest that a folded change waits for its summary, and how
	// long a group must go without a change to get a new burst.
	patience = 30
	// longestGap is the furthest apart that summaries of one outage grow.
	longestGap = 360
)

// groupOf returns a name up to its first slash, not counting one that begins it.
func groupOf(name string) string {
	start := min(1, len(name))
	if i := strings.IndexByte(name[start:], '/'); i >= 0 {
		return name[:start+i]
	}
	return name
}

// A group decides which of its breakers' events get a line, and when to sum up.
// It keeps nothing for each breaker, since a summary reads their states afresh.
type group struct {
	tally
	// spent is how much of the burst has been used.
	spent int
	// gap is how many intervals a summary waits after the one before.
	gap int
	// These count the intervals that have ended since.
	sinceChange, sinceEvent, sinceSummary int
}

// A tally is what has happened since the last summary.
type tally struct {
	opened, closed, reopened, modeChanges int
	// reason is that of the last opening.
	reason cb.Reason
	// folded counts the changes that have had no line.
	folded int
	// probed tells that a breaker has moved between open and half-open.
	probed bool
}

func (t tally) news() bool { return t.folded > 0 || t.probed }

func changesMode(e cb.Event) bool {
	return e.Reason == cb.ReasonModeChange || e.Reason == cb.ReasonForced
}

// note counts an event, and reports whether it gets a line of its own.
func (g *group) note(e cb.Event, burst int) bool {
	g.sinceEvent = 0
	switch {
	case changesMode(e):
		g.modeChanges++
	case e.To == cb.Closed:
		g.closed++
	case e.From == cb.Closed:
		g.opened++
		g.reason = e.Reason
	default:
		if e.To == cb.Open {
			g.reopened++
		}
		g.probed = true
		return false
	}
	g.sinceChange = 0
	if g.spent < burst {
		g.spent++
		return true
	}
	g.folded++
	return false
}

// tick ends an interval, and reports whether a summary is due.
func (g *group) tick() bool {
	g.sinceChange++
	g.sinceEvent++
	g.sinceSummary++
	if g.sinceChange > patience {
		g.spent = 0
	}
	settled := g.sinceChange > 1
	if g.folded > 0 && (settled || g.sinceSummary >= patience) {
		return true
	}
	return g.news() && g.sinceSummary >= g.gap
}

// sumUp returns the tally and starts the next.
func (g *group) sumUp() tally {
	t := g.tally
	g.tally, g.sinceSummary, g.gap = tally{}, 0, min(2*max(1, g.gap), longestGap)
	return t
}

// over reports whether the group has been quiet for long enough to be forgotten.
func (g *group) over() bool { return !g.news() && g.sinceEvent > max(patience, g.gap) }
