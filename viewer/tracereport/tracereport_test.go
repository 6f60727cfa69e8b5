package tracereport

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/compare"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// markup would change the page's title wherever it was not kept as text.
const markup = `"><img src=x onerror="document.title='run'"><script>document.title='run'<!--`

// run makes a trace in which rank 2 works 3 ms, and the others 1 ms, before each barrier on some line.
func run(t *testing.T, ranks, line int) (compare.Run, part) {
	var b trace.Builder
	world := b.Comm(trace.Comm{Name: markup, Members: trace.AllRanks(ranks)})
	site, hosts := b.Site(trace.Site{Function: markup, File: markup + ".c", Line: line}), map[int]string{}
	for rank := range ranks {
		hosts[rank] = markup
		for step := range int64(8) {
			c := trace.Call{Start: step*4e6 + 1e6, End: step*4e6 + 4e6, Function: b.Function("MPI_Barrier"), Comm: world, Site: site}
			if rank == 2 {
				c.Start += 2e6
			}
			b.Add(rank, c, []trace.Op{{Kind: trace.Collective, Peer: trace.None, Comm: world}})
		}
		b.Add(rank, trace.Call{Start: 32e6, End: 32e6, Function: b.Function(markup), Comm: trace.None}, nil)
	}
	tr := b.Finish("test", ranks, hosts)
	tr.Path, tr.Notes = markup, []string{markup}
	r := report.Analyze(tr)
	p, err := partOf(tr, &r)
	if err != nil {
		t.Fatal(err)
	}
	return compare.Run{Path: tr.Path, Report: &r}, p
}

func TestAComparisonInABrowser(t *testing.T) {
	before, first := run(t, 4, 10)
	after, second := run(t, 20_000, 12)
	var file bytes.Buffer
	path := filepath.Join(t.TempDir(), "report.html")
	if err := write(&file, compared(compare.Runs(before, after), first, second)); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	if outside := regexp.MustCompile(`https?:|href=|src="[^d]|url\(|import `).Find(file.Bytes()); outside != nil || file.Len() > 1<<20 {
		t.Errorf("the file has %d bytes, and refers to %q", file.Len(), outside)
	}

	page := browsertest.Open(t, "file://"+path)
	page.Await(`document.readyState === "complete" && document.images.length === 5 && [...document.images].every((image) => image.naturalWidth === 1200)`)
	page.Await(fmt.Sprintf(`document.title.startsWith(%q) && document.scripts.length === 1 && document.body.textContent.includes(%q)`,
		markup, markup+".c:10 → "+markup+".c:12"))
	browsertest.Eval[bool](page, `Boolean([...document.querySelectorAll("table")].find((table) => table.tHead.textContent.startsWith("rankhostwork")).id = "ranks")`)
	const firstRank = `document.querySelector("#ranks td").textContent`
	page.Await(firstRank + ` === "0"`)
	page.Click("#ranks th:nth-child(3) button")
	page.Await(firstRank + ` === "2"`)
}
