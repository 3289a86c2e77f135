package report

import (
	"slices"
	"strings"
)

// Results is benchmark output that has been read. The zero value is empty.
type Results struct {
	// settings holds what the output says of the machine and the toolchain.
	settings map[string]string
	cases    []*benchCase
	byName   map[caseKey]*benchCase
}

// A benchCase is the benchmarks whose names differ only in impl and core count.
type benchCase struct {
	caseKey
	impls  []string
	cores  []int
	units  []string
	values map[cell][]float64
}

type caseKey struct{ pkg, name string }

type cell struct {
	impl  string
	cores int
	unit  string
}

// group returns the name of the benchmark function, and rest what follows it.
func (c *benchCase) group() string { group, _, _ := strings.Cut(c.name, "/"); return group }
func (c *benchCase) rest() string  { _, rest, _ := strings.Cut(c.name, "/"); return rest }

func (r *Results) add(line record) {
	c := r.byName[line.key]
	if c == nil {
		c = &benchCase{caseKey: line.key, values: make(map[cell][]float64)}
		if r.byName == nil {
			r.byName = make(map[caseKey]*benchCase)
		}
		r.byName[line.key], r.cases = c, append(r.cases, c)
	}
	c.impls, c.cores = include(c.impls, line.impl), include(c.cores, line.cores)
	slices.Sort(c.cores)
	for _, v := range line.values {
		at := cell{line.impl, line.cores, v.Unit}
		c.units, c.values[at] = include(c.units, v.Unit), append(c.values[at], v.Value)
	}
}

func include[T comparable](list []T, v T) []T {
	if slices.Contains(list, v) {
		return list
	}
	return append(list, v)
}

// find returns the case with that name, or nil.
func (r *Results) find(name string) *benchCase {
	if found := r.where(func(c *benchCase) bool { return c.name == name }); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (r *Results) where(keep func(*benchCase) bool) []*benchCase {
	return slices.DeleteFunc(slices.Clone(r.cases), func(c *benchCase) bool { return !keep(c) })
}

// coreCounts returns every core count that any of the cases ran at.
func coreCounts(cases []*benchCase) (all []int) {
	for _, c := range cases {
		all = append(all, c.cores...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
