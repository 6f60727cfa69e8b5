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

// WebFile returns the text of one of the page's files, or "" if there is none of that name.
func WebFile(name string) string {
	content, _ := embedded.ReadFile("web/" + name)
	return string(content)
}

func (s *Server) routes(title string, panels []Panel) http.Handler {
	base, mux := "/"+s.token, http.NewServeMux()
	show := func(w http.ResponseWriter, head template.HTML, file func(name string) template.URL) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = page.Execute(w, map[string]any{"Head": head, "File": file, "Title": title, "Panels": panels}) // it fails only if the browser has left
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		show(w, "", func(name string) template.URL { return template.URL(base + "/web/" + name) })
	})
	mux.HandleFunc("GET "+base+"/embedded", func(w http.ResponseWriter, _ *http.Request) {
		show(w, embeddedHead(), func(name string) template.URL { return inlined("web/" + name) })
	})
	files, _ := fs.Sub(embedded, "web") // the name is valid
	mux.Handle(base+"/web/", http.StripPrefix(base+"/web", http.FileServerFS(files)))
	for _, panel := range panels {
		prefix := base + "/" + panel.Name
		mux.Handle(prefix+"/", http.StripPrefix(prefix, panel.Handler))
	}
	return mux
}
