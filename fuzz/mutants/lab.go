package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A harness is some of one package's tests.
type harness struct {
	name, pkg, tags, tests string
}

const exploring = "quickbreak_explore"

var (
	exhaustive = &harness{"explorer", "./fuzz/explore", exploring, "TestExhaustive|TestBucketAndRingAlone"}
	random     = &harness{"random schedules", "./fuzz/explore", exploring, "TestRandomSchedules"}
	frozen     = &harness{"frozen actors", "./fuzz/explore", exploring, "TestFrozenActors"}
	counted    = &harness{"counted steps", "./fuzz/explore", exploring, "TestCost|TestALateTimer"}
	model      = &harness{"model", "./fuzz", "", "TestModel|TestWindow"}
	porcupine  = &harness{"porcupine", "./fuzz", "", "TestLinearizable"}
	stress     = &harness{"stress", "./fuzz", "", "TestStress"}

	harnesses = []*harness{exhaustive, random, frozen, counted, model, porcupine, stress}
)

// A mutant is a bug: a piece of text that one file has once, and what replaces it.
type mutant struct {
	name          string
	expected      *harness
	file          string
	find, replace string
}

// apply returns the file with the bug in it.
func (m mutant) apply(root string) (string, error) {
	source, err := os.ReadFile(filepath.Join(root, m.file))
	if err != nil {
		return "", err
	}
	// A checkout may have changed the line endings.
	text := strings.ReplaceAll(string(source), "\r\n", "\n")
	if n := strings.Count(text, m.find); n != 1 {
		return "", fmt.Errorf("%s has %q %d times, want once", m.file, m.find, n)
	}
	return strings.Replace(text, m.find, m.replace, 1), nil
}

// A lab runs harnesses on the module at root.
type lab struct {
	root, scratch string
	// sound has the tests that are known to pass with no bug planted.
	sound map[string]bool
}

// try returns the first of the harnesses that catches m, or all that do.
func (l lab) try(m mutant, order []*harness, all bool) (catches []string, err error) {
	overlay, err := l.plant(m)
	if err != nil {
		return nil, err
	}
	for _, h := range order {
		failed, err := l.test(h, h.tests, "-overlay", overlay)
		if err != nil {
			return nil, err
		}
		if failed == "" {
			continue
		}
		if err := l.vouch(h, failed); err != nil {
			return nil, err
		}
		if catches = append(catches, h.name+": "+failed); !all {
			break
		}
	}
	return catches, nil
}

func (l lab) plant(m mutant) (overlay string, err error) {
	text, err := m.apply(l.root)
	if err != nil {
		return "", err
	}
	planted, overlay := filepath.Join(l.scratch, "planted.go"), filepath.Join(l.scratch, "overlay.json")
	spec, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(l.root, m.file): planted}})
	return overlay, errors.Join(err, os.WriteFile(planted, []byte(text), 0o600), os.WriteFile(overlay, spec, 0o600))
}

// vouch makes sure that a failure was the bug's doing.
func (l lab) vouch(h *harness, failed string) error {
	tests, _, _ := strings.Cut(failed, "/")
	if failed == crashed {
		tests = h.tests
	}
	if l.sound[tests] {
		return nil
	}
	failed, err := l.test(h, tests)
	if failed != "" {
		return fmt.Errorf("%s fails with no bug planted", failed)
	}
	l.sound[tests] = true
	return err
}

const crashed = "a crash"

var (
	failure = regexp.MustCompile(`--- FAIL: (\S+)`)
	crash   = regexp.MustCompile(`(?m)^(panic|fatal error): `)
)

// test returns the name of the test that fails, if one does. A build that fails
// or runs out of time has caught nothing, and is an error.
func (l lab) test(h *harness, tests string, flags ...string) (string, error) {
	args := append([]string{"test", "-vet=off", "-failfast", "-timeout=3m", "-tags=" + h.tags, "-run=" + tests}, flags...)
	cmd := exec.Command("go", append(args, h.pkg)...)
	cmd.Dir = l.root
	out, err := cmd.CombinedOutput()
	switch names := failure.FindAllSubmatch(out, -1); {
	case err == nil:
		return "", nil
	case names != nil:
		return string(names[len(names)-1][1]), nil
	case crash.Match(out) && !bytes.Contains(out, []byte("test timed out")):
		return crashed, nil
	}
	return "", fmt.Errorf("%s: %w\n%s", h.name, err, out)
}
