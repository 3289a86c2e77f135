package main

import (
	"context"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBenchMeasuresAndReadsItsOwnOutput(t *testing.T) {
	dir, procs := t.TempDir(), runtime.GOMAXPROCS(0)
	saved := filepath.Join(dir, "saved.txt")
	measured, err := quickbreak(t, "bench", "--cores=1", "--rounds=6", "--time=50ms", "--calls=200", "--save", saved, "--plots", dir)
	require.NoError(t, err)
	assert.Regexp(t, `case=failing\n.*\n +1 +quickbreak .*\n +1 +mutex +[\d.]+ ± \d+% +6 +~?[\d.]+× \([\d.]+–[\d.]+\)`, measured)
	assert.Contains(t, measured, "p99.99")
	assert.FileExists(t, filepath.Join(dir, "throughput.png"))
	assert.FileExists(t, filepath.Join(dir, "latency.png"))
	assert.Equal(t, procs, runtime.GOMAXPROCS(0))

	read, err := quickbreak(t, "bench", saved, "--plots=")
	require.NoError(t, err)
	table, _, _ := strings.Cut(measured, "Drew ")
	assert.Equal(t, table, read)
}

func TestBenchReadsStandardInput(t *testing.T) {
	var out strings.Builder
	in := strings.NewReader("BenchmarkA/impl=quickbreak 1 4 ns/op\nBenchmarkA/impl=mutex 1 12 ns/op\n")
	require.NoError(t, run(newParser(t.Context(), &console{in: in, out: &out, err: io.Discard}), []string{"bench", "-", "--plots="}))
	assert.Contains(t, out.String(), "3.0×")
}

func TestBenchStopsOnAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	silent, w := io.Pipe()
	defer w.Close()
	for _, args := range [][]string{{"bench"}, {"bench", "-"}} {
		assert.ErrorIs(t, run(newParser(ctx, &console{in: silent, out: io.Discard, err: io.Discard}), args), context.Canceled)
	}
}

func TestBenchRefusesBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"--cores=0":      "--cores has 0",
		"--cores=1,9999": "--cores has 9999",
		"--rounds=0":     "--rounds is 0",
		"--time=0s":      "--time is 0s",
		"--calls=0":      "--calls is 0",
		"a.txt --save=b": "not for reading a.txt",
		"missing.txt":    "missing.txt",
		"-":              "standard input: no benchmark results",
	} {
		_, err := quickbreak(t, append([]string{"bench"}, strings.Fields(args)...)...)
		assert.ErrorContains(t, err, want)
	}
}
