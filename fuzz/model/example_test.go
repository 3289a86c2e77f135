package model_test

import (
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/fuzz/model"
)

func Example() {
	config, _ := model.Defaults().InForce()
	b := model.New(config, time.Unix(0, 0))
	b.Random = 0.5 // no jitter either way
	for range config.MinCalls {
		permit, _ := b.Allow()
		b.Done(&permit, model.Result{Outcome: cb.Failure})
	}
	_, rejection := b.Allow()
	fmt.Println(b.State(), rejection.Reason, rejection.RetryAfter)

	b.Now = b.Now.Add(rejection.RetryAfter)
	fmt.Println(b.State())
	// Output:
	// open failure-rate 500ms
	// half-open
}
