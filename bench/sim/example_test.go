package sim_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/quickbreak-go/quickbreak/bench/sim"
	"github.com/quickbreak-go/quickbreak/cb"
)

func ExampleCompare() {
	hang := cb.Must(sim.Builtin("hang"))
	candidates := []sim.Candidate{sim.Breaker("defaults"), sim.Breaker("with Stall", cb.Stall(100*time.Millisecond))}
	for _, s := range cb.Must(sim.Compare(context.Background(), hang, candidates, sim.Trials{Seeds: 10})) {
		fmt.Printf("%s: trips after %.1f s\n", s.Candidate, *s.Trip)
	}
	// Output:
	// defaults: trips after 2.3 s
	// with Stall: trips after 0.2 s
}

func ExampleReadCSV() {
	replay := cb.Must(sim.ReadCSV("calls", strings.NewReader(`time,duration,outcome
09:00:00.0,5ms,error
09:00:00.1,5ms,error
09:00:00.2,5ms,error
09:00:00.3,5ms,ok
09:00:01.0,5ms,ok
`), sim.CSVFormat{}))
	result := cb.Must(sim.Run(context.Background(), replay, sim.Breaker("two in a row", cb.Consecutive(2)), 1))
	fmt.Println(result.Doomed, "doomed,", result.Refused, "refused")
	// Output: 2 doomed, 1 refused
}
