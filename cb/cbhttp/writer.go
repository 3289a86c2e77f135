package cbhttp

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"

	"github.com/quickbreak-go/quickbreak/cb/internal/flight"
)

// writer learns a handler's status, and passes on all that the server's own
// ResponseWriter can do.
type writer struct {
	http.ResponseWriter
	settings *settings
	request  *http.Request
	call     flight.Call

	answered, excused bool
	// verdict is what the status said: nil for a success.
	verdict error
}

// excuse tells every middleware around w that the answer is a rejection.
func excuse(w http.ResponseWriter) {
	for {
		if ours, ok := w.(*writer); ok {
			ours.excused = true
		}
		outer, ok := w.(interface{ Unwrap() http.ResponseWriter })
		if !ok {
			return
		}
		w = outer.Unwrap()
	}
}

// answer notes the final status, if it is the first.
func (w *writer) answer(code int) {
	if w.answered {
		return
	}
	w.answered, w.verdict = true, w.judge(code)
	if w.verdict != nil {
		return
	}
	w.call.Attempt.Answered()
	if w.call.Attempt.Probe() {
		w.call.Watch()
	}
}

func (w *writer) judge(code int) error {
	switch {
	case w.excused:
		return errExcused
	case w.settings.classify != nil:
		return w.settings.judgeResponse(&http.Response{StatusCode: code, Header: w.Header(), Request: w.request})
	case code == http.StatusTooManyRequests:
		return errExcused
	case failing(code):
		return statusError(code, w.Header())
	}
	return nil
}

// conclude returns the call's error, once the handler has returned.
func (w *writer) conclude(ctx context.Context) error {
	if w.answered {
		return w.verdict
	}
	err := ctx.Err()
	if err == nil {
		return w.judge(http.StatusOK)
	}
	if w.request.Context().Err() == nil {
		// The handler gave up at the stack's timeout, and the server would call its silence a 200.
		unavailable(w.ResponseWriter, 0)
	}
	return err
}

func (w *writer) WriteHeader(code int) {
	if code >= http.StatusOK || code == http.StatusSwitchingProtocols {
		w.answer(code)
	}
	w.ResponseWriter.WriteHeader(code)
}

func (w *writer) Write(p []byte) (int, error) {
	w.answer(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

func (w *writer) WriteString(s string) (int, error) {
	w.answer(http.StatusOK)
	return io.WriteString(w.ResponseWriter, s)
}

// ReadFrom keeps sendfile within reach. Until its source gives a byte, the
// handler is still free to send another status.
func (w *writer) ReadFrom(r io.Reader) (first int64, err error) {
	if !w.answered {
		const sniffLen = 512
		if first, err = io.Copy(struct{ io.Writer }{w}, io.LimitReader(r, sniffLen)); err != nil || first < sniffLen {
			return first, err
		}
	}
	rest, err := io.Copy(w.ResponseWriter, r)
	return first + rest, err
}

func (w *writer) Flush() { _ = w.FlushError() }

func (w *writer) FlushError() error {
	w.answer(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil {
		w.answer(http.StatusSwitchingProtocols)
	}
	return conn, buffers, err
}

// CloseNotify is for frameworks that assert it without asking. If the server's
// writer lacks it, the channel never delivers.
func (w *writer) CloseNotify() <-chan bool {
	if notifier, ok := w.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

// Unwrap lets an http.ResponseController reach the server's writer.
func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }
