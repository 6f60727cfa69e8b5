package viewer_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/viewer"
)

func TestOnlyTheTokenFromTheOwnPageGetsIn(t *testing.T) {
	server := must(viewer.Listen(""))
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	panel := viewer.Panel{Name: "field", Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "secret at "+r.URL.Path) })}
	go func() { served <- server.Serve(ctx, "<b>secret</b>", panel) }()
	defer func() { stop(); check(t, <-served) }()

	link := must(url.Parse(server.URL()))
	token := link.Query().Get("token")
	if link.Hostname() != "127.0.0.1" || len(token) < 26 || strings.Contains(server.SSH(), token) || !strings.Contains(server.SSH(), link.Port()+":"+link.Host) {
		t.Fatalf("the link is %s, and the tunnel %s", link, server.SSH())
	}
	call := "/" + token + "/field/call"
	for _, c := range []struct{ path, host, origin, want string }{
		{path: link.RequestURI(), want: "&lt;b&gt;secret"},
		{path: call, origin: "http://" + link.Host, want: "secret at /call"},
		{path: call, host: "localhost:9", origin: "http://localhost:9", want: "secret at /call"}, // through a tunnel
		{path: "/" + token + "/web/shell.js", want: "import"},
		{path: "/"},
		{path: "/?token=" + token[1:]},
		{path: "/web/shell.js"},
		{path: "/field/call?token=" + token},
		{path: "/" + token + "x/field/call"},
		{path: call, origin: "http://127.0.0.1:9"},
		{path: call, origin: "null"},
		{path: call, host: "rebound.invalid", origin: "http://rebound.invalid"},
	} {
		request := must(http.NewRequest(http.MethodGet, "http://"+link.Host+c.path, nil))
		if request.Host = c.host; c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response := must(http.DefaultClient.Do(request))
		body := string(must(io.ReadAll(response.Body)))
		check(t, response.Body.Close())
		refused := response.StatusCode == http.StatusForbidden && !strings.Contains(body, "secret") && !strings.Contains(body, token)
		if refused != (c.want == "") || !strings.Contains(body, c.want) {
			t.Errorf("%+v: got %s: %.200s", c, response.Status, body)
		}
	}
}

func TestListen(t *testing.T) {
	for _, address := range []string{"", "0", ":0", "localhost", "127.0.0.1:0"} {
		server := must(viewer.Listen(address))
		if !server.OnLoopback() {
			t.Errorf("%q listens at %s", address, server.URL())
		}
		if _, err := viewer.Listen(must(url.Parse(server.URL())).Host); !errors.Is(err, fault.ErrInput) {
			t.Errorf("a port that is taken gives %v", err)
		}
		check(t, server.Close())
	}
}
