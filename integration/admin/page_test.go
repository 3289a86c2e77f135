package admin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func TestPage(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"a breaker named script": scriptIsTextAndForcingItOpenRejectsCalls,
		"keyboard":               worksByKeyboard,
		"ten thousand":           staysUsableWithTenThousand,
		"read-only":              readOnlyPageIsLiveAndSaysWhenItIsNot,
		"another site":           anotherSiteCannotAct,
		"looks":                  drawsWindowsInLightAndDark,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

func register(t *testing.T, breakers ...*cb.Breaker) *registry.Registry {
	r := registry.New()
	for _, b := range breakers {
		require.NoError(t, r.AddBreaker(b))
	}
	return r
}

func call(b *cb.Breaker, successes, failures int) {
	for i := range successes + failures {
		var err error
		if i < failures {
			err = errors.New("password=hunter2")
		}
		permit, _ := b.Allow()
		permit.Done(err)
	}
}

func scriptIsTextAndForcingItOpenRejectsCalls(browser context.Context, t *testing.T) {
	const image = `<img src=x onerror="document.title='run'">&amp; #?%`
	b := cb.Must(cb.New("<script>"))
	var arrived atomic.Int32
	dependency := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer dependency.Close()
	client := http.Client{Transport: cbhttp.Transport(dependency.Client().Transport, b)}
	get := func() error {
		response, err := client.Get(dependency.URL)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	require.NoError(t, get())

	address := serve(t, register(t, b, cb.Must(cb.New(image))), admin.Authorize(anyone)).URL + prefix
	p := open(browser, t, address)
	p.reads("#rows a", image, "<script>")
	p.click("#rows tr:first-child a")
	p.reads("#title", image)
	p.click("#rows tr:last-child .bars")
	p.reads("#title", "<script>")
	p.do(chromedp.SendKeys(chromedp.CSS("#note"), "<b>why</b>"))
	p.click("[data-verb=force-open]")
	p.reads("#rows tr:first-child :is(a, .badge)", "<script>", "open", "forced-open")

	require.ErrorIs(t, get(), cb.ErrOpen)
	assert.EqualValues(t, 1, arrived.Load())
	p.reads("#history li > span", "force-open by on-call: <b>why</b>", "closed → open forced")
	await(p, `[document.scripts.length, document.images.length]`, []int{1, 0})

	p.click("[data-verb=trip]")
	p.reads("#outcome", `Not done: "<script>" is forced-open, so trip would do nothing: set it to auto first`)
	p.click("[data-verb=auto]")
	p.reads("#summary .badge", "closed")
	require.NoError(t, get())
	assert.EqualValues(t, 2, arrived.Load())

	require.NotEmpty(t, p.requested())
	for _, request := range p.requested() {
		assert.True(t, strings.HasPrefix(request, address) || strings.HasPrefix(request, "data:"), request)
	}
}

func worksByKeyboard(browser context.Context, t *testing.T) {
	east, west := cb.Must(cb.New("pay-east")), cb.Must(cb.New("pay-west"))
	p := open(browser, t, serve(t, register(t, east, west, cb.Must(cb.New("geo"))), admin.Authorize(anyone)).URL+prefix)
	p.reads("#rows a", "geo", "pay-east", "pay-west")
	p.search("PAY")
	p.reads("#rows a", "pay-east", "pay-west")
	p.press(kb.ArrowDown, kb.ArrowDown)
	p.reads(":focus", "pay-west")

	west.TripFor(time.Hour)
	p.reads("#rows a", "pay-west", "pay-east")
	p.reads(":focus", "pay-west")

	p.press(kb.Enter)
	p.reads("#title:focus", "pay-west")
	p.press(kb.Tab, kb.Tab, "10m", kb.Tab, kb.Tab, kb.Tab)
	p.reads(":focus", "Disable")
	p.press(kb.Enter)
	p.reads("#outcome", "Disable for 10m: done, on 1 breaker.")
	await(p, `/auto in (10m|9m)/.test(document.getElementById("summary").textContent)`, true)
	assert.Equal(t, []cb.Mode{cb.Auto, cb.Disabled}, []cb.Mode{east.Mode(), west.Mode()})

	p.press(kb.Escape)
	p.reads("#title", "Recent activity")
	p.reads("#rows :focus", "pay-west")
}

func staysUsableWithTenThousand(browser context.Context, t *testing.T) {
	shards := cb.Must(keyed.New[int]("orders", keyed.Each(cb.OpenFor(time.Hour, time.Hour), cb.TimeWindow(time.Hour, 10))))
	r := registry.New()
	require.NoError(t, r.AddSet(shards))
	server := serve(t, r, admin.Authorize(anyone))
	for i := range 10_000 {
		call(shards.Get(i), 10, i%7)
	}
	call(shards.Get(7777), 0, 20)

	p := open(browser, t, server.URL+prefix)
	p.reads("#census b", "10,000", "1", "0", "9,999", "0")
	p.reads("#rows tr:first-child a", "orders/7777")
	await(p, `document.querySelectorAll("*").length < 2000`, true)
	p.photograph("ten-thousand")
	p.click("#next")
	p.reads("#range", "51–100 of 10,000, worst first")
	p.search("9998")
	p.reads("#rows a", "orders/9998")
	p.press(kb.Escape)

	p.click("#groups a")
	p.reads("#title", "orders")
	p.click("[data-verb=disable]")
	p.reads("#question", "Disable: all of orders, 10,000 breakers?")
	p.photograph("whole-set")
	p.press(kb.Enter)
	p.reads("#question")
	p.click("[data-verb=observe]")
	p.click("#yes")
	p.reads("#outcome", "Observe: done, on 10,000 breakers.")
	p.reads("#history .overridden", "observe")
	assert.Equal(t, cb.MetricsOnly, shards.Get(42).Mode())
}

func readOnlyPageIsLiveAndSaysWhenItIsNot(browser context.Context, t *testing.T) {
	b := cb.Must(cb.New("payments", cb.OpenFor(time.Hour, time.Hour)))
	server := serve(t, register(t, b))
	p := open(browser, t, server.URL+prefix+"#name=payments")
	p.reads("#summary .badge, #read-only", "read-only", "closed")
	p.reads("[data-verb]")
	call(b, 0, 20)
	p.reads("#summary .badge", "open")
	await(p, `document.documentElement.outerHTML.includes("hunter2")`, false)
	server.Close()
	p.reads("#pulse", "Out of date: Failed to fetch")
}

func anotherSiteCannotAct(browser context.Context, t *testing.T) {
	b := cb.Must(cb.New("payments"))
	address := serve(t, register(t, b), admin.Authorize(anyone)).URL + prefix
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// The form's one field reads as JSON.
		fmt.Fprintf(w, `<!doctype html><form method=post enctype=text/plain action="%sapi/actions">
			<input name='{"name":"payments","action":"force-open","note":"' value='"}'><button>Go</button></form>`, address)
	}))
	defer other.Close()
	p := open(browser, t, other.URL)
	p.click("button")
	await(p, `document.body.textContent.includes("cross-site actions are refused")`, true)
	assert.Equal(t, cb.Auto, b.Mode())
}

func drawsWindowsInLightAndDark(browser context.Context, t *testing.T) {
	// The clock stands still once it has played the last ten seconds.
	var elapsed atomic.Int64
	start := time.Now().Add(-10 * time.Second)
	clock := cb.Clock(func() time.Time { return start.Add(time.Duration(elapsed.Load())) })
	named := func(name string, opts ...cb.Option) *cb.Breaker { return cb.Must(cb.New(name, append(opts, clock)...)) }
	payments, search, inventory := named("payments"), named("search"), named("inventory")
	geo, mail := named("geo", cb.CountWindow(100)), named("mail", cb.Consecutive(5))
	orders := cb.Must(keyed.New[string]("orders", keyed.Each(clock, cb.OpenFor(15*time.Second, time.Minute))))
	r := register(t, payments, inventory, geo, mail, named("recommendations"))
	require.NoError(t, errors.Join(r.AddSet(orders), r.AddStack(cb.Must(guard.New("search", guard.Breaker(search), guard.Bulkhead(50))))))
	server := serve(t, r, admin.Authorize(anyone))
	payments.Trip()
	payments.Reset()
	for second := range 10 {
		elapsed.Store(int64(time.Duration(second) * time.Second))
		call(payments, 230-second*second+second%3*15, second*second*3/2)
		call(search, 300+second*37%90, 8+second%4*9)
		call(inventory, 80+second*53%40, 0)
		call(geo, 19, 1)
		call(mail, 0, second/4)
		call(orders.Get("shard-1"), 50+second*7%20, 0)
		call(orders.Get("shard-2"), 45+second*11%25, second/8)
		call(orders.Get("shard-3"), 20, second/3*90)
	}

	p := open(browser, t, server.URL+prefix+"#name=recommendations")
	p.reads("#title", "recommendations")
	p.do(chromedp.SendKeys(chromedp.CSS("#for"), "30m"))
	p.click("[data-verb=force-open]")
	p.reads("#rows a", "orders/shard-3", "mail", "recommendations", "payments", "search", "geo", "orders/shard-2", "inventory", "orders/shard-1")
	p.click(`#rows a[title=payments]`)
	p.reads("#title", "payments")
	await(p, `[...document.querySelectorAll("#summary .bars > span")].map(bar => bar.querySelector(".failed")?.offsetHeight ?? 0)
		.every((height, i, all) => all.length == 10 && (i ? height >= all[i-1] : height == 0 && all[9] > 20))`, true)

	const background = `getComputedStyle(document.body).backgroundColor`
	p.prefer("light")
	await(p, background, "rgb(244, 245, 247)")
	p.photograph("admin")
	p.prefer("dark")
	await(p, background, "rgb(15, 18, 23)")
	p.press(kb.Escape)
	p.reads("#title", "Recent activity")
	p.photograph("dark")
	p.do(chromedp.EmulateViewport(390, 800))
	await(p, `document.documentElement.scrollWidth <= innerWidth`, true)
	p.photograph("narrow")
}
