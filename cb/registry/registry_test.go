package registry_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func breaker(name string) *cb.Breaker    { return cb.Must(cb.New(name)) }
func set(name string) *keyed.Set[string] { return cb.Must(keyed.New[string](name)) }

func stack(name string, b *cb.Breaker) *guard.Stack { return cb.Must(guard.New(name)).On(b) }

func TestNamesThatAreTaken(t *testing.T) {
	var r registry.Registry
	b := breaker("eu/pay")
	require.NoError(t, errors.Join(r.AddBreaker(b), r.AddSet(set("shards")), r.AddStack(stack("api", nil))))
	before := slices.Collect(r.All())

	for want, err := range map[string]error{
		`registry: duplicate name "eu/pay": a breaker has it`: r.AddBreaker(b),
		`"eu/pay": a breaker has it`:                          r.AddSet(set("eu/pay")),
		`a breaker has it`:                                    r.AddStack(stack("other", breaker("eu/pay"))),
		`"shards": a set has it`:                              r.AddBreaker(breaker("shards")),
		`"api": a stack has it`:                               r.AddStack(stack("api", breaker("new"))),
		`"shards/1": it is for a member of the set "shards"`:  r.AddBreaker(breaker("shards/1")),
		`"shards/eu": it is for a member`:                     r.AddSet(set("shards/eu")),
		`"eu": its members would clash`:                       r.AddSet(set("eu")),
	} {
		assert.ErrorIs(t, err, registry.ErrDuplicate)
		assert.ErrorContains(t, err, want)
	}
	for _, err := range []error{r.AddBreaker(nil), r.AddSet(nil), r.AddSet((*keyed.Set[int])(nil)), r.AddStack(nil)} {
		assert.ErrorContains(t, err, "is nil")
	}
	assert.Equal(t, before, slices.Collect(r.All()))

	assert.True(t, r.Remove("eu/pay"))
	assert.False(t, r.Remove("eu/pay"))
	assert.NoError(t, r.AddSet(set("eu")))
}

func TestStackBringsItsBreakerAndSharesAName(t *testing.T) {
	r := registry.New()
	b, shards := breaker("pay"), set("shards")
	pay, sharded := stack("pay", b), stack("shards", nil)
	require.NoError(t, errors.Join(r.AddStack(pay), r.AddStack(sharded), r.AddSet(shards)))
	want := []registry.Entry{{Name: "pay", Breaker: b, Stack: pay}, {Name: "shards", Set: shards, Stack: sharded}}
	assert.Equal(t, want, slices.Collect(r.All()))

	assert.NoError(t, r.AddBreaker(b), "the order of adding does not matter")
	assert.ErrorIs(t, r.AddBreaker(b), registry.ErrDuplicate)
	assert.NoError(t, r.AddStack(stack("refunds", b)))
	assert.NoError(t, r.AddStack(stack("one shard", shards.Get("1"))))
	assert.Equal(t, 4, r.Len())

	assert.True(t, r.Remove("pay"))
	_, found := r.Lookup("pay")
	assert.False(t, found)
}

func TestLookupAndOrder(t *testing.T) {
	r := registry.New()
	methods, pool := set("rpc/v1"), cb.Must(keyed.NewPool("hosts", []int{2, 1}))
	require.NoError(t, errors.Join(r.AddSet(methods), r.AddBreaker(breaker("z")), r.AddSet(pool), r.AddBreaker(breaker("rpc"))))
	methods.Get("/Users/Get")

	var names []string
	for b := range r.Breakers() {
		names = append(names, b.Name())
		found, _ := r.Breaker(b.Name())
		assert.Same(t, b, found)
	}
	assert.Equal(t, []string{"hosts/1", "hosts/2", "rpc", "rpc/v1//Users/Get", "z"}, names)

	for _, name := range []string{"hosts", "hosts/3", "rpc/v1/new/key", "z/1", ""} {
		_, found := r.Breaker(name)
		assert.False(t, found, name)
	}
	owner, text, ok := r.Member("rpc/v1/new/key")
	require.True(t, ok)
	assert.Same(t, methods, owner)
	assert.Equal(t, "new/key", text)
	assert.Equal(t, 1, methods.Len())
}

func TestWatch(t *testing.T) {
	r := registry.New()
	early, late, shards := breaker("early"), breaker("late"), set("shards")
	require.NoError(t, r.AddBreaker(early))
	var heard []string
	stop := r.Watch(func(e cb.Event) {
		heard = append(heard, e.Name)
		r.Remove(e.Name)
	})
	require.NoError(t, errors.Join(r.AddStack(stack("stack", late)), r.AddSet(shards)))

	for range 2 {
		early.Reset()
		late.Reset()
		shards.Get("1").Reset()
	}
	assert.True(t, r.Remove("stack"))
	stop()
	stop()
	require.NoError(t, r.AddBreaker(early))
	early.Reset()
	shards.Reset()
	assert.Equal(t, []string{"early", "late", "shards/1", "shards/1"}, heard)
}

func TestOneRacerGetsEachNameAndIsHeardOnce(t *testing.T) {
	r := registry.New()
	var heard, won atomic.Int64
	r.Watch(func(cb.Event) { heard.Add(1) })
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			for i := range 100 {
				b := breaker(strconv.Itoa(i))
				if r.AddBreaker(b) == nil {
					won.Add(1)
				}
				stop := r.Watch(func(cb.Event) {})
				b.Trip()
				stop()
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 100, won.Load())
	assert.EqualValues(t, 100, heard.Load())
}

func TestNamesWithManySlashes(t *testing.T) {
	r, deep := registry.New(), strings.Repeat("/", 100_000)
	// A map of a few entries compares lengths and hashes nothing.
	for i := range 20 {
		require.NoError(t, r.AddBreaker(breaker(strconv.Itoa(i))))
	}
	s := set(deep)
	require.NoError(t, r.AddSet(s))
	assert.ErrorIs(t, r.AddSet(set(deep[1:])), registry.ErrDuplicate)
	assert.ErrorIs(t, r.AddBreaker(breaker(deep+"/")), registry.ErrDuplicate)
	require.NoError(t, r.AddBreaker(breaker(deep[1:])))

	owner, text, _ := r.Member(deep + deep)
	assert.Same(t, s, owner)
	assert.Len(t, text, len(deep)-1)

	require.True(t, r.Remove(deep))
	_, _, found := r.Member(deep + deep)
	assert.False(t, found)
	assert.ErrorIs(t, r.AddSet(set("")), registry.ErrDuplicate, "the breaker is still there")
	require.True(t, r.Remove(deep[1:]))
	assert.NoError(t, r.AddSet(set("")))
}

func TestRemovingAStackLeavesABreakerOfAnotherName(t *testing.T) {
	r := registry.New()
	require.NoError(t, r.AddStack(stack("api", breaker("pay"))))
	require.True(t, r.Remove("api"))
	_, found := r.Breaker("pay")
	assert.True(t, found)
}
