package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on one source.
const (
	maxBytes = 16 << 20
	// maxVariety bounds its implementations, its core counts and its units, each.
	maxVariety = 1024
)

// A record is one line of results.
type record struct {
	key    caseKey
	impl   string
	cores  int
	values []benchfmt.Value
}

// ReadFile is Read for the file at path.
func (r *Results) ReadFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return r.Read(path, f)
}

// Read adds up to 16 MiB of the output of go test -bench, which name stands for in
// errors. It adds nothing if any result is malformed or failed, if there is
// none, or if they come from more than one machine.
func (r *Results) Read(name string, in io.Reader) error {
	text, err := readText(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s := source{settings: map[string]string{}, impls: map[string]bool{}, units: map[string]bool{}, cores: map[int]bool{}}
	maps.Copy(s.settings, r.settings)
	reader := benchfmt.NewReader(strings.NewReader(text), name)
	for reader.Scan() {
		switch line := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			return line
		case *benchfmt.Result:
			if err := s.take(line); err != nil {
				_, number := line.Pos()
				return fmt.Errorf("%s:%d: %w", name, number, err)
			}
		}
	}
	if err := reader.Err(); err != nil {
		return err
	}
	if len(s.records) == 0 {
		return fmt.Errorf("%s: no benchmark results; want the text that go test -bench prints", name)
	}
	r.settings = s.settings
	for _, line := range s.records {
		r.add(line)
	}
	return nil
}

var (
	// Output that has been pasted somewhere is often indented.
	indented = regexp.MustCompile(`^(Benchmark|(goos|goarch|pkg|cpu|toolchain):)`)
	plain    = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\uFEFF", "")
)

func readText(in io.Reader) (string, error) {
	// PowerShell saves redirected output as UTF-16.
	raw, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(raw) > maxBytes:
		return "", fmt.Errorf("longer than the limit of %d MiB", maxBytes>>20)
	}
	var text strings.Builder
	for line := range strings.Lines(plain.Replace(string(raw))) {
		if _, failed, found := strings.Cut(line, "--- FAIL:"); found {
			return "", fmt.Errorf("the run failed at %s", strings.TrimSpace(failed))
		}
		if trimmed := strings.TrimSpace(line); indented.MatchString(trimmed) {
			line = trimmed + "\n"
		}
		text.WriteString(line)
	}
	return text.String(), nil
}

// A source is the results of one Read, until all of them have proved good.
type source struct {
	records      []record
	settings     map[string]string
	impls, units map[string]bool
	cores        map[int]bool
}

func (s *source) take(result *benchfmt.Result) error {
	for _, key := range []string{"goos", "goarch", "cpu"} {
		known, value := s.settings[key], result.GetConfig(key)
		if known != "" && value != "" && known != value {
			return fmt.Errorf("%s is %q, but %q in earlier results; times from different machines cannot be pooled", key, value, known)
		}
		s.settings[key] = cmp.Or(value, known)
	}
	s.settings["toolchain"] = cmp.Or(result.GetConfig("toolchain"), s.settings["toolchain"])

	line := newRecord(result)
	for i := range line.values {
		// The reader puts every time in seconds, except a time of 0.
		v := &line.values[i]
		v.Value, v.Unit = benchunit.Tidy(v.Value, v.Unit)
		if (!(v.Value >= 0) || math.IsInf(v.Value, 1)) && isTime(v.Unit) {
			return errors.New("a time is negative, infinite or not a number")
		}
		s.units[v.Unit] = true
	}
	s.impls[line.impl], s.cores[line.cores] = true, true
	if max(len(s.impls), len(s.cores), len(s.units)) > maxVariety {
		return fmt.Errorf("more than %d implementations, core counts or units", maxVariety)
	}
	s.records = append(s.records, line)
	return nil
}

func newRecord(result *benchfmt.Result) record {
	base, parts := result.Name.Parts()
	name, line := slices.Clone(base), record{cores: 1, values: slices.Clone(result.Values)}
	for _, part := range parts {
		if impl, ok := bytes.CutPrefix(part, []byte("/impl=")); ok {
			line.impl = string(impl)
		} else if cores, err := strconv.Atoi(string(part[1:])); part[0] == '-' && err == nil {
			line.cores = cores
		} else {
			name = append(name, part...)
		}
	}
	// A package's peers folder adds implementations to that package's cases.
	line.key = caseKey{strings.TrimSuffix(result.GetConfig("pkg"), "/peers"), string(name)}
	return line
}
