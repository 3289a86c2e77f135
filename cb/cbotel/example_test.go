package cbotel_test

import (
	"context"
	"fmt"
	"log"

	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbotel"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func ExampleRegister() {
	r, payments := registry.New(), cb.Must(cb.New("payments"))
	if err := r.AddBreaker(payments); err != nil {
		log.Fatal(err)
	}
	reader := sdk.NewManualReader()
	registration := cb.Must(cbotel.Register(sdk.NewMeterProvider(sdk.WithReader(reader)), r))
	defer func() { _ = registration.Unregister() }()

	payments.Trip()
	var data metricdata.ResourceMetrics
	if err := reader.Collect(context.Background(), &data); err != nil {
		panic(err)
	}
	for _, m := range data.ScopeMetrics[0].Metrics {
		if m.Name == "quickbreak.breaker.trips" {
			fmt.Println(m.Name, m.Data.(metricdata.Sum[int64]).DataPoints[0].Value)
		}
	}
	// Output: quickbreak.breaker.trips 1
}
