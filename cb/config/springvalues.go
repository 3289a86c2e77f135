package config

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A springValue has the one of number, time and word that its key takes. A switch
// is the number 0 or 1.
type springValue struct {
	line   int
	number float64
	time   time.Duration
	word   string
}

// A springKey is one setting of Resilience4j's.
type springKey struct {
	name, want string
	parse      func(string) (springValue, bool)
	// ignored, if parse is nil, says why the key has no effect.
	ignored string
}

func numberKey(name string, low, high float64) springKey {
	want := fmt.Sprintf("a number from %v to %v", low, high)
	return springKey{name: name, want: want, parse: func(text string) (springValue, bool) {
		f, ok := parseNumber(text)
		return springValue{number: f}, ok && f >= low && f <= high
	}}
}

// A leading zero is refused because Spring reads 010 as 8.
func countKey(name string, low, high int) springKey {
	want := fmt.Sprintf("a whole number from %d to %d", low, high)
	return springKey{name: name, want: want, parse: func(text string) (springValue, bool) {
		n, ok := parseCount(text)
		return springValue{number: float64(n)}, ok && n >= low && n <= high && (n < 8 || text[0] != '0')
	}}
}

func timeKey(name string, least time.Duration) springKey {
	want := fmt.Sprintf("a time of at least %v as Spring writes it, such as 1500 (milliseconds), 1500ms, 90s or PT1.5S", least)
	return springKey{name: name, want: want, parse: func(text string) (springValue, bool) {
		d, ok := parseSpringDuration(text)
		return springValue{time: d}, ok && d >= least
	}}
}

func switchKey(name string) springKey {
	return springKey{name: name, want: aSwitch.want, parse: func(text string) (v springValue, ok bool) {
		on, ok := parseSwitch(text)
		if on {
			v.number = 1
		}
		return v, ok
	}}
}

func choiceKey(name string, choices ...string) springKey {
	return springKey{name: name, want: "one of " + strings.Join(choices, ", "), parse: func(text string) (springValue, bool) {
		i := slices.IndexFunc(choices, func(choice string) bool { return relax(choice) == relax(text) })
		return springValue{word: choices[max(i, 0)]}, i >= 0
	}}
}

func ignoredKeys(why string, names ...string) (keys []springKey) {
	for _, name := range names {
		keys = append(keys, springKey{name: name, ignored: why})
	}
	return keys
}

var (
	simpleDuration = regexp.MustCompile(`^([+-]?\d+)(ns|us|ms|s|m|h|d)?$`)
	isoDuration    = regexp.MustCompile(`^\+?p(?:(\d+)d)?(?:t((?:\d+h)?(?:\d+m)?(?:\d+(?:[.,]\d{0,9})?s)?))?$`)
)

func parseSpringDuration(text string) (time.Duration, bool) {
	text = strings.ToLower(text)
	days, rest := "0", "0"
	if m := simpleDuration.FindStringSubmatch(text); m != nil && m[2] == "d" {
		days = m[1]
	} else if m != nil {
		rest = m[1] + cmp.Or(m[2], "ms")
	} else if m = isoDuration.FindStringSubmatch(text); m != nil && m[1]+m[2] != "" {
		days, rest = cmp.Or(m[1], days), cmp.Or(strings.Replace(m[2], ",", ".", 1), rest)
	} else {
		return 0, false
	}
	const day = 24 * time.Hour
	n, errDays := strconv.ParseInt(days, 10, 64)
	d, errRest := time.ParseDuration(rest)
	if errDays != nil || errRest != nil || n < 0 || n > int64((math.MaxInt64-max(d, 0))/day) {
		return 0, false
	}
	return time.Duration(n)*day + d, true
}

// A springBlock is the settings of an instance or a config, by their keys' names.
type springBlock map[string]springValue

func (b springBlock) has(key string) bool { return b[key].line != 0 }

func (b springBlock) on(key string) bool { return b[key].number != 0 }

func (b springBlock) number(key string, otherwise float64) float64 {
	if b.has(key) {
		return b[key].number
	}
	return otherwise
}

func (b springBlock) count(key string, otherwise int) int {
	return int(b.number(key, float64(otherwise)))
}

func (b springBlock) time(key string, otherwise time.Duration) time.Duration {
	if b.has(key) {
		return b[key].time
	}
	return otherwise
}
