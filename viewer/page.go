package viewer

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
)

//go:embed web
var embedded embed.FS

var page = template.Must(template.ParseFS(embedded, "web/index.html"))

func (s *Server) routes(title string, panels []Panel) http.Handler {
	base, mux := "/"+s.token, http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = page.Execute(w, map[string]any{"Base": base, "Title": title, "Panels": panels}) // it fails only if the browser has left
	})
	files, _ := fs.Sub(embedded, "web") // the name is valid
	mux.Handle(base+"/web/", http.StripPrefix(base+"/web", http.FileServerFS(files)))
	for _, panel := range panels {
		prefix := base + "/" + panel.Name
		mux.Handle(prefix+"/", http.StripPrefix(prefix, panel.Handler))
	}
	return mux
}
