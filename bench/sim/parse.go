package sim

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// perShard is the one option that is the simulator's own.
type perShard struct{}

// optionFuncs are functions whose arguments are all ints, float64s or durations.
var optionFuncs = map[string]any{
	"FailureRate": cb.FailureRate, "MinCalls": cb.MinCalls, "TimeWindow": cb.TimeWindow, "CountWindow": cb.CountWindow,
	"Streak": cb.Streak, "Consecutive": cb.Consecutive, "SlowCalls": cb.SlowCalls, "Stall": cb.Stall,
	"OpenFor": cb.OpenFor, "Growth": cb.Growth, "Jitter": cb.Jitter, "RampUp": cb.RampUp,
	"Probes": cb.Probes, "ProbeFailures": cb.ProbeFailures, "ProbeLease": cb.ProbeLease,
	"PerShard": func() perShard { return perShard{} },
}

var optionCall = regexp.MustCompile(`^(?:\w+\.)?(\w+)\s*(?:\(([^()]*)\))?[\s,]*`)

// ParseCandidate reads options written much as in Go, such as
// "Stall(100ms), OpenFor(1s, 30s)", and names the candidate after them. PerShard
// asks for a breaker for each shard.
func ParseCandidate(text string) (Candidate, error) {
	name := strings.TrimSpace(text)
	var opts []cb.Option
	sharded := false
	for rest := name; ; {
		call := optionCall.FindStringSubmatch(rest)
		if call == nil {
			return Candidate{}, fmt.Errorf("cannot read %q, want options such as Stall(100ms), OpenFor(1s, 30s)", rest)
		}
		option, err := callOption(call[1], call[2])
		if err != nil {
			return Candidate{}, err
		}
		switch option := option.(type) {
		case cb.Option:
			opts = append(opts, option)
		case perShard:
			sharded = true
		}
		if rest = rest[len(call[0]):]; rest == "" {
			break
		}
	}
	if _, err := cb.New(name, opts...); err != nil {
		return Candidate{}, err
	}
	c := Breaker(name, opts...)
	c.PerShard = sharded
	return c, nil
}

func callOption(name, arguments string) (any, error) {
	names := slices.Sorted(maps.Keys(optionFuncs))
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, strings.ReplaceAll(name, "_", "")) })
	if i < 0 {
		return nil, fmt.Errorf("no option is called %q; there are %s", name, strings.Join(names, ", "))
	}
	f := reflect.ValueOf(optionFuncs[names[i]])
	texts := strings.FieldsFunc(squeeze(arguments), func(r rune) bool { return r == ',' })
	if len(texts) != f.Type().NumIn() {
		return nil, fmt.Errorf("%s(%s) has %d arguments, want %d", names[i], arguments, len(texts), f.Type().NumIn())
	}
	args := make([]reflect.Value, len(texts))
	for j, text := range texts {
		var arg any
		var err error
		var want string
		switch f.Type().In(j) {
		case reflect.TypeFor[time.Duration]():
			want = "a time with its unit, such as 250ms"
			arg, err = time.ParseDuration(text)
		case reflect.TypeFor[int]():
			want = "a whole number"
			arg, err = strconv.Atoi(text)
		default:
			want = "a number"
			arg, err = strconv.ParseFloat(text, 64)
		}
		if err != nil {
			return nil, fmt.Errorf("%s(%s): cannot read %q, want %s", names[i], arguments, text, want)
		}
		args[j] = reflect.ValueOf(arg)
	}
	return f.Call(args)[0].Interface(), nil
}
