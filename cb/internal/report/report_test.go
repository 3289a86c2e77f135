package report_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

func TestOf(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for outcome, want := range map[cb.Outcome]error{cb.Success: nil, cb.Failure: io.EOF, cb.Ignored: report.Nothing} {
		classify := func(error) cb.Outcome { return outcome }
		assert.Equal(t, want, report.Of(t.Context(), io.EOF, classify), outcome)
		assert.Equal(t, io.EOF, report.Of(cancelled, io.EOF, classify), outcome)
		assert.NoError(t, report.Of(cancelled, nil, classify), outcome)
	}
}
