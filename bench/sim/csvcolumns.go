package sim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/quickbreak-go/quickbreak/cb"
)

// The usual headings, as letters only, the most telling first. JMeter writes a
// Latency beside elapsed, which is only the time to the first byte, and a
// responseCode beside success, which misses a failed assertion.
var (
	endHeadings      = []string{"endtime", "end", "ended", "endedat", "finished", "finishedat"}
	timeHeadings     = append([]string{"starttime", "start", "started", "startedat", "timestamp", "time", "datetime", "ts", "at", "offset", "timeiso", "timelocal", "date"}, endHeadings...)
	durationHeadings = []string{"duration", "elapsed", "latency", "took", "responsetime", "upstreamresponsetime", "requesttime", "timetaken", "elapsedtime"}
	successHeadings  = []string{"success", "succeeded", "successful", "ok"}
	failureHeadings  = []string{"failed", "failure", "iserror", "error", "err"}
	outcomeHeadings  = slices.Concat([]string{"outcome"}, successHeadings, []string{"status", "statuscode", "httpstatus", "httpstatuscode", "responsecode", "grpccode", "result", "code"}, failureHeadings)
)

// columns says where a row's values are. date is -1 unless it stands apart from the time.
type columns struct {
	date, time, duration, outcome int
	timeUnit, durationUnit        time.Duration
	ended                         bool
	sense                         sense
}

// findColumns also returns how many of the three it found.
func findColumns(header []string, format CSVFormat) (c columns, found int, err error) {
	names, units := make([]string, len(header)), make([]time.Duration, len(header))
	for i, heading := range header {
		names[i], units[i] = splitHeading(heading)
	}
	find := func(what, given string, usual []string) int {
		i := slices.IndexFunc(header, func(h string) bool { return given != "" && squeeze(h) == squeeze(given) })
		for _, name := range usual {
			if i < 0 && given == "" {
				i = slices.Index(names, name)
			}
		}
		switch {
		case i >= 0:
			found++
		case err != nil:
		case given != "":
			err = fmt.Errorf("no column is headed %q among %.200q", given, strings.Join(header, ", "))
		default:
			err = fmt.Errorf("no heading among %.200q is the call's %s; name it with --%[2]s-column", strings.Join(header, ", "), what)
		}
		return i
	}
	c.time = find("time", format.TimeColumn, timeHeadings)
	c.duration = find("duration", format.DurationColumn, durationHeadings)
	c.outcome = find("outcome", format.OutcomeColumn, outcomeHeadings)
	if err != nil {
		return c, found, err
	}
	c.date = slices.Index(names, "date")
	c.timeUnit, c.durationUnit = cmp.Or(format.TimeUnit, units[c.time]), cmp.Or(format.DurationUnit, units[c.duration])
	c.ended = slices.Contains(endHeadings, names[c.time])
	if slices.Contains(successHeadings, names[c.outcome]) {
		c.sense = positive
	} else if slices.Contains(failureHeadings, names[c.outcome]) {
		c.sense = negative
	}
	return c, found, nil
}

var headingWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

// splitHeading turns "Response Time (ms)" or "responseTimeMs" into its letters and unit.
func splitHeading(heading string) (name string, unit time.Duration) {
	for _, word := range headingWord.FindAllString(heading, -1) {
		word = strings.ToLower(word)
		if u, ok := unitNames[word]; ok {
			unit = u
		} else if word != "utc" && word != "in" {
			name += word
		}
	}
	return name, unit
}

// A sense is what "true" means in a column of outcomes.
type sense uint8

const (
	neutral sense = iota
	positive
	negative
)

// outcomeWords includes gRPC's codes. Those that blame the caller are successes.
var outcomeWords = func() map[string]cb.Outcome {
	words := map[string]cb.Outcome{}
	for outcome, list := range map[cb.Outcome]string{
		cb.Success: "ok success succeeded successful pass passed " +
			"invalidargument notfound alreadyexists permissiondenied failedprecondition aborted outofrange unauthenticated unimplemented",
		cb.Failure: "fail failed failure error err ko timeout timedout " +
			"unknown deadlineexceeded internal unavailable dataloss resourceexhausted",
		cb.Ignored: "ignored cancelled canceled contextcanceled",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = outcome
		}
	}
	return words
}()

var truths = map[string]bool{"true": true, "yes": true, "y": true, "t": true, "1": true, "false": false, "no": false, "n": false, "f": false, "0": false}

func readOutcome(text string, s sense) (cb.Outcome, error) {
	word := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, strings.TrimSuffix(text, ".0"))
	if outcome, ok := outcomeWords[word]; ok {
		return outcome, nil
	}
	if truth, ok := truths[word]; ok {
		if s == neutral && strings.ContainsAny(word, digits) {
			return 0, fmt.Errorf(`the outcome %q could mean either; head the column "success" or "failed"`, text)
		}
		if truth == (s == negative) {
			return cb.Failure, nil
		}
		return cb.Success, nil
	}
	if s == negative {
		// The column holds the error's text, if there was one.
		if slices.Contains([]string{"", "nil", "<nil>", "null", "none", "nan", "na", "n/a"}, word) {
			return cb.Success, nil
		}
		return cb.Failure, nil
	}
	first, _, _ := strings.Cut(strings.TrimSuffix(text, ".0"), " ")
	switch status, _ := strconv.Atoi(first); {
	case status == 499: // nginx's status for a client that went away
		return cb.Ignored, nil
	case status == 429 || status >= 500 && status < 600:
		return cb.Failure, nil
	case status >= 100 && status < 500:
		return cb.Success, nil
	}
	return 0, fmt.Errorf("cannot read the outcome %.80q, want ok, error, timeout, cancelled, true, false, an HTTP status or a gRPC code's name", text)
}
