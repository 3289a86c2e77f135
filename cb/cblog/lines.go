package cblog

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/quickbreak-go/quickbreak/cb"
)

// maxExamples is how many unhealthy breakers a summary names.
const maxExamples = 5

func logEvent(logger *slog.Logger, e cb.Event) {
	level, message := slog.LevelInfo, "breaker closed"
	if e.To != cb.Closed {
		level, message = slog.LevelWarn, "breaker opened"
	}
	if changesMode(e) {
		message = "breaker mode changed"
	}
	attrs := []slog.Attr{
		slog.String("breaker", e.Name),
		slog.String("from", e.From.String()),
		slog.String("to", e.To.String()),
		slog.String("mode", e.Mode.String()),
		slog.String("reason", string(e.Reason)),
		slog.Time("at", e.At),
	}
	if w := e.Window; e.To != cb.Closed && w != (cb.Counts{}) {
		attrs = append(attrs, slog.GroupAttrs("window",
			slog.Uint64("successes", w.Successes), slog.Uint64("failures", w.Failures), slog.Uint64("slow", w.Slow)))
	}
	logger.LogAttrs(context.Background(), level, message, attrs...)
}

// A summary is what has happened to a group, and where its breakers now stand.
type summary struct {
	tally
	breakers int
	states   [cb.HalfOpen + 1]int
	modes    [cb.MetricsOnly + 1]int
	examples []string
}

func logSummaries(logger *slog.Logger, summaries map[string]*summary, source Source) {
	if len(summaries) == 0 {
		return
	}
	for b := range source.Breakers() {
		if s := summaries[groupOf(b.Name())]; s != nil {
			s.count(b)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(summaries)) {
		summaries[name].log(logger, name)
	}
}

func (s *summary) count(b *cb.Breaker) {
	state := b.State()
	s.breakers++
	s.states[state]++
	s.modes[b.Mode()]++
	if state != cb.Closed && len(s.examples) < maxExamples {
		s.examples = append(s.examples, b.Name())
	}
}

func (s *summary) log(logger *slog.Logger, name string) {
	level, message := slog.LevelWarn, "breakers unhealthy"
	if s.states[cb.Closed] == s.breakers {
		if s.folded == 0 && s.closed+s.modeChanges > 0 {
			// The outage's end has had a line of its own.
			return
		}
		level, message = slog.LevelInfo, "breakers closed"
		if s.opened > 0 {
			level = slog.LevelWarn
		}
	}
	attrs := []slog.Attr{slog.String("group", name), slog.Int("breakers", s.breakers)}
	count := func(key string, n int) {
		if n > 0 {
			attrs = append(attrs, slog.Int(key, n))
		}
	}
	count("open", s.states[cb.Open])
	count("half_open", s.states[cb.HalfOpen])
	count("forced_open", s.modes[cb.ForcedOpen])
	count("disabled", s.modes[cb.Disabled])
	count("metrics_only", s.modes[cb.MetricsOnly])
	count("opened", s.opened)
	count("reopened", s.reopened)
	count("closed", s.closed)
	count("mode_changes", s.modeChanges)
	if s.reason != "" {
		attrs = append(attrs, slog.String("reason", string(s.reason)))
	}
	if len(s.examples) > 0 {
		attrs = append(attrs, slog.Any("examples", s.examples))
	}
	logger.LogAttrs(context.Background(), level, message, attrs...)
}
