//go:build quickbreak_explore

package explore

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// A Story is a run that failed, with as few switches as still make it fail.
type Story struct {
	Fault    error
	Schedule Schedule
	// Replay is the value for the tests' -replay flag.
	Replay string
	lines  []string
}

func (s *Story) Error() string {
	return fmt.Sprintf("%v\n\n%s\n\ngo test -tags quickbreak_explore ./fuzz/explore -run TestReplay -replay %s",
		s.Fault, strings.Join(s.lines, "\n"), s.Replay)
}

// Tell adds a line about the running actor to the story, if one is being told.
func (m *Machine) Tell(format string, args ...any) {
	if m.story != nil {
		line := fmt.Sprintf("%8v  %s: ", m.now, nameOf(m.running.id)) + fmt.Sprintf(format, args...)
		m.story.lines = append(m.story.lines, line)
	}
}

// tell shortens a schedule that fails, and runs it again with a narrator.
func (s *Search) tell(schedule Schedule) *Story {
	narrate := func(schedule Schedule) *Story {
		story := &Story{Schedule: schedule, Replay: fmt.Sprintf("%s/%s/%v", s.Name, s.Hardware.Name, schedule)}
		m := Machine{hardware: s.Hardware, schedule: schedule, story: story}
		m.run(s.Trial)
		story.Fault = m.fault
		return story
	}
	story := narrate(schedule)
	for i := len(schedule) - 1; i >= 0; i-- {
		if shorter := narrate(slices.Delete(slices.Clone(story.Schedule), i, i+1)); shorter.Fault != nil {
			story = shorter
		}
	}
	return story
}

// site names the innermost three functions of the library that the caller is in.
func site() string {
	var callers [32]uintptr
	var names []string
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more && len(names) < 3; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := path.Base(frame.Function)
		if pkg, _, _ := strings.Cut(name, "."); slices.Contains([]string{"cb", "ring", "bucket", "clock"}, pkg) {
			names = append(names, fmt.Sprintf("%s (%s:%d)", name[strings.LastIndex(name, ".")+1:], path.Base(frame.File), frame.Line))
		}
	}
	if names == nil {
		return "its own code"
	}
	return strings.Join(names, " < ")
}
