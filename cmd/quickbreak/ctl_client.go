package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/quickbreak-go/quickbreak/cb/admin"
)

// maxAnswer is well above the largest listing.
const maxAnswer = 64 << 20

// ctlClient is how to reach a service's admin handler.
type ctlClient struct {
	URL     string        `name:"url" required:"" env:"QUICKBREAK_URL" help:"The address of the service's control page."`
	Token   string        `env:"QUICKBREAK_TOKEN" help:"A bearer token to send."`
	Header  []string      `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header to send. Repeat it for more."`
	Timeout time.Duration `default:"10s" help:"How long to wait for the answer."`
	JSON    bool          `name:"json" help:"Print the answer as JSON."`
}

// ctlRequest is a read, or with an action a write.
type ctlRequest struct {
	endpoint string
	query    url.Values
	action   *admin.Action
}

// ask makes a request and prints the answer. The tabs that show writes line up.
func ask[T any](ctx context.Context, c *console, client *ctlClient, r ctlRequest, show func(io.Writer, T)) error {
	request, err := client.request(ctx, r)
	if err != nil {
		return err
	}
	var answer T
	if err := client.exchange(request, func(d *json.Decoder) error { return d.Decode(&answer) }); err != nil {
		return err
	}
	if client.JSON {
		encoder := json.NewEncoder(c.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(answer)
	}
	w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	show(w, answer)
	return w.Flush()
}

func (c *ctlClient) request(ctx context.Context, r ctlRequest) (*http.Request, error) {
	base, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The address may hold a password, so it is not repeated.
		return nil, errors.New("--url is not an address like http://HOST:PORT/debug/breakers/")
	}
	address := base.JoinPath("api", r.endpoint)
	address.RawQuery, address.Fragment = r.query.Encode(), ""
	method, body := http.MethodGet, []byte(nil)
	if r.action != nil {
		method = http.MethodPost
		if body, err = json.Marshal(r.action); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if token := strings.TrimSpace(c.Token); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for _, header := range c.Header {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--header has no colon, want 'NAME: VALUE'")
		}
		request.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return request, nil
}

func (c *ctlClient) exchange(request *http.Request, decode func(*json.Decoder) error) error {
	// A redirect would turn an action into a read, or take the headers elsewhere.
	client := http.Client{Timeout: c.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.Header.Get("Content-Type") == "application/json" {
		if response.StatusCode == http.StatusOK {
			return decode(decoder)
		}
		var problem admin.Problem
		if decoder.Decode(&problem) == nil && problem.Message != "" {
			return errors.New(printable(problem.Message))
		}
	}
	return fmt.Errorf("%s answered %d %s, and not as a control page does: check --url and any login",
		request.URL.Redacted(), response.StatusCode, http.StatusText(response.StatusCode))
}
