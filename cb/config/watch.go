package config

import (
	"context"
	"fmt"
	"time"
)

// Watch reads the file at path every so often until ctx ends, and loads it when it
// has changed. It blocks, and calls tell after each load that changes something or
// fails. It panics if every is not above 0.
//
// A change is loaded once two reads in a row agree, so that a file which is being
// written is left alone. Watch follows a file that is replaced or relinked, as a
// Kubernetes ConfigMap is.
func (l *Loader) Watch(ctx context.Context, path string, every time.Duration, tell func(Report, error)) {
	// A sight is a file's contents, or why they cannot be read.
	type sight struct{ data, problem string }
	var previous, tried sight
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		data, err := readFile(path)
		now := sight{string(data), fmt.Sprint(err)}
		steady := now == previous
		if previous = now; !steady || now == tried {
			continue
		}
		tried = now
		if report, err := l.load(path, data, err); err != nil || !report.Quiet() {
			tell(report, err)
		}
	}
}
