package admin

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/draw.js
	drawJS string
	//go:embed page/app.js
	appJS string
)

// page returns the page, which is the same for everyone and holds no data, and a
// policy under which it runs its own script alone, talks only to its own origin,
// cannot turn text into markup and cannot be framed.
var page = sync.OnceValues(func() (html, policy string) {
	// A browser hashes inline text with its line ends made plain.
	plain := strings.NewReplacer("\r\n", "\n").Replace
	style, script := plain(pageCSS), plain(drawJS+appJS)
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return strings.NewReplacer("/*style*/", style, "/*script*/", script).Replace(pageHTML),
		"default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script) +
			"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" +
			"; require-trusted-types-for 'script'"
})

func servePage(w http.ResponseWriter) {
	html, policy := page()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	_, _ = io.WriteString(w, html) // It fails only if the client has gone.
}
