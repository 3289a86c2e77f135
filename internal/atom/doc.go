// Package atom is the one door through which bucket, ring and cb touch shared
// memory.
//
// In a normal build its types are go.uber.org/atomic's and cost nothing more.
// Under the build tag quickbreak_explore every operation first reports to a
// scheduler, which can then run the real code in any interleaving.
package atom
