package demo

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/quickbreak-go/quickbreak/cb"
)

// columns is the width of the bars, so that a row fits 80 characters.
const columns = 52

var (
	phaseMarks = map[Phase]string{Healthy: "█", Hanging: "▒", Failing: "░", Recovered: "█"}
	stateMarks = map[cb.State]string{cb.Closed: "█", cb.HalfOpen: "▒", cb.Open: "░"}
	// Good is green, doubtful is yellow and bad is red.
	markColors = map[string]int{"█": 32, "▒": 33, "░": 31}
)

// Timeline shows the dependency and the breaker as time passes: as two growing
// bars on a terminal, and elsewhere as a line for each change.
type Timeline struct {
	out      io.Writer
	terminal bool
	length   time.Duration
	start    time.Time
	stop     func()

	mu     sync.Mutex
	phase  string
	state  cb.State
	probed bool
	phases []string
	states []string
}

// NewTimeline follows b, from now until Close, for a run of the given length.
func NewTimeline(out io.Writer, b *cb.Breaker, length time.Duration) *Timeline {
	file, ok := out.(*os.File)
	t := &Timeline{out: out, terminal: ok && term.IsTerminal(int(file.Fd())), length: length, start: time.Now()}
	if t.terminal {
		fmt.Fprintf(out, "%s healthy, closed   %s hanging, half-open   %s failing, open\n\n\n\n", paint("█"), paint("▒"), paint("░"))
	}
	t.stop = b.Watch(t.transition)
	return t
}

// Length returns the length of the run.
func (t *Timeline) Length() time.Duration { return t.length }

// Close stops following the breaker.
func (t *Timeline) Close() { t.stop() }

func (t *Timeline) transition(e cb.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.state, t.probed = e.To, t.probed || e.To == cb.HalfOpen
	if !t.terminal {
		fmt.Fprintf(t.out, "%5.1fs  breaker     %v (%s)\n", e.At.Sub(t.start).Seconds(), e.To, e.Reason)
	}
}

// Show brings the timeline up to date.
func (t *Timeline) Show(elapsed time.Duration, phase Phase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.terminal && t.phase != phase.String() {
		fmt.Fprintf(t.out, "%5.1fs  dependency  %v\n", time.Since(t.start).Seconds(), phase)
	}
	t.phase = phase.String()
	for t.terminal && len(t.phases) <= int(elapsed*columns/t.length) {
		// Probing is often over within a column, and would not be seen.
		shown := t.state
		if t.probed {
			shown, t.probed = cb.HalfOpen, false
		}
		t.phases, t.states = append(t.phases, paint(phaseMarks[phase])), append(t.states, paint(stateMarks[shown]))
		const upTwoRows, clearRest = "\x1b[2A", "\x1b[K"
		fmt.Fprintf(t.out, "%sdependency  %s %v%s\nbreaker     %s %v%s\n",
			upTwoRows, strings.Join(t.phases, ""), phase, clearRest, strings.Join(t.states, ""), t.state, clearRest)
	}
}

func paint(mark string) string {
	if os.Getenv("NO_COLOR") != "" {
		return mark
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", markColors[mark], mark)
}
