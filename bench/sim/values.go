package sim

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// maxTime bounds every time in a workload, far below where sums would overflow.
const maxTime = 365 * 24 * time.Hour

// Span is a time that is drawn at random from Min to Max. In YAML it is "2s",
// "30s..90s" or "30ms..3s log".
type Span struct {
	Min, Max time.Duration
	// Log draws the logarithm evenly, in place of the time itself.
	Log bool
}

// Exactly returns the Span that is always d.
func Exactly(d time.Duration) Span { return Span{Min: d, Max: d} }

// at returns the time at quantile q.
func (s Span) at(q float64) time.Duration {
	if s.Log {
		return time.Duration(float64(s.Min) * math.Pow(float64(s.Max)/float64(s.Min), q))
	}
	return s.Min + time.Duration(q*float64(s.Max-s.Min))
}

func (s Span) check(key string) error {
	switch {
	case s.Min < 0 || s.Max < s.Min || s.Max > maxTime:
		return fmt.Errorf("%s is %v..%v, want times from 0 to a year, the shorter first", key, s.Min, s.Max)
	case s.Log && s.Min == 0:
		return fmt.Errorf("%s starts at 0, want more than that on a log scale", key)
	}
	return nil
}

// UnmarshalYAML reads one time, or two with ".." between and "log" after them.
func (s *Span) UnmarshalYAML(node *yaml.Node) error {
	text, log := strings.CutSuffix(squeeze(node.Value), "log")
	from, to, ranged := strings.Cut(text, "..")
	if !ranged {
		to = from
	}
	shortest, err1 := time.ParseDuration(from)
	longest, err2 := time.ParseDuration(to)
	if err1 != nil || err2 != nil {
		return badValue(node, `a time with its unit such as 250ms, or a range such as 30s..90s`)
	}
	*s = Span{Min: shortest, Max: longest, Log: log}
	return nil
}

// Share is a fraction from 0 to 1. In YAML it is 0.7 or 70%.
type Share float64

func (s Share) check(key string) error {
	if !(s >= 0 && s <= 1) {
		return fmt.Errorf("%s is %v, want a fraction from 0 to 1, or a percentage with its %% sign", key, s)
	}
	return nil
}

// UnmarshalYAML reads a fraction or a percentage.
func (s *Share) UnmarshalYAML(node *yaml.Node) error {
	text, percent := strings.CutSuffix(squeeze(node.Value), "%")
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return badValue(node, "a share such as 0.7 or 70%")
	}
	if percent {
		f /= 100
	}
	*s = Share(f)
	return nil
}

func badValue(node *yaml.Node, want string) error {
	return fmt.Errorf("line %d: cannot read %q, want %s", node.Line, node.Value, want)
}

// squeeze drops white space and upper case.
func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }
