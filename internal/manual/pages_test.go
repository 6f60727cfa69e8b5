// Package manual holds the README and docs/ to the product: their links, command lines and job files.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
)

var (
	fence        = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	indented     = regexp.MustCompile(`(?m)^\n(?: {4}.*\n)+`)
	span         = regexp.MustCompile("`([^`]+)`")
	link         = regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
)

// page is a Markdown file, taken apart.
type page struct {
	path  string
	prose string              // all but the blocks of code
	code  map[string][]string // by language; spans and unlabelled blocks count as "sh"
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := page{path: path, code: map[string][]string{}}
	for _, block := range fence.FindAllStringSubmatch(string(text), -1) {
		language := block[1]
		if language == "" {
			language = "sh"
		}
		p.code[language] = append(p.code[language], block[2])
	}
	unfenced := fence.ReplaceAllString(string(text), "")
	p.code["sh"] = append(p.code["sh"], indented.FindAllString(unfenced, -1)...)
	p.prose = indented.ReplaceAllString(unfenced, "")
	for _, found := range span.FindAllStringSubmatch(p.prose, -1) {
		p.code["sh"] = append(p.code["sh"], strings.ReplaceAll(found[1], "\n", " "))
	}
	return p
}

// eachPage runs check on every page, and fails if it counts nothing to check on any.
func eachPage(t *testing.T, check func(t *testing.T, p page) (checked int)) {
	top, _ := filepath.Glob(testenv.Root("*.md"))
	docs, _ := filepath.Glob(testenv.Root("docs", "*.md"))
	checked := 0
	for _, path := range append(top, docs...) {
		t.Run(filepath.Base(path), func(t *testing.T) { checked += check(t, readPage(t, path)) })
	}
	if checked == 0 {
		t.Error("found nothing to check")
	}
}

func (p page) hasAnchor(anchor string) bool {
	for _, found := range heading.FindAllStringSubmatch(p.prose, -1) {
		title := notInAnchors.ReplaceAllString(strings.ToLower(found[1]), "")
		if strings.ReplaceAll(title, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksResolve(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) int {
		links := link.FindAllStringSubmatch(span.ReplaceAllString(p.prose, ""), -1)
		for _, found := range links {
			file, anchor, target := found[1], found[2], p.path
			if strings.Contains(file, "://") {
				continue
			}
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("dead link: %v", err)
			} else if anchor != "" && !readPage(t, target).hasAnchor(anchor) {
				t.Errorf("dead link: %s has no heading #%s", target, anchor)
			}
		}
		return len(links)
	})
}

func TestJobsLoad(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) int {
		for _, text := range p.code["toml"] {
			if !strings.Contains(text, "[data]") { // an excerpt
				text += "[data]\npath = 'density.vti'\n"
			}
			path := filepath.Join(t.TempDir(), "job.toml")
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := jobs.Load(path); err != nil {
				t.Errorf("%v\n%s", err, text)
			}
		}
		return len(p.code["toml"])
	})
}
