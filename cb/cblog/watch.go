package cblog

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Source is breakers to watch: a *registry.Registry, a *keyed.Set, a *keyed.Pool,
// or what One returns.
type Source interface {
	Watch(listen func(cb.Event)) (stop func())
	Breakers() iter.Seq[*cb.Breaker]
}

// One returns a single breaker as a Source, or nil if b is nil.
func One(b *cb.Breaker) Source {
	if b == nil {
		return nil
	}
	return one{b}
}

type one struct{ *cb.Breaker }

func (o one) Breakers() iter.Seq[*cb.Breaker] { return slices.Values([]*cb.Breaker{o.Breaker}) }

// Watch logs the events of source's breakers to logger, or to slog.Default if that
// is nil, until stop is called. Stop writes what is still owed, and nothing is
// written after it returns. It may be called again, but not by logger's handler.
func Watch(source Source, logger *slog.Logger, opts ...Option) (stop func(), err error) {
	if source == nil {
		return nil, errors.New("cblog: the source is nil")
	}
	s, err := newSettings(opts)
	if err != nil {
		return nil, fmt.Errorf("cblog: %w", err)
	}
	w := &watcher{settings: s, source: source, logger: cmp.Or(logger, slog.Default()), groups: map[string]*group{}}
	unwatch := source.Watch(w.listen)
	return sync.OnceFunc(func() {
		unwatch()
		w.stop()
	}), nil
}

// A watcher's listener only notes events. One writer at a time, started when
// there is work and gone when there is none, turns them into lines.
type watcher struct {
	settings
	source Source
	logger *slog.Logger
	writer sync.WaitGroup

	// mu is never held during a call to a breaker or to the logger.
	mu     sync.Mutex
	groups map[string]*group
	// lines are the events that are owed a line each: at most a burst for each group.
	lines []cb.Event
	// timer ends the interval. It is nil while there are no groups.
	timer                    *time.Timer
	ticked, writing, stopped bool
}

func (w *watcher) listen(e cb.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	name := groupOf(e.Name)
	g := w.groups[name]
	if g == nil {
		g = new(group)
		w.groups[name] = g
	}
	if g.note(e, w.burst) {
		w.lines = append(w.lines, e)
		w.wake()
	}
	if w.timer == nil {
		w.timer = time.AfterFunc(w.interval, w.tick)
	}
}

func (w *watcher) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped {
		w.ticked = true
		w.wake()
	}
}

func (w *watcher) stop() {
	w.mu.Lock()
	w.stopped = true
	if w.timer != nil {
		w.timer.Stop()
	}
	w.wake()
	w.mu.Unlock()
	w.writer.Wait()
}

// wake starts the writer unless it is running. The caller holds mu.
func (w *watcher) wake() {
	if !w.writing {
		w.writing = true
		w.writer.Go(w.write)
	}
}

func (w *watcher) write() {
	for {
		lines, summaries, found := w.take()
		if !found {
			return
		}
		for _, e := range lines {
			logEvent(w.logger, e)
		}
		logSummaries(w.logger, summaries, w.source)
	}
}

// take hands the writer its work. If there is none, the writer has stepped down.
func (w *watcher) take() (lines []cb.Event, summaries map[string]*summary, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lines, w.lines = w.lines, nil
	if w.ticked || w.stopped {
		summaries = w.endInterval()
	}
	w.writing = len(lines)+len(summaries) > 0
	return lines, summaries, w.writing
}

// endInterval returns the summaries that are due, which after stop is all of them.
func (w *watcher) endInterval() map[string]*summary {
	w.ticked = false
	summaries := map[string]*summary{}
	for name, g := range w.groups {
		if g.tick() || w.stopped && g.news() {
			summaries[name] = &summary{tally: g.sumUp()}
		}
		if g.over() {
			delete(w.groups, name)
		}
	}
	if len(w.groups) == 0 || w.stopped {
		w.timer = nil
	} else {
		w.timer.Reset(w.interval)
	}
	return summaries
}
