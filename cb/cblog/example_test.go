package cblog_test

import (
	"log/slog"
	"os"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cblog"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func ExampleWatch() {
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTimes}))
	shards := cb.Must(keyed.New[int]("orders"))
	stop := cb.Must(cblog.Watch(shards, logger, cblog.Burst(1)))
	for shard := range 1000 {
		shards.Get(shard).TripFor(time.Minute)
	}
	stop()
	// Output:
	// level=WARN msg="breaker opened" breaker=orders/0 from=closed to=open mode=auto reason=manual
	// level=WARN msg="breakers unhealthy" group=orders breakers=1000 open=1000 opened=1000 reason=manual examples="[orders/0 orders/1 orders/2 orders/3 orders/4]"
}
