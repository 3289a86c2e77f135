// Command publish rewrites the figures in README.md and docs/performance.md, and
// the plots in docs/img, from saved benchmark output. make bench-report runs it.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/quickbreak-go/quickbreak/bench/report"
)

func main() {
	var args struct {
		Results string `arg:"" help:"The output of one run of the benchmarks."`
		Root    string `default:"." help:"The folder that holds README.md and docs."`
	}
	command := kong.Parse(&args, kong.Name("publish"))
	command.FatalIfErrorf(publish(args.Results, args.Root))
}

// publish writes nothing unless both pages can be made.
func publish(saved, root string) error {
	var results report.Results
	if err := results.ReadFile(saved); err != nil {
		return err
	}
	pages := []struct {
		path, img string
		figures   func(img string) (string, error)
		text      string
	}{
		{path: filepath.Join(root, "README.md"), img: "docs/img", figures: results.Headline},
		{path: filepath.Join(root, "docs", "performance.md"), img: "img", figures: results.Figures},
	}
	for i, page := range pages {
		figures, err := page.figures(page.img)
		if err != nil {
			return fmt.Errorf("%s: %w", saved, err)
		}
		old, err := os.ReadFile(page.path)
		if err != nil {
			return err
		}
		if pages[i].text, err = report.Splice(string(old), figures); err != nil {
			return fmt.Errorf("%s: %w", page.path, err)
		}
	}
	if _, err := results.WritePlots(filepath.Join(root, "docs", "img")); err != nil {
		return err
	}
	for _, page := range pages {
		if err := os.WriteFile(page.path, []byte(page.text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
