package rig_test

import (
	"bufio"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func ping(addr string, patience time.Duration) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := conn.Write([]byte("PING\r\n")); err != nil {
		return err
	}
	_, err = bufio.NewReader(conn).ReadString('\n')
	return err
}

func TestEachFaultBreaksAndMends(t *testing.T) {
	proxy := rig.StartProxy(t, rig.StartRedis(t).Addr())
	for name, fault := range map[string]func(){
		"reset":        proxy.Reset,
		"black hole":   proxy.BlackHole,
		"lose replies": proxy.LoseReplies,
		"cut":          func() { proxy.CutAfter(2) },
		"latency":      func() { proxy.Latency(time.Second) },
	} {
		fault()
		assert.Error(t, ping(proxy.Addr(), 30*time.Millisecond), name)
		proxy.Mend()
		assert.NoError(t, ping(proxy.Addr(), time.Minute), name)
	}
}

// ending notes how a test would have ended.
type ending struct {
	testing.TB
	how chan string
}

func (e ending) Fatalf(string, ...any) { e.how <- "failed"; runtime.Goexit() }
func (e ending) Skipf(string, ...any)  { e.how <- "skipped"; runtime.Goexit() }

func TestNeed(t *testing.T) {
	require.Equal(t, os.Args[0], rig.Need(t, os.Args[0]))
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		e := ending{t, make(chan string, 1)}
		go rig.Need(e, "quickbreak-no-such-program")
		assert.Equal(t, want, <-e.how)
	}
}
