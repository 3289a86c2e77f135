// Package report turns the output of go test -bench into ratios, tables and plots.
//
// Benchmarks whose names differ only in an impl=NAME part are compared with each
// other. Ours is impl=quickbreak; impl=none is the same work with no breaker; a
// name that contains "mutex" is a design with a lock; any other is a library.
//
// A figure is the median of a benchmark's runs. A ratio is another
// implementation's time over ours, so above 1 we are faster. Its interval runs
// between the far ends of the two medians' 95% confidence intervals, which takes
// six runs of each.
package report
