package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheck(t *testing.T) {
	check := func(text string, flags ...string) (string, error) {
		path := filepath.Join(t.TempDir(), "f.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return quickbreak(t, append([]string{"check", path}, flags...)...)
	}
	out, err := check("stacks: {b: {timeout: 1500ms}, a: }")
	require.NoError(t, err)
	const layersOff = "    min_budget: 0s\n    bulkhead: 0\n    rate_limit: 0\n    attempts: 0\n    throttle: false\n    adaptive: false\n    drill: 0\n"
	assert.Equal(t, "stacks:\n  a:\n    timeout: 0s\n"+layersOff+"  b:\n    timeout: 1.5s\n"+layersOff, out)

	out, err = check("stacks:\n  a: {timeot: 1s}")
	assert.ErrorContains(t, err, `f.yaml:2: unknown key "timeot"`)
	assert.Empty(t, out)

	const spring = "spring.profiles: prod\nresilience4j.timelimiter.instances.a.cancelRunningFuture: true"
	out, err = check(spring, "--profile=prod", "--quiet")
	assert.NoError(t, err)
	assert.Empty(t, out)
	_, err = check(spring, "--profile=prod", "--strict")
	assert.ErrorContains(t, err, "has notices")
}

func TestCheckReadsStandardInputAndKeepsNoticesApart(t *testing.T) {
	var out, notices strings.Builder
	in := strings.NewReader("resilience4j.circuitbreaker.instances.a.ignoreExceptions: [E]")
	require.NoError(t, run(newParser(t.Context(), &console{in: in, out: &out, err: &notices}), []string{"check", "-"}))
	assert.Contains(t, out.String(), "count_window: 100")
	assert.NotContains(t, out.String(), "notice")
	assert.Contains(t, notices.String(), "notice: standard input:1: ignoreExceptions")
}
