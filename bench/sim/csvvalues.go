package sim

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

const digits = "0123456789"

var unitNames = map[string]time.Duration{
	"ns": time.Nanosecond, "nanos": time.Nanosecond, "nanoseconds": time.Nanosecond,
	"us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "usec": time.Microsecond, "micros": time.Microsecond, "microseconds": time.Microsecond,
	"ms": time.Millisecond, "msec": time.Millisecond, "millis": time.Millisecond, "milliseconds": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "seconds": time.Second,
}

const day = 24 * time.Hour

// numbers reads a file's numbers.
type numbers struct {
	// decimal is '.', ',' or 0 while that is unknown.
	decimal rune
	// doubtPoint is for files with semicolons, which come from where 1.234 is a thousand and more.
	doubtPoint bool
}

var (
	quantity = regexp.MustCompile(`^\+?([\d.,][\d.,'’\p{Zs}]*?(?:[eE][-+]?\d+)?)\p{Zs}*(\pL*)$`)
	// In these the one mark could part thousands or decimals.
	eitherWay = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	spelling  = map[rune]*regexp.Regexp{
		'.': regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+)(\.\d*)?([eE].*)?$`),
		',': regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+)(,\d*)?([eE].*)?$`),
	}
)

func (n *numbers) learn(text string) {
	parts := quantity.FindStringSubmatch(text)
	if n.decimal != 0 || parts == nil {
		return
	}
	if point, comma := spelling['.'].MatchString(parts[1]), spelling[','].MatchString(parts[1]); point && !comma {
		n.decimal = '.'
	} else if comma && !point {
		n.decimal = ','
	}
}

// read returns a number and any unit after it. ok is false if text is no such thing.
func (n numbers) read(text string) (value float64, unit time.Duration, ok bool, err error) {
	if strings.Trim(text, digits+".") == "" && (n.decimal == '.' || n.decimal == 0 && !n.doubtPoint) {
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			return value, 0, true, nil
		}
	}
	if strings.ContainsAny(text, ":/") {
		return 0, 0, false, nil
	}
	parts := quantity.FindStringSubmatch(text)
	if parts == nil {
		return 0, 0, false, nil
	}
	if unit = unitNames[strings.ToLower(parts[2])]; unit == 0 && parts[2] != "" {
		return 0, 0, false, nil
	}
	if n.decimal == 0 && eitherWay.MatchString(parts[1]) && (n.doubtPoint || strings.Contains(parts[1], ",")) {
		return 0, 0, true, fmt.Errorf("the mark in %q could part thousands or decimals; say which with --decimal", text)
	}
	if n.learn(text); n.decimal == 0 {
		n.decimal = '.'
	}
	if !spelling[n.decimal].MatchString(parts[1]) {
		return 0, 0, true, fmt.Errorf("cannot read %.80q as a number with %q for its decimal mark", text, n.decimal)
	}
	value, err = strconv.ParseFloat(strings.Map(func(r rune) rune {
		if r == n.decimal {
			return '.'
		} else if strings.ContainsRune(digits+"eE+-", r) {
			return r
		}
		return -1
	}, parts[1]), 64)
	return value, unit, err == nil, nil
}

var clockSpan = regexp.MustCompile(`^(\d+):(\d\d):(\d\d(?:[.,]\d+)?)$`)

// duration reads 12.5 in the given unit, 12.5 ms, 1m30s or 0:00:01.5.
func (n numbers) duration(text string, unit time.Duration) (time.Duration, error) {
	value, own, ok, err := n.read(text)
	switch {
	case err != nil:
		return 0, err
	case !ok:
		d, err := time.ParseDuration(strings.Replace(clockSpan.ReplaceAllString(text, "${1}h${2}m${3}s"), ",", ".", 1))
		if err != nil {
			return 0, fmt.Errorf("cannot read the duration %.80q, want a number or a time such as 12ms", text)
		}
		value, unit = float64(d), 1
	case own != 0:
		unit = own
	case unit == 0:
		return 0, fmt.Errorf("the duration %q has no unit; give it in the heading, as in duration_ms, or with --duration-unit", text)
	}
	if value *= float64(unit); value < 0 || value > float64(maxTime) {
		return 0, fmt.Errorf("the duration %.80q is out of range, want 0 to a year", text)
	}
	return time.Duration(math.Round(value)), nil
}

// DateOrder is which number comes first in a date such as 01/02/2027.
type DateOrder string

// The zero DateOrder leaves it to the file.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// times reads a file's times, as offsets from the whole second of its first.
type times struct {
	order DateOrder
	// onlyDate is the one date met so far while the order is unknown.
	onlyDate string
	started  bool
	origin   time.Time
	previous time.Duration
}

var (
	numericDate   = regexp.MustCompile(`^(\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d),?\s`)
	timeOfDay     = regexp.MustCompile(`(?i)^\d\d?:\d\d:\d\d([.,]\d+)?(\s?[ap]m)?$`)
	commaFraction = regexp.MustCompile(`(:\d\d),(\d)`)
	hasSeconds    = regexp.MustCompile(`\d:\d\d:\d\d`)
	decorations   = strings.NewReplacer(" @ ", " ", "[", "", "]", "", "\u00a0", " ", "\u202f", " ")
)

func (t *times) learn(text string) {
	parts := numericDate.FindStringSubmatch(text)
	if t.order != "" || parts == nil {
		return
	}
	first, _ := strconv.Atoi(parts[1])
	second, _ := strconv.Atoi(parts[3])
	if second > 12 {
		t.order = MonthFirst
	} else if first > 12 || parts[2] == "." {
		t.order = DayFirst
	}
}

func (t *times) read(text string, unit time.Duration, n numbers) (time.Duration, error) {
	moment, err := t.parse(text, unit, n)
	if err != nil {
		return 0, err
	}
	if !t.started {
		t.started, t.origin = true, moment.Truncate(time.Second)
	}
	at := moment.Sub(t.origin)
	if at.Abs() > maxTime {
		return 0, fmt.Errorf("the time %.80q is more than a year from the first row's", text)
	}
	if (at-t.previous).Abs() > 12*time.Hour && timeOfDay.MatchString(text) {
		return 0, fmt.Errorf("the time %q may be on another day than the row before; add a date column", text)
	}
	t.previous = at
	return at, nil
}

func (t *times) parse(text string, unit time.Duration, n numbers) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateTime} {
		if len(text) < len(time.DateTime) || text[4] != '-' {
			break
		}
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	if value, own, ok, err := n.read(text); err != nil {
		return time.Time{}, err
	} else if ok {
		if own != 0 {
			unit = own
		}
		return numericTime(text, value, unit)
	}
	plain, err := t.yearFirst(commaFraction.ReplaceAllString(decorations.Replace(text), "$1.$2"))
	if err != nil {
		return time.Time{}, err
	}
	if timeOfDay.MatchString(plain) {
		plain = "2000-01-01 " + plain
	}
	moment, err := dateparse.ParseStrict(plain)
	if err != nil || !hasSeconds.MatchString(plain) {
		return time.Time{}, fmt.Errorf("cannot read the time %.80q, want one to the second or finer, such as 2027-01-31T09:30:00.25Z, or a Unix time", text)
	}
	return moment, nil
}

// numericTime reads an offset, or a Unix time, whose size shows its unit.
func numericTime(text string, value float64, unit time.Duration) (time.Time, error) {
	const earliestUnix = 1e8
	if value >= earliestUnix && strings.Contains(strings.ToUpper(text), "E+") && len(text) < 15 {
		return time.Time{}, fmt.Errorf("the time %q has lost its last digits; export it again with all of them", text)
	}
	if unit == 0 {
		if value < earliestUnix {
			return time.Time{}, fmt.Errorf("the time %q has no unit; give it in the heading, as in time_ms, or with --time-unit (days for a spreadsheet's dates)", text)
		}
		for unit = time.Second; unit > 1 && value*unit.Seconds() >= 1000*earliestUnix; {
			unit /= 1000
		}
	}
	// A float64 holds a Unix time to the microsecond, and no finer.
	micros := math.Round(value * (float64(unit) / 1e3))
	if micros > 1e18 {
		return time.Time{}, fmt.Errorf("the time %.80q is out of range", text)
	}
	if unit == day {
		// A spreadsheet keeps milliseconds, and the digits beyond are rounding.
		return time.UnixMicro(int64(micros)).Round(time.Millisecond), nil
	}
	return time.UnixMicro(int64(micros)), nil
}

// yearFirst rewrites a date such as 01/02/2027. Only the gaps between calls matter,
// so its order need not be known as long as every call is on the same day.
func (t *times) yearFirst(text string) (string, error) {
	parts := numericDate.FindStringSubmatch(text)
	if parts == nil {
		return text, nil
	}
	date, month, year := parts[1], parts[3], parts[4]
	if t.onlyDate == "" {
		t.learn(text)
	}
	switch {
	case t.order == MonthFirst:
		date, month = month, date
	case t.order == DayFirst:
	case t.onlyDate == "" || t.onlyDate == parts[0]:
		t.onlyDate = parts[0]
	default:
		return "", fmt.Errorf("the day or the month could come first in %.80q; say which with --dates", text)
	}
	if len(year) == 2 {
		year = "20" + year
	}
	return fmt.Sprintf("%s-%02s-%02s %s", year, month, date, text[len(parts[0]):]), nil
}
