package config_test

import (
	"fmt"
	"log"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/config"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func ExampleLoader() {
	announce := cb.OnTransition(func(e cb.Event) { fmt.Println("now", e.To) })
	loader := config.NewLoader(registry.New(), config.For("payments", announce))
	report, err := loader.Load("testdata/breakers.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("added", report.Added)
	payments := cb.Must(loader.Breaker("payments"))
	fmt.Println("stall", payments.Config().Stall)

	edited := cb.Must(config.Parse("edited.yaml", []byte("breakers: {payments: {mode: forced-open}}")))
	report = cb.Must(loader.Apply(edited))
	fmt.Println("changed", report.Changed)
	// Output:
	// added [café-menu payments reports search shards]
	// stall 500ms
	// now open
	// changed [payments]
}

func ExampleParse() {
	_, err := config.Parse("breakers.yaml", []byte(`breakers:
  payments:
    failure_rate: 50
    min_cals: 10
`))
	fmt.Println(err)
	// Output:
	// breakers.yaml:3: breaker "payments": failure_rate is 50, want a fraction above 0 and at most 1
	// breakers.yaml:4: unknown key "min_cals"; did you mean min_calls?
}
