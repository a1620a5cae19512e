package web

import (
	"embed"
	"io"
	"net/http"
	"sync"

	"tabproof/snippet"
)

//go:embed dashboard
var dashboardFiles embed.FS

// dashboardPolicy lets the page run its own script, and reach its own server,
// and nothing else. With Trusted Types on and no policy allowed, even a slip in
// that script could not turn page text into markup.
const dashboardPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// An asset is made at its first use, so that a server nobody looks at pays nothing.
type asset func() (string, error)

var dashboardStyle = joined("base.css", "frame.css", "views.css", "pause.css")

func bundled(entry string) asset {
	return sync.OnceValues(func() (string, error) { return snippet.Bundle(dashboardFiles, "dashboard/"+entry) })
}

func joined(names ...string) asset {
	return sync.OnceValues(func() (string, error) {
		var all []byte
		for _, name := range names {
			data, err := dashboardFiles.ReadFile("dashboard/" + name)
			if err != nil {
				return "", err
			}
			all = append(all, data...)
		}
		return string(all), nil
	})
}

func (s *Server) mountDashboardPage() {
	s.HandlePublic("GET /{$}", serveAsset("text/html", joined("index.html")))
	s.HandlePublic("GET /dashboard/main.js", serveAsset("text/javascript", bundled("main.ts")))
	s.HandlePublic("GET /dashboard/style.css", serveAsset("text/css", dashboardStyle))
	s.HandlePublic("GET /dashboard/icon.svg", serveAsset("image/svg+xml", joined("icon.svg")))
}

func serveAsset(mediaType string, content asset) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		text, err := content()
		if err != nil {
			apiError(w, http.StatusInternalServerError, reasonInternal, err.Error())
			return
		}
		header := w.Header()
		header.Set("Content-Type", mediaType+"; charset=utf-8")
		header.Set("Content-Security-Policy", dashboardPolicy)
		// A page that opens the dashboard keeps no handle on it.
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		_, _ = io.WriteString(w, text) // It fails only if the client has gone.
	}
}
