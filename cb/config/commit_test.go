package config

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func TestANameTakenDuringALoadChangesNothing(t *testing.T) {
	file := func(text string) *File { return cb.Must(Parse("f.yaml", []byte(text))) }
	first := file("breakers: {a: , gone: , k: }\nstacks: {k: , back: {breaker: gone}, z: }")
	second := file("breakers: {a: , gone: , k: }\nstacks: {k: }")
	third := file("defaults: {probes: 9, mode: disabled}\nbreakers: {a: , b: , new: }\nstacks: {a: , k: {breaker: b}, back: {breaker: b}, z: }")
	for name, taken := range map[string]registry.Entry{
		"a new breaker's":     {Breaker: cb.Must(cb.New("new"))},
		"a new stack's":       {Stack: cb.Must(guard.New("a"))},
		"a returning stack's": {Stack: cb.Must(guard.New("z"))},
	} {
		t.Run(name, func(t *testing.T) {
			r := registry.New()
			l := NewLoader(r)
			cb.Must(l.Apply(first))
			a, k, back, z := cb.Must(l.Breaker("a")), cb.Must(l.Stack("k")), cb.Must(l.Stack("back")), cb.Must(l.Stack("z"))
			cb.Must(l.Apply(second))

			p := newPlan(l, third)
			require.False(t, p.failed())
			require.NoError(t, addTo(r, taken))
			before := slices.Collect(r.All())
			require.ErrorContains(t, p.commit(), "duplicate name")

			assert.True(t, slices.Equal(before, slices.Collect(r.All())), "the registry has changed")
			assert.Equal(t, breakerDefaults, a.Config())
			assert.Equal(t, cb.Auto, a.Mode())
			assert.Equal(t, []string{"k", "gone"}, []string{k.Breaker().Name(), back.Breaker().Name()})

			// The next load takes what the program has registered as it would any other.
			cb.Must(l.Apply(third))
			assert.Equal(t, 9, a.Config().Probes)
			assert.Equal(t, "b", back.Breaker().Name())
			assert.Equal(t, taken.Stack == nil || taken.Stack.Name() != "z", cb.Must(l.Stack("z")) == z)
		})
	}
}
