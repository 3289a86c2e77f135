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
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// optionFuncs are functions whose arguments are all ints, float64s or durations.
// Each returns a cb.Option, a guard.Option or a Scope.
var optionFuncs = map[string]any{
	"FailureRate": cb.FailureRate, "MinCalls": cb.MinCalls, "TimeWindow": cb.TimeWindow, "CountWindow": cb.CountWindow,
	"Streak": cb.Streak, "Consecutive": cb.Consecutive, "SlowCalls": cb.SlowCalls, "Stall": cb.Stall,
	"OpenFor": cb.OpenFor, "Growth": cb.Growth, "Jitter": cb.Jitter, "RampUp": cb.RampUp,
	"Probes": cb.Probes, "ProbeFailures": cb.ProbeFailures, "ProbeLease": cb.ProbeLease,

	"Timeout": guard.Timeout, "Bulkhead": guard.Bulkhead, "RateLimit": guard.RateLimit,
	"Retry": guard.Retry, "Attempts": guard.Attempts, "Backoff": guard.Backoff, "MaxRetrying": guard.MaxRetrying,
	"RetryBudget": guard.RetryBudget, "RetryTokens": guard.RetryTokens,
	"Throttle": guard.Throttle, "ThrottleAt": guard.ThrottleAt, "Adaptive": guard.Adaptive, "AdaptiveRange": guard.AdaptiveRange,

	"PerShard": func() Scope { return PerShard }, "NoBreaker": func() Scope { return NoBreaker },
}

var optionCall = regexp.MustCompile(`^(?:\w+\.)?(\w+)\s*(?:\(([^()]*)\))?[\s,]*`)

// ParseCandidate reads options of cb and guard, written much as in Go, and names the
// candidate after them: "OpenFor(1s, 30s), Bulkhead(20)". PerShard or NoBreaker
// among them sets the Scope.
func ParseCandidate(text string) (Candidate, error) {
	name := strings.TrimSpace(text)
	var setup Setup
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
			setup.Breaker = append(setup.Breaker, option)
		case guard.Option:
			setup.Guard = append(setup.Guard, option)
		case Scope:
			setup.Scope = option
		}
		if rest = rest[len(call[0]):]; rest == "" {
			break
		}
	}
	if setup.Scope == NoBreaker && len(setup.Breaker) > 0 {
		return Candidate{}, fmt.Errorf("%q has options for a breaker, and NoBreaker", name)
	}
	return setup.Candidate(name)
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
