package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/quickbreak-go/quickbreak/cb/config"
)

// BenchmarkSettingsFile reads files of two sizes. With impl=none they are only parsed as YAML.
func BenchmarkSettingsFile(b *testing.B) {
	for _, format := range []struct{ name, head, entry string }{
		{"own", "defaults: {open_max: 30s}\nbreakers:\n", "  b%d:\n    failure_rate: 0.25\n    min_calls: 50\n    stall: 500ms\n"},
		{"spring", "resilience4j.circuitbreaker:\n  instances:\n", "    b%d:\n      failureRateThreshold: 25\n      waitDurationInOpenState: 5s\n"},
	} {
		for _, kib := range []int{4, 4000} {
			data, entries := []byte(format.head), 0
			for ; len(data) < kib<<10; entries++ {
				data = fmt.Appendf(data, format.entry, entries)
			}
			name := fmt.Sprintf("format=%s/kib=%d/impl=", format.name, kib)
			b.Run(name+"quickbreak", func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					f, err := config.Parse("f.yaml", data)
					require.NoError(b, err)
					require.Len(b, f.Entries, entries)
				}
			})
			b.Run(name+"none", func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					require.NoError(b, yaml.Unmarshal(data, new(yaml.Node)))
				}
			})
		}
	}
}
