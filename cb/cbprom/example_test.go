package cbprom_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbprom"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func ExampleNewCollector() {
	r, payments := registry.New(), cb.Must(cb.New("payments"))
	if err := r.AddBreaker(payments); err != nil {
		log.Fatal(err)
	}
	gatherer := prometheus.NewRegistry()
	gatherer.MustRegister(cb.Must(cbprom.NewCollector(r)))
	handler := promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{})

	payments.SetMode(cb.ForcedOpen)
	page := httptest.NewRecorder()
	handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "quickbreak_breaker_state") {
			fmt.Print(line)
		}
	}
	// Output:
	// quickbreak_breaker_state{name="payments",set="",state="closed"} 0
	// quickbreak_breaker_state{name="payments",set="",state="half-open"} 0
	// quickbreak_breaker_state{name="payments",set="",state="open"} 1
}
