// Package admin_test drives the control page in headless Chromium.
package admin_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/registry"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

var screenshots = flag.String("screenshots", "", "a directory to save pictures of the page in")

const (
	prefix   = "/debug/breakers/"
	patience = 15 * time.Second
)

// startBrowser starts a Chromium with a new profile, which chromedp removes.
func startBrowser(t *testing.T) context.Context {
	ctx, stop := chromedp.NewExecAllocator(context.Background(),
		chromedp.ExecPath(rig.Need(t, "chromium")), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(ctx))
	return ctx
}

func anyone(*http.Request) (string, bool) { return "on-call", true }

// serve mounts a control page on loopback, under a prefix.
func serve(t *testing.T, r *registry.Registry, opts ...admin.Option) *httptest.Server {
	h := cb.Must(admin.New(r, append(opts, admin.Logger(slog.New(slog.DiscardHandler)))...))
	t.Cleanup(h.Close)
	mux := http.NewServeMux()
	mux.Handle(prefix, h)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

// A tab records what its page asks for, and fails its test if the page throws.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	requests []string
	thrown   []string
}

func open(browser context.Context, t *testing.T, address string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	p := &tab{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			p.requests = append(p.requests, e.Request.URL)
		case *runtime.EventExceptionThrown:
			p.thrown = append(p.thrown, e.ExceptionDetails.Exception.Description)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		p.mu.Lock()
		defer p.mu.Unlock()
		assert.Empty(t, p.thrown)
	})
	p.do(chromedp.EmulateViewport(1360, 800), chromedp.Navigate(address))
	return p
}

func (p *tab) requested() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	require.NoError(p.t, chromedp.Do(ctx, steps...))
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *tab) press(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		p.do(chromedp.KeyEvent(key))
	}
}

// search presses the filter's shortcut and types. KeyEvent would type the slash too,
// though the page has taken that key.
func (p *tab) search(text string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"})
	require.NoError(p.t, err)
	p.press(text)
}

// await waits until a JavaScript expression has the wanted value.
func await[T any](p *tab, expression string, want T) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
		require.NoError(c, err)
		assert.Equal(c, want, got)
	}, patience, 20*time.Millisecond, expression)
}

// reads waits until the visible elements that match have these texts.
func (p *tab) reads(selector string, want ...string) {
	p.t.Helper()
	await(p, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)`, selector), append([]string{}, want...))
}

func (p *tab) prefer(scheme string) {
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
}

func (p *tab) photograph(name string) {
	if *screenshots == "" {
		return
	}
	png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
}
