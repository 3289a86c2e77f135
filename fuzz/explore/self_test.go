//go:build quickbreak_explore

package explore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// Two actors of two steps and a mark each have C(6, 3) interleavings.
func TestExhaustReachesEveryInterleaving(t *testing.T) {
	for preemptions, want := range map[int]int{0: 2, 1: 6, 2: 14, 4: 20} {
		orders := map[string]bool{}
		s := Search{Trial: func(m *Machine) {
			order := ""
			actor := func(name string) func() {
				return func() {
					for range 3 {
						m.Mark()
						order += name
					}
				}
			}
			m.Race(actor("a"), actor("b"))
			orders[order] = true
		}}
		require.NoError(t, s.Exhaust(preemptions))
		assert.Len(t, orders, want, "with %d preemptions", preemptions)
	}
}

func TestPruningLosesNoHistory(t *testing.T) {
	compared := map[string]bool{"count-window-fills": true, "two-find-the-wait-over": true, "three-want-two-slots": true}
	for _, p := range programs {
		if !compared[p.Name] && (!*deep || len(p.Actors) > 2) {
			continue
		}
		explore := func(unpruned bool) (map[string]bool, int) {
			histories := map[string]bool{}
			s := p.Search(Pinned)
			s.Unpruned, s.Trial = unpruned, func(m *Machine) { histories[summary(p.run(m))] = true }
			pass(t, s.Exhaust(2))
			return histories, s.Runs
		}
		all, allRuns := explore(true)
		kept, keptRuns := explore(false)
		assert.Equal(t, all, kept, p.Name)
		assert.Less(t, keptRuns, allRuns, p.Name)
		t.Logf("%s: %d histories, from %d schedules of %d", p.Name, len(kept), keptRuns, allRuns)
	}
}

func summary(h *history) string {
	var text strings.Builder
	for _, c := range h.calls {
		fmt.Fprintln(&text, c.name, c.begin, c.end, c.to, c.admitted, c.probe)
	}
	for _, p := range h.periods {
		fmt.Fprintln(&text, p.begin, p.State, p.Reason, p.until)
	}
	s := h.peek()
	fmt.Fprintln(&text, s.Window, s.Streak, s.Total)
	return text.String()
}

func TestFreezeFindsASpinLock(t *testing.T) {
	s := Search{Trial: func(m *Machine) {
		var lock atom.Word
		locked := calls(m, func() {
			for !lock.CompareAndSwap(0, 1) {
				lock.Load()
			}
			lock.Store(0)
		})
		m.Race(locked, locked)
	}}
	require.NoError(t, s.Run(nil))
	require.ErrorContains(t, s.Freeze(2), "promise 6: b cannot finish")
}

func TestAStoryReplays(t *testing.T) {
	trials["two-bump-one-word"] = func(m *Machine) {
		var w atom.Word
		bump := calls(m, func() { w.Bump() })
		m.Race(bump, bump)
		expect(m, "the word", w.Load(), 2)
	}
	defer delete(trials, "two-bump-one-word")

	s, noisy := find(t, "two-bump-one-word/pinned/0a,2b,3b,90A")
	var story *Story
	require.ErrorAs(t, s.Run(noisy), &story)
	assert.Equal(t, "two-bump-one-word/pinned/2b", story.Replay)
	assert.ErrorContains(t, story, "the word: got 1, want 2\n\n      0s  a:   is paused in")

	s, schedule := find(t, story.Replay)
	assert.EqualError(t, s.Run(schedule), story.Error())
}

func TestAGeneratedProgramIsFoundByItsName(t *testing.T) {
	for _, input := range randomInputs(200) {
		p, on, schedule := Generate(input)
		again, sameSchedule := find(t, fmt.Sprintf("%s/%s/%v", p.Name, on.Name, schedule))
		require.Equal(t, schedule, sameSchedule)
		want, err := p.Search(on).run(schedule, 0)
		pass(t, err)
		got, err := again.run(schedule, 0)
		pass(t, err)
		require.Len(t, got, len(want))
	}
}

func TestParseScheduleRefusesNonsense(t *testing.T) {
	for _, text := range []string{"a", "12", "3z", "1a,,x"} {
		_, err := ParseSchedule(text)
		assert.ErrorContains(t, err, "want a step and an actor", text)
	}
}
