package config_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb/config"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// FuzzParse holds that a file is either refused with an *Error, or loads, leaves
// nothing for a second load to change, and prints as a file that means the same.
func FuzzParse(f *testing.F) {
	f.Add(aliasBomb())
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"breakers.yaml", "application.yml"} {
		f.Add(sample(f, name))
		for range 100 {
			f.Add(mangle(random, sample(f, name)))
		}
	}
	keys := strings.Fields(`mode failure_rate min_calls time_window buckets count_window consecutive streak streak_over slow_over slow_rate
		open_first open_max bulkhead queue queue_wait pool rate_limit rate_burst attempts backoff_max retry_budget retry_floor retry_tokens
		retry_cost throttle throttle_k throttle_window adaptive adaptive_min adaptive_initial adaptive_max`)
	for range 200 {
		f.Add(fmt.Sprintf("defaults: {%s: %s}\nbreakers: {a: }\nstacks: {a: {attempts: 2}}\nsets: {s: {keys: {k: {%s: %s}}}}",
			pick(random, keys), pick(random, oddValues[:4]), pick(random, keys[1:13]), pick(random, oddValues[:4])))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := config.Parse("f.yaml", []byte(text))
		if err != nil {
			var mistake *config.Error
			require.ErrorAs(t, err, &mistake)
			return
		}
		loader := config.NewLoader(registry.New())
		_, err = loader.Apply(file)
		require.NoError(t, err)
		again := parse(t, printed(t, file))
		require.Equal(t, printed(t, file), printed(t, again))
		report, err := loader.Apply(again)
		require.NoError(t, err)
		require.True(t, report.Quiet(), "%+v", report)
	})
}

var oddValues = []string{"0", "1", "3s", "off", "-1", "1e9", "100%", "2562047h", "", "[]", "{}", "&a 2", "*a", "${a:1}"}

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

// mangle drops, moves, indents or revalues one line.
func mangle(random *rand.Rand, text string) string {
	lines := strings.Split(text, "\n")
	i := random.IntN(len(lines))
	key, _, _ := strings.Cut(lines[i], ":")
	lines[i] = pick(random, []string{"", pick(random, lines), "  " + lines[i], key + ": " + pick(random, oddValues)})
	return strings.Join(lines, "\n")
}
