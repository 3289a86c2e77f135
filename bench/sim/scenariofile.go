package sim

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxScenarioBytes = 1 << 20

//go:embed scenarios
var builtinFiles embed.FS

// BuiltinNames lists the scenarios that Builtin knows.
func BuiltinNames() []string {
	return []string{"outage", "hang", "brownout", "quiet", "blips", "burst", "noise",
		"collapse", "retries", "fleet", "shards", "overload"}
}

// BuiltinFile returns a built-in scenario's YAML, as a start for one's own.
func BuiltinFile(name string) ([]byte, error) {
	text, err := builtinFiles.ReadFile("scenarios/" + strings.ToLower(name) + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no scenario is called %q; there are %s", name, strings.Join(BuiltinNames(), ", "))
	}
	return text, nil
}

// Builtin returns a fresh copy of a built-in scenario.
func Builtin(name string) (*Scenario, error) {
	text, err := BuiltinFile(name)
	if err != nil {
		return nil, err
	}
	return ReadScenario(strings.ToLower(name), bytes.NewReader(text))
}

var (
	unknownKey = regexp.MustCompile(`field (.*) not found in type sim\.(\w+)`)
	wrongType  = regexp.MustCompile(`cannot unmarshal !!\w+ (.*)into (\S+)`)
)

// ReadScenario reads and checks a scenario of up to 1 MiB, in YAML or JSON. It has
// the given name unless it names itself, and a latency of 10 ms unless it sets one.
func ReadScenario(name string, r io.Reader) (*Scenario, error) {
	text, err := io.ReadAll(io.LimitReader(decoded(r), maxScenarioBytes+1))
	if err != nil {
		return nil, fmt.Errorf("scenario %q: %w", name, err)
	}
	if len(text) > maxScenarioBytes {
		return nil, fmt.Errorf("scenario %q: the file is over 1 MiB", name)
	}
	s := &Scenario{Name: name, Latency: Exactly(10 * time.Millisecond)}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(s); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("scenario %q: the file is empty", name)
	} else if err != nil {
		return nil, fmt.Errorf("scenario %q: %s", name, plainly(err))
	}
	var more yaml.Node
	if err := decoder.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || more.Content[0].Tag != "!!null") {
		return nil, fmt.Errorf("scenario %q: the file has a second document, want one scenario to a file", name)
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	return s, nil
}

// plainly rewords the decoder's errors, which speak of Go types.
func plainly(err error) string {
	text := strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n  ")
	text = unknownKey.ReplaceAllString(text, `a $2 has no key "$1"`)
	return wrongType.ReplaceAllStringFunc(text, func(match string) string {
		parts := wrongType.FindStringSubmatch(match)
		want := map[string]string{"float64": "a number", "int": "a whole number", "string": "text", "[]sim.Phase": "a list"}[parts[2]]
		if want == "" {
			want = "keys with values"
		}
		return "cannot read the value " + parts[1] + "as " + want
	})
}

// decoded follows a byte-order mark, and takes text without one as UTF-8.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}
