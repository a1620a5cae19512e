package launch

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// serveNamed answers with a page, or for /note.docx a document, that has these words and the host asked for.
func serveNamed(words string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/note.docx" {
			_, _ = w.Write(harness.DOCX(harness.Paragraph(words+" "+r.Host), nil))
			return
		}
		fmt.Fprintf(w, "<!doctype html><h1>%s %s</h1><h2 id=agent></h2><script>agent.textContent = navigator.userAgent</script>", words, r.Host)
	}
}

func TestProxyAndChromeArgs(t *testing.T) {
	proxy := httptest.NewServer(serveNamed("Proxied"))
	defer proxy.Close()
	site := harness.NewSite(t, harness.Pages{"/": "<h1>Direct</h1>"})
	u := harness.NewUser(t, "TABPROOF_CHROME_ARG=--user-agent=Robot (one, two) "+harness.LoopbackOnly)
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--proxy", proxy.Listener.Addr().String()}})
	proxied := "Proxied " + strings.TrimPrefix(site.URL, "http://")
	p.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass").Shows(t, proxied, "Robot (one, two)")
	p.Call(t, "browser_document", harness.Args{"url": "/note.docx"}).Shows(t, proxied)

	proxy.Close()
	p.Call(t, "browser_open", harness.Args{"url": site.URL + "/next"}).Want(t, "fail/page_error").Shows(t, "check --proxy")

	refusal := u.Run(t, "doctor", "--proxy", "http://ada:s3cret@127.0.0.1:8080").Want(t, 2, "password", "***@127.0.0.1:8080")
	if strings.Contains(refusal.Stderr, "s3cret") {
		t.Errorf("the password is shown: %s", refusal.Stderr)
	}
}

func TestAnUntrustedCertificate(t *testing.T) {
	site := httptest.NewUnstartedServer(serveNamed("Self-signed"))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	page, document := harness.Args{"url": site.URL}, harness.Args{"url": site.URL + "/note.docx"}

	strict := harness.Start(t, harness.Options{})
	strict.Call(t, "browser_document", document).Want(t, "error/fetch_failed").Shows(t, "--ignore-https-errors")
	strict.Call(t, "browser_open", page).Want(t, "fail/page_error").Shows(t, "ERR_CERT_", "--ignore-https-errors")

	lax := harness.Start(t, harness.Options{Flags: []string{"--ignore-https-errors"}})
	lax.Call(t, "browser_open", page).Want(t, "pass").Shows(t, "Self-signed")
	lax.Call(t, "browser_document", document).Shows(t, "Self-signed")
}
