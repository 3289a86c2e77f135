package demo

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Transport returns a transport that uses no proxy and keeps enough connections
// for the demo's load.
func Transport() http.RoundTripper { return &http.Transport{MaxIdleConnsPerHost: 256} }

// Report is what happened to one client's calls.
type Report struct {
	// Doomed calls were sent and failed. Refused ones were never sent.
	Succeeded, Doomed, Refused int
	PeakInFlight               int
	P99                        time.Duration
}

// Calls returns how many calls have ended.
func (r Report) Calls() int { return r.Succeeded + r.Doomed + r.Refused }

// Client calls the dependency and measures each call.
type Client struct {
	url  string
	http http.Client

	mu        sync.Mutex
	report    Report
	inFlight  int
	latencies []float64
}

// NewClient returns a client of the dependency at url.
func NewClient(url string, transport http.RoundTripper, timeout time.Duration) *Client {
	return &Client{url: url, http: http.Client{Transport: transport, Timeout: timeout}}
}

func (c *Client) call() {
	c.mu.Lock()
	c.inFlight++
	c.report.PeakInFlight = max(c.report.PeakInFlight, c.inFlight)
	c.mu.Unlock()

	start := time.Now()
	response, err := c.http.Get(c.url)
	if err == nil {
		response.Body.Close()
	}
	took := time.Since(start)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.inFlight--
	c.latencies = append(c.latencies, float64(took))
	switch {
	case errors.Is(err, cb.ErrOpen):
		c.report.Refused++
	case err == nil && response.StatusCode == http.StatusOK:
		c.report.Succeeded++
	default:
		c.report.Doomed++
	}
}

// Report returns the figures so far.
func (c *Client) Report() Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	report := c.report
	if len(c.latencies) > 0 {
		slices.Sort(c.latencies)
		report.P99 = time.Duration(stat.Quantile(0.99, stat.Empirical, c.latencies, nil))
	}
	return report
}

// Send starts rate calls a second on each client, however long earlier ones take,
// until length has passed or ctx ends. It calls before ahead of each round of
// calls, and returns when they have all ended.
func Send(ctx context.Context, rate int, length time.Duration, before func(elapsed time.Duration), clients ...*Client) {
	var calls sync.WaitGroup
	start := time.Now()
	for due := time.Duration(0); due < length && ctx.Err() == nil; due += time.Second / time.Duration(rate) {
		time.Sleep(due - time.Since(start))
		before(due)
		for _, c := range clients {
			calls.Go(c.call)
		}
	}
	calls.Wait()
	for _, c := range clients {
		c.http.CloseIdleConnections()
	}
}
