package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// runProgress is a bar that stays hidden unless the runs take a while.
type runProgress struct {
	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	runs    float64
	showsAt time.Time
	shown   bool
}

const stepsPerRun = 1000

func newRunProgress(w io.Writer, runs int) *runProgress {
	// A log keeps every redrawing, so it gets few.
	every := 5 * time.Second
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		every = 100 * time.Millisecond
	}
	return &runProgress{
		showsAt: time.Now().Add(max(every, time.Second)),
		bar: progressbar.NewOptions64(int64(runs)*stepsPerRun,
			progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("simulating"),
			progressbar.OptionThrottle(every), progressbar.OptionSetPredictTime(false), progressbar.OptionClearOnFinish()),
	}
}

func (p *runProgress) add(runs float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs += runs
	if time.Now().After(p.showsAt) {
		p.shown = true
		_ = p.bar.Set64(int64(p.runs * stepsPerRun)) // Results matter more than a broken bar.
	}
}

func (p *runProgress) clear() {
	if p.shown {
		_ = p.bar.Clear()
	}
}
