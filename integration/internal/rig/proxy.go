package rig

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// Proxy is a TCP proxy that can be told to misbehave. A fault applies to open
// connections and to new ones, and lasts until Mend.
type Proxy struct {
	t     testing.TB
	proxy *toxiproxy.Proxy
}

// StartProxy starts a healthy proxy for the server at upstream, a host and port.
func StartProxy(t testing.TB, upstream string) *Proxy {
	t.Helper()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, t.Name(), loopback+":0", upstream)
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return &Proxy{t, proxy}
}

// Addr returns the proxy's host and port.
func (p *Proxy) Addr() string { return p.proxy.Listen }

// Latency delays all that the server sends, by whole milliseconds.
func (p *Proxy) Latency(delay time.Duration) {
	p.t.Helper()
	p.add("latency", "downstream", "latency", delay.Milliseconds())
}

// Reset drops a connection as soon as the client sends anything, which the server never sees.
func (p *Proxy) Reset() {
	p.t.Helper()
	p.add("reset_peer", "upstream", "timeout", 0)
}

// BlackHole accepts connections and discards what the client sends. Mend closes them.
func (p *Proxy) BlackHole() {
	p.t.Helper()
	p.add("timeout", "upstream", "timeout", 0)
}

// LoseReplies lets the server do what it is asked, and drops the connection when it answers.
func (p *Proxy) LoseReplies() {
	p.t.Helper()
	p.add("reset_peer", "downstream", "timeout", 0)
}

// CutAfter drops a connection once the server has sent so many more bytes on it.
func (p *Proxy) CutAfter(bytes int64) {
	p.t.Helper()
	p.add("limit_data", "downstream", "bytes", bytes)
}

// Mend ends every fault.
func (p *Proxy) Mend() { p.proxy.Toxics.ResetToxics(context.Background()) }

func (p *Proxy) add(toxic, stream, attribute string, value int64) {
	p.t.Helper()
	spec := fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": {%q: %d}}`, toxic, stream, attribute, value)
	_, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(spec))
	require.NoError(p.t, err)
}
