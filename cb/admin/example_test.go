package admin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func Example() {
	payments := cb.Must(cb.New("payments"))
	breakers := registry.New()
	if err := breakers.AddBreaker(payments); err != nil {
		panic(err)
	}
	// The proxy in front of this service sets the header once a user has logged in.
	h := cb.Must(admin.New(breakers, admin.Authorize(func(r *http.Request) (who string, ok bool) {
		who = r.Header.Get("X-Forwarded-User")
		return who, who != ""
	})))
	defer h.Close()
	mux := http.NewServeMux()
	mux.Handle("/debug/breakers/", h)

	r := httptest.NewRequest(http.MethodPost, "/debug/breakers/api/actions",
		strings.NewReader(`{"name": "payments", "action": "force-open", "for": "10m"}`))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Forwarded-User", "on-call")
	mux.ServeHTTP(httptest.NewRecorder(), r)
	fmt.Println(payments.Mode())
	// Output: forced-open
}
