package viewer

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// The page may load its own files and pictures, and nothing else; no other page may frame it.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self' blob:; " +
	"img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard lets through only the requests that carry the token and come from the viewer's own page.
//
// The token is in the page's query, and is the first element of every other path. A cookie would be
// sent to every port of localhost, and on a shared node those belong to other people.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !s.answersTo(r.Host):
			http.Error(w, "This viewer does not answer to that host name. Open it as localhost, through the ssh line that oriel printed.", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
			http.Error(w, "Only the viewer's own page may use it.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(tokenOf(r)), []byte(s.token)) != 1:
			http.Error(w, "This link lacks the viewer's token, or has that of an earlier run. Open the whole link that oriel printed.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func tokenOf(r *http.Request) string {
	if r.URL.Path == "/" {
		return r.URL.Query().Get("token")
	}
	token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return token
}

// answersTo refuses names that somebody else's DNS could point here. Any port will do, since a tunnel changes it.
func (s *Server) answersTo(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	own, _ := os.Hostname() // without it, the other names remain
	return net.ParseIP(host) != nil || strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.name) ||
		!s.OnLoopback() && strings.EqualFold(host, own)
}
