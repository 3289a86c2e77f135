package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestCallsReadTheSameHoweverTheyAreExported(t *testing.T) {
	const clean = "time,duration_ms,outcome\n2027-01-31T23:59:59.5Z,12.5,ok\n2027-02-01T00:00:01Z,1250,error\n"
	want := []recorded{{0, 12500 * time.Microsecond, cb.Success}, {1500 * time.Millisecond, 1250 * time.Millisecond, cb.Failure}}
	for name, tc := range map[string]struct {
		text   string
		format CSVFormat
	}{
		"clean":             {text: clean},
		"Windows":           {text: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
		"Macintosh":         {text: strings.ReplaceAll(clean, "\n", "\r")},
		"UTF-16 with tabs":  {text: cb.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t")))},
		"titles and blanks": {text: "sep=,\nPayments, last hour\n\n" + clean + ",,\ntime,duration_ms,outcome\n"},
		"German":            {text: "Date;Time;Latency [ms];Status\n31.01.2027;23:59:59,5;12,5;200\n01.02.2027;00:00:01;1.250;503\n"},
		"American":          {text: "Timestamp,Response Time (ms),Failed\n1/31/2027 11:59:59.5 PM,12.5,no\n2/1/2027 12:00:01 AM,\"1,250\",yes\n"},
		"Kibana":            {text: "@timestamp,durationNs,error\n\"Feb 1, 2027 @ 00:00:01.000\",\"1,250,000,000\",broken pipe\n\"Jan 31, 2027 @ 23:59:59.500\",\"12,500,000\",-\n"},
		"JMeter":            {text: "timeStamp,elapsed,label,success\n1801439999500,12.5,a,true\n1801440001000,1250,b,false\n", format: CSVFormat{DurationUnit: time.Millisecond}},
		"JMeter in full": {
			text: "timeStamp,elapsed,label,responseCode,success,Latency\n1801439999500,12.5,a,200,true,3\n" +
				"1801440001000,1250,b,Non HTTP response code: java.net.SocketException,false,0\n",
			format: CSVFormat{DurationUnit: time.Millisecond},
		},
		"a stack trace":     {text: "time_s,duration_ms,error\n0,12.5,\n1.5,1250,\"boom\n\tat a(b, c, d)\"\n"},
		"zones":             {text: "start|took|code\n2027-02-01 00:59:59.5+01:00|12.5 ms|NOT_FOUND\n2027-01-31 19:00:01-05:00|0:00:01.25|DeadlineExceeded\n"},
		"no header":         {text: "1801439999.5,12.5ms,ok\n1801440001,1.25s,timeout\n"},
		"end times":         {text: "end_s,duration_s,ok\n0.0125,0.0125,1\n2.75,1.25,0\n"},
		"spreadsheet dates": {text: "time,duration_ms,result\n46418.9999942130,12.5,ok\n46419.0000115741,1250,KO\n", format: CSVFormat{TimeUnit: day}},
		"own headings": {
			text:   "Wann;Dauer;Ergebnis\n01/02/2027 23:59:59.5;12500;ok\n02/02/2027 00:00:01;1250000;error\n",
			format: CSVFormat{TimeColumn: "wann", DurationColumn: "Dauer", OutcomeColumn: "Ergebnis", DurationUnit: time.Microsecond, Dates: DayFirst},
		},
	} {
		t.Run(name, func(t *testing.T) {
			replay, err := ReadCSV("calls.csv", strings.NewReader(tc.text), tc.format)
			require.NoError(t, err)
			assert.Equal(t, want, replay.calls)
		})
	}
}

func TestCallsLoggedToTheSecondAreSpreadOverIt(t *testing.T) {
	replay, err := ReadCSV("", strings.NewReader("09:00:00,1ms,ok\n09:00:00,1ms,cancelled\n09:00:02,1ms,500\n"), CSVFormat{})
	require.NoError(t, err)
	assert.Equal(t, []recorded{
		{0, time.Millisecond, cb.Success}, {time.Second / 2, time.Millisecond, cb.Ignored}, {2 * time.Second, time.Millisecond, cb.Failure},
	}, replay.calls)
}

func TestGosCancellationIsIgnored(t *testing.T) {
	replay, err := ReadCSV("", strings.NewReader("time_s,duration_ms,err\n0,1,context canceled\n"), CSVFormat{})
	require.NoError(t, err)
	assert.Equal(t, []recorded{{0, time.Millisecond, cb.Ignored}}, replay.calls)
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	const header = "time_s,duration_ms,outcome\n"
	for _, tc := range [][2]string{
		{"", "the file is empty"},
		{header, "no calls"},
		{"Report\ntime,outcome\n", "line 2: no heading among \"time, outcome\" is the call's duration; name it with --duration-column"},
		{"time_s,duration,outcome\n1,12,ok\n", `line 2: the duration "12" has no unit`},
		{"time,duration_ms,outcome\n1,12,ok\n", "--time-unit"},
		{"Report\n" + header + "1,1,ok\n2,\"1,250\",ok\n", `line 4: the mark in "1,250" could part thousands or decimals`},
		{"time_s;duration_ms;outcome\n1;1.250;ok\n", "--decimal"},
		{"time_s;duration_ms;outcome\n1;1,5;ok\n2;1.5;ok\n", `line 3: cannot read "1.5"`},
		{header + "1,12,5,ok\n", "it has 4 fields and the header has 3"},
		{"time_s\tduration_ms\terror\n1\t1\t\"eu\" is down\n2\t1\t\n", "line 2: a quote that is not closed"},
		{header + "1,-12,ok\n", "line 2"},
		{header + "1,NaN,ok\n", `cannot read the duration "NaN"`},
		{header + "1,1e300,ok\n", "out of range"},
		{header + "1,12,1\n", "could mean either"},
		{header + "1,12,fine\n", `cannot read the outcome "fine"`},
		{header + "1.80144E+09,12,ok\n", "lost its last digits"},
		{header + "1801440001,12,ok\n0,12,ok\n", "more than a year"},
		{header + "2027-01-31 09:30,12,ok\n", "to the second or finer"},
		{header + "23:59:59,12,ok\n00:00:01,12,ok\n", "add a date column"},
		{header + "01/02/2027 09:00:00,12,ok\n02/02/2027 09:00:00,12,ok\n", "--dates"},
	} {
		_, err := ReadCSV("calls.csv", strings.NewReader(tc[0]), CSVFormat{})
		assert.ErrorContains(t, err, tc[1], tc[0])
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add("time,duration_ms,outcome\n2027-01-31T23:59:59.5Z,12.5,ok\nJan 31 2027 11:00:00 PM,3,500\n")
	f.Add("date;time;took;error\n31.01.2027;23:59:59,5;1.250,5 ms;\n")
	f.Fuzz(func(t *testing.T, text string) {
		replay, err := ReadCSV("", strings.NewReader(text), CSVFormat{})
		if err != nil {
			return
		}
		result, err := Run(t.Context(), replay, Unprotected(), 0)
		require.NoError(t, err)
		assert.EqualValues(t, len(replay.calls), result.Sent)
	})
}
