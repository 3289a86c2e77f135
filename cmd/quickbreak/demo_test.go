package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDemoShowsTheBreakerSparingTheDependency(t *testing.T) {
	out, err := quickbreak(t, "demo", "--phase=600ms", "--rate=200")
	require.NoError(t, err)
	row := func(label string) (bare, guarded int) {
		_, rest, _ := strings.Cut(out, "\n"+label+"  ")
		_, err := fmt.Sscan(rest, &bare, &guarded)
		require.NoError(t, err, out)
		return bare, guarded
	}
	for _, line := range []string{"dependency  hanging", "breaker     open", "dependency  recovered"} {
		assert.Contains(t, out, line)
	}
	assert.NotContains(t, out, "\x1b")
	bare, guarded := row("calls")
	assert.Equal(t, []int{480, 480}, []int{bare, guarded})
	bare, guarded = row("doomed calls sent")
	assert.Less(t, guarded, bare)
	bare, guarded = row("calls refused")
	assert.Zero(t, bare)
	assert.Positive(t, guarded)
}

func TestDemoRefusesBadFlags(t *testing.T) {
	_, err := quickbreak(t, "demo", "--rate=0")
	require.ErrorContains(t, err, "--rate is 0, want 1 to 5000")
	_, err = quickbreak(t, "demo", "--phase=1ms")
	require.ErrorContains(t, err, "--phase is 1ms")
}
