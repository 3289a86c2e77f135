package config

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A notation is how one type of value is written.
type notation[T any] struct {
	want   string
	parse  func(string) (T, bool)
	format func(T) string
}

var (
	aCount    = notation[int]{"a whole number such as 1000", orOff(parseCount), strconv.Itoa}
	aNumber   = notation[float64]{"a number such as 1.5", orOff(parseNumber), formatNumber}
	aFraction = notation[float64]{"a fraction such as 0.25 or 25%", orOff(parseFraction), formatNumber}
	aDuration = notation[time.Duration]{"a time with its unit, such as 250ms, 1.5s or 2m", orOff(parseDuration), time.Duration.String}
	aSwitch   = notation[bool]{"true or false", parseSwitch, strconv.FormatBool}
	aMode     = notation[cb.Mode]{"auto, forced-open, disabled or metrics-only", parseMode, cb.Mode.String}
)

// orOff lets "off" stand for zero.
func orOff[T any](parse func(string) (T, bool)) func(string) (T, bool) {
	return func(text string) (zero T, ok bool) {
		if strings.EqualFold(text, "off") || strings.EqualFold(text, "false") {
			return zero, true
		}
		return parse(text)
	}
}

// thousands matches what some would read as a grouped number: 1.000 is 1 or 1000.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)

func parseCount(text string) (int, bool) {
	f, ok := parseNumber(text)
	if !ok || f != math.Trunc(f) || math.Abs(f) > math.MaxInt32 || thousands.MatchString(text) {
		return 0, false
	}
	return int(f), true
}

func parseNumber(text string) (float64, bool) {
	f, err := strconv.ParseFloat(text, 64)
	return f + 0, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) // Adding 0 turns −0 into 0.
}

func formatNumber(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func parseFraction(text string) (float64, bool) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		f, ok := parseNumber(strings.TrimSpace(percent))
		return fromPercent(f), ok
	}
	return parseNumber(text)
}

// fromPercent shifts the decimal point, as dividing 33.3 by 100 does not give 0.333.
func fromPercent(percent float64) float64 {
	f, _ := parseNumber(formatNumber(percent) + "e-2")
	return f
}

// unitGap matches the space in "250 ms" and "1m 30s", but not that in "1 5s".
var unitGap = regexp.MustCompile(`[\s\p{Zs}]*([a-zµ]+)[\s\p{Zs}]*`)

func parseDuration(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(text)
	if err != nil {
		d, err = time.ParseDuration(unitGap.ReplaceAllString(strings.ToLower(text), "$1"))
	}
	return d, err == nil
}

func parseSwitch(text string) (on, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

func parseMode(text string) (cb.Mode, bool) {
	for m := cb.Auto; m <= cb.MetricsOnly; m++ {
		if relax(text) == relax(m.String()) {
			return m, true
		}
	}
	return cb.Auto, false
}
