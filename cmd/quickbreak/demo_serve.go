package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/admin"
	"github.com/quickbreak-go/quickbreak/cmd/quickbreak/internal/demo"
)

// serve shows the control page of a make-believe service until ctx ends.
func (d *demoCmd) serve(ctx context.Context, c *console) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", d.Port))
	if err != nil {
		return err
	}
	defer listener.Close()
	shop, err := demo.OpenShop()
	if err != nil {
		return err
	}
	page := cb.Must(admin.New(shop.Breakers, admin.Authorize(fromLoopback), admin.Logger(slog.New(slog.NewTextHandler(c.err, nil)))))
	defer page.Close()
	server := http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second}

	address := "http://" + listener.Addr().String() + "/"
	fmt.Fprintf(c.out, "The control page is at %s\n", address)
	fmt.Fprintf(c.out, "A make-believe shop makes %d calls a second. Payments hangs, fails and recovers in turn, and one shard of orders is down.\n", d.Rate)
	fmt.Fprintf(c.out, "From another terminal, try:\n\n  export QUICKBREAK_URL=%s\n  quickbreak ctl list\n  quickbreak ctl force-open search --for 30s\n\nCtrl-C stops it.\n", address)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(listener) })
	shop.Run(ctx, d.Rate, d.Phase)
	server.Close()
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// fromLoopback lets anyone on this machine act. It asks for a loopback name, so
// that a web site cannot act by pointing its own name at this address.
func fromLoopback(r *http.Request) (who string, ok bool) {
	host := (&url.URL{Host: r.Host}).Hostname()
	return "demo", host == "127.0.0.1" || host == "localhost"
}
