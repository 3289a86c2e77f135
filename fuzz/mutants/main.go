// Command mutants plants known bugs in bucket, ring and cb, one at a time, and
// shows which harness catches each. It fails if one survives.
//
//	go run ./fuzz/mutants [-run regexp] [-all] [-list]
//
// A bug is applied with go test -overlay, so no source file is ever changed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func main() {
	only := flag.String("run", "", "plant only the bugs whose names match this regular expression")
	all := flag.Bool("all", false, "try every harness, and not only up to the first that catches the bug")
	list := flag.Bool("list", false, "list the bugs, and plant none")
	flag.Parse()

	chosen, err := choose(*only)
	switch {
	case err != nil:
	case *list:
		for _, m := range chosen {
			fmt.Printf("%-34s %-24s %s\n", m.name, m.file, m.expected.name)
		}
	default:
		err = hunt(os.Stdout, chosen, harnesses, *all)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func choose(pattern string) ([]mutant, error) {
	matches, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return !matches.MatchString(m.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no bug's name matches %q; see -list", pattern)
	}
	return chosen, nil
}

func moduleRoot() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/quickbreak-go/quickbreak").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("run this inside the repository: %w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// hunt plants each bug, and tries the harness that should catch it before the rest.
func hunt(out io.Writer, bugs []mutant, among []*harness, all bool) error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	l := lab{root: root, scratch: scratch, sound: map[string]bool{}}
	var survivors []string
	for _, m := range bugs {
		rest := slices.DeleteFunc(slices.Clone(among), func(h *harness) bool { return h == m.expected })
		catches, err := l.try(m, slices.Insert(rest, 0, m.expected), all)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		if len(catches) == 0 {
			survivors, catches = append(survivors, m.name), []string{"SURVIVED"}
		}
		fmt.Fprintf(out, "%-34s %s\n", m.name, strings.Join(catches, "; "))
	}
	fmt.Fprintf(out, "%d of %d caught\n", len(bugs)-len(survivors), len(bugs))
	if len(survivors) > 0 {
		return errors.New("no harness catches " + strings.Join(survivors, ", "))
	}
	return nil
}
