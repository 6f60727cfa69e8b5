package viewer

import (
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// This file makes the page one document, for a frame in a notebook. It loads nothing, and asks through a [Relay].

// embeddedBase gives the modules addresses to name each other by. Nothing is ever fetched from there.
const embeddedBase = "http://viewer.invalid/"

const embeddedPolicy = "default-src 'none'; script-src data: 'unsafe-inline'; style-src data:; img-src data: blob:; base-uri 'none'; form-action 'none'"

var (
	relativeImport = regexp.MustCompile("(from |import |import\\()([\"`])(\\.\\.?/)")
	mediaTypes     = map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
)

// inlined returns a file of web/ as a data URL. A module there has no address of its own, so its relative ones are spelled out.
func inlined(name string) template.URL {
	content, _ := embedded.ReadFile(name) // the page names only files that exist
	if path.Ext(name) == ".js" {
		text := relativeImport.ReplaceAllString(string(content), "${1}${2}"+embeddedBase+path.Dir(name)+"/${3}")
		content = []byte(strings.ReplaceAll(text, "import.meta.url", strconv.Quote(embeddedBase+name)))
	}
	return template.URL("data:" + mediaTypes[path.Ext(name)] + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content))
}

// embeddedHead is what the document needs before its own scripts.
var embeddedHead = sync.OnceValue(func() template.HTML {
	modules := map[string]template.URL{}
	_ = fs.WalkDir(embedded, "web", func(name string, _ fs.DirEntry, _ error) error { // it cannot fail in memory
		if path.Ext(name) == ".js" {
			modules[embeddedBase+name] = inlined(name)
		}
		return nil
	})
	imports, _ := json.Marshal(map[string]any{"imports": modules})
	return template.HTML(`<meta http-equiv="Content-Security-Policy" content="` + embeddedPolicy + `" />` +
		`<script type="importmap">` + string(imports) + `</script><script type="module" src="` + string(inlined("web/embedded.js")) + `"></script>`)
})
