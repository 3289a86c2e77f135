package fuzz

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	seed    = flag.Uint64("seed", 1, "seed for the random stories, histories and stress")
	stories = flag.Int("stories", 1200, "how many random stories TestModelSeeded plays; other tests play a share of that")
)

// A story is steps, each a verb and its arguments.
type story [][]string

func (s *story) add(words ...any) { *s = append(*s, strings.Fields(fmt.Sprintln(words...))) }

func (s story) String() string {
	var text strings.Builder
	for _, step := range s {
		text.WriteString(strings.Join(step, " ") + "\n")
	}
	return text.String()
}

func readStory(text string) (s story) {
	for line := range strings.Lines(text) {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" {
			s.add(line)
		}
	}
	return s
}

// A player takes each step on the product and on the model. It panics with a
// disagreement if they differ, or with nonsense if it cannot read the step.
type player interface {
	play(verb string, args *words)
}

type (
	disagreement struct{ error }
	nonsense     struct{ error }
)

func agree[T comparable](what string, got, want T) {
	if got != want {
		disagree(what, got, want)
	}
}

func agreeOnAll[T comparable](what string, got, want []T) {
	if !slices.Equal(got, want) {
		disagree(what, got, want)
	}
}

func disagree[T any](what string, got, want T) {
	panic(disagreement{fmt.Errorf("%s is %+v\n  want %+v", what, got, want)})
}

func nonsensef(format string, args ...any) nonsense { return nonsense{fmt.Errorf(format, args...)} }

// words are the arguments that a step has yet to read.
type words []string

func (w *words) next() string {
	if len(*w) == 0 {
		panic(nonsensef("an argument is missing"))
	}
	first := (*w)[0]
	*w = (*w)[1:]
	return first
}

func (w *words) int() int                { return sensible(strconv.Atoi(w.next())) }
func (w *words) float() float64          { return sensible(strconv.ParseFloat(w.next(), 64)) }
func (w *words) duration() time.Duration { return sensible(time.ParseDuration(w.next())) }

// pattern reads the remaining words as names from a table, where name*3 is three of them.
func pattern[T any](w *words, table map[string]T) (all []T) {
	for len(all) == 0 || len(*w) > 0 {
		name, times, repeated := strings.Cut(w.next(), "*")
		n := 1
		if repeated {
			n = sensible(strconv.Atoi(times))
		}
		all = append(all, slices.Repeat([]T{lookUp(table, name)}, n)...)
	}
	return all
}

func lookUp[T any](table map[string]T, name string) T {
	v, ok := table[name]
	if !ok {
		panic(nonsensef("%q is unknown", name))
	}
	return v
}

func sensible[T any](v T, err error) T {
	if err != nil {
		panic(nonsense{err})
	}
	return v
}

// A world is a story's time. Every story runs in a synctest bubble, where the
// system's clock stands still between steps and timers ring on time. That also
// makes the moment at which a counter spreads to stripes repeatable.
type world struct {
	now time.Time
	// given is set if the product reads now, and not the bubble's clock.
	given bool
}

func (w *world) clock() time.Time { return w.now }

func (w *world) wait(d time.Duration) {
	if d <= 0 {
		return
	}
	w.now = w.now.Add(d)
	if !w.given {
		time.Sleep(d)
		synctest.Wait()
	}
}

// dice turn a fuzzer's input into choices. Once it runs out, they choose the first.
type dice []byte

func seededDice(n int) *dice {
	r := rand.New(rand.NewPCG(*seed, uint64(n)))
	d := make(dice, 60+r.IntN(200))
	for i := range d {
		d[i] = byte(r.Uint32())
	}
	return &d
}

func (d *dice) roll(sides int) int {
	if len(*d) == 0 {
		return 0
	}
	n := int((*d)[0])
	*d = (*d)[1:]
	return n % sides
}

func pick[T any](d *dice, from ...T) T { return from[d.roll(len(from))] }

// maxSteps keeps one input quick, and its story's time well inside a Duration.
const maxSteps = 120

// A harness is one kind of story.
type harness struct {
	// folder is where under testdata its saved stories are.
	folder    string
	write     func(*dice) story
	newPlayer func() player
}

// run plays s. If a step goes wrong it returns the story up to there, and why.
func (h harness) run(t *testing.T, s story) (played story, err error) {
	synctest.Test(t, func(*testing.T) {
		defer func() {
			switch problem := recover().(type) {
			case nil:
			case nonsense:
				err = problem
			case disagreement:
				err = problem
			default:
				err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
			}
		}()
		p := h.newPlayer()
		for i, step := range s {
			played = s[:i+1]
			p.play(step[0], new(words(step[1:])))
		}
	})
	return played, err
}

// check fails the test with the shortest story it can find, if s goes wrong.
func (h harness) check(t *testing.T, s story) {
	t.Helper()
	s, err := h.run(t, s)
	if err == nil {
		return
	}
	for shrunk := !errors.As(err, new(nonsense)); shrunk; {
		shrunk = false
		for i := len(s) - 1; i >= 0; i = min(i, len(s)) - 1 {
			for _, simpler := range s.simplerAt(i) {
				if played, still := h.run(t, simpler); reflect.TypeOf(still) == reflect.TypeOf(err) {
					s, err, shrunk = played, still, true
					break
				}
			}
		}
	}
	t.Fatalf("to replay this story, save it as fuzz/testdata/%s/NAME.txt\n\n%s# %s",
		h.folder, s, strings.ReplaceAll(err.Error(), "\n", "\n# "))
}

// simplerAt returns s without step i, without one of its words, or with one of
// its numbers lowered.
func (s story) simplerAt(i int) []story {
	with := func(steps ...[]string) story { return slices.Concat(s[:i], steps, s[i+1:]) }
	simpler, step := []story{with()}, s[i]
	for j := 1; j < len(step); j++ {
		simpler = append(simpler, with(slices.Concat(step[:j], step[j+1:])))
		if n, err := strconv.Atoi(step[j]); err == nil && n > 1 {
			for _, lower := range []int{n / 2, n - 1 - n/8} {
				simpler = append(simpler, with(slices.Concat(step[:j], []string{strconv.Itoa(lower)}, step[j+1:])))
			}
		}
	}
	return simpler
}

func (h harness) checkSaved(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("testdata", h.folder, "*.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			played, err := h.run(t, readStory(string(text)))
			require.NoError(t, err, "at the last step of\n%s", played)
		})
	}
}

func (h harness) checkSeeded(t *testing.T, count int) {
	for n := range count {
		h.check(t, h.write(seededDice(n)))
	}
}

func (h harness) fuzz(f *testing.F) {
	for n := range 20 {
		f.Add([]byte(*seededDice(-1 - n)))
	}
	f.Fuzz(func(t *testing.T, input []byte) { h.check(t, h.write(new(dice(input)))) })
}
