package sim

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// The header, and the rows that show how numbers and dates are written, are looked
// for in this much of the file.
const (
	sampleBytes = 64 << 10
	headerLines = 100
)

// CSVFormat settles what a file of calls leaves open. Its zero value suits a file
// that says it all.
type CSVFormat struct {
	// The columns' headings, if they are not among the usual ones.
	TimeColumn, DurationColumn, OutcomeColumn string
	// The units of bare numbers, if the headings give none.
	TimeUnit, DurationUnit time.Duration
	// Decimal is '.' or ',', if the numbers do not show which.
	Decimal rune
	// Dates is the order in 01/02/2027, if the dates do not show it.
	Dates DateOrder
	// Ended says that each time is when the call finished, as in an access log.
	Ended bool
}

// ReadCSV reads calls from a table with columns for the time, the duration and the
// outcome. Its fields may be parted by commas, semicolons, tabs or bars, and its
// rows may be in any order. Where a value could be read in two ways it returns an
// error that names the line and the command's flag that would settle it.
func ReadCSV(name string, r io.Reader, format CSVFormat) (*Replay, error) {
	replay, err := readCSV(name, r, format)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return replay, nil
}

func readCSV(name string, r io.Reader, format CSVFormat) (*Replay, error) {
	in := bufio.NewReaderSize(decoded(r), sampleBytes)
	sample, err := in.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var body io.Reader = in
	if !bytes.ContainsRune(sample, '\n') {
		// A spreadsheet's "CSV (Macintosh)" ends its lines with a bare return.
		sample = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n"))
		body = transform.NewReader(in, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		}))
	}
	t, err := findTable(string(sample), format)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, body, int64(t.offset)); err != nil {
		return nil, err
	}
	t.learn(sample[t.offset:])

	var calls []recorded
	rows := t.reader(body)
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return newReplay(name, calls, format.Ended || t.ended)
		} else if err != nil {
			return nil, err
		}
		if t.filler(row) {
			continue
		}
		call, err := t.read(row)
		if slices.ContainsFunc(row, t.swallowsCall) {
			err = errors.New("a quote that is not closed takes in the calls below; put the value in quotes, and double those inside it")
		}
		if err == nil && len(calls) == MaxReplayCalls {
			err = fmt.Errorf("there are more than %d calls; replay a part", MaxReplayCalls)
		}
		if err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", t.skipped+line, err)
		}
		calls = append(calls, call)
	}
}

// A table is the layout of a file, and the state of reading it.
type table struct {
	delimiter rune
	// The rows start after this many bytes, and this many lines.
	offset, skipped int
	header          []string
	columns
	numbers numbers
	times   times
}

// findTable passes over any titles, to the first line that names all three columns.
func findTable(sample string, format CSVFormat) (*table, error) {
	if strings.TrimSpace(sample) == "" {
		return nil, errors.New("the file is empty")
	}
	var closest error
	offset, skipped, mostFound := 0, 0, -1
	for line := range strings.Lines(sample) {
		for _, delimiter := range ",;\t|" {
			t := &table{delimiter: delimiter, offset: offset + len(line), skipped: skipped + 1, numbers: numbers{format.Decimal, delimiter == ';'}}
			t.times.order = format.Dates
			t.header, _ = t.reader(strings.NewReader(strings.TrimLeft(line, "# "))).Read()
			var found int
			var err error
			if t.columns, found, err = findColumns(t.header, format); err == nil {
				return t, nil
			}
			if skipped == 0 && t.headless(format) {
				return t, nil
			}
			if found > mostFound {
				closest, mostFound = fmt.Errorf("line %d: %w", skipped+1, err), found
			}
		}
		if offset, skipped = offset+len(line), skipped+1; skipped == headerLines {
			break
		}
	}
	return nil, closest
}

// headless takes the first line as a call, if it is three fields that look like one.
func (t *table) headless(format CSVFormat) bool {
	if len(t.header) != 3 || !strings.ContainsAny(t.header[0], digits) || !strings.ContainsAny(t.header[1], digits) {
		return false
	}
	if _, err := readOutcome(t.header[2], neutral); err != nil {
		return false
	}
	t.columns = columns{date: -1, time: 0, duration: 1, outcome: 2, timeUnit: format.TimeUnit, durationUnit: format.DurationUnit}
	t.header, t.offset, t.skipped = []string{"time", "duration", "outcome"}, 0, 0
	return true
}

func (t *table) reader(r io.Reader) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.Comment, rows.FieldsPerRecord = t.delimiter, '#', -1
	rows.LazyQuotes, rows.TrimLeadingSpace, rows.ReuseRecord = true, t.delimiter != '\t', true
	return rows
}

// learn looks through the first rows for a number and a date that can be read only
// one way.
func (t *table) learn(sample []byte) {
	rows := t.reader(bytes.NewReader(sample[:bytes.LastIndexByte(sample, '\n')+1]))
	for row, err := rows.Read(); err == nil; row, err = rows.Read() {
		t.numbers.learn(cell(row, t.duration))
		t.numbers.learn(cell(row, t.time))
		t.times.learn(t.moment(row))
	}
}

// filler reports whether row is blank, or the header again as in joined files.
func (t *table) filler(row []string) bool {
	return !slices.ContainsFunc(row, func(field string) bool { return strings.TrimSpace(field) != "" }) ||
		cell(row, t.duration) == cell(t.header, t.duration) && cell(row, t.outcome) == cell(t.header, t.outcome)
}

func (t *table) read(row []string) (recorded, error) {
	if len(row) > len(t.header) && cell(row, len(t.header)) != "" {
		return recorded{}, fmt.Errorf("it has %d fields and the header has %d; quote any value with %q in it", len(row), len(t.header), t.delimiter)
	}
	at, errTime := t.times.read(t.moment(row), t.timeUnit, t.numbers)
	took, errDuration := t.numbers.duration(cell(row, t.duration), t.durationUnit)
	outcome, errOutcome := readOutcome(cell(row, t.outcome), t.sense)
	return recorded{at: at, took: took, outcome: outcome}, cmp.Or(errTime, errDuration, errOutcome)
}

// swallowsCall reports whether a field runs on over a line that is a call of its own.
func (t *table) swallowsCall(field string) bool {
	_, below, runsOn := strings.Cut(field, "\n")
	if !runsOn {
		return false
	}
	line, _, _ := strings.Cut(strings.TrimSpace(below), "\n")
	row, _ := t.reader(strings.NewReader(line)).Read()
	trial := *t
	_, err := trial.read(row)
	return err == nil
}

func (t *table) moment(row []string) string {
	if t.date >= 0 && timeOfDay.MatchString(cell(row, t.time)) {
		return cell(row, t.date) + " " + cell(row, t.time)
	}
	return cell(row, t.time)
}

func cell(row []string, i int) string {
	if i >= len(row) {
		return ""
	}
	return strings.TrimSpace(row[i])
}
