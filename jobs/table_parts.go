package jobs

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/table"
)

// tableParts is the hidden folder in which each part of a job keeps its rows of a table. A part that finishes joins those of all
// that have. The files stay, so that any one part can be run again.
type tableParts struct {
	table string // the path of the whole
	// job begins the names of the files. It has the version of this layout, and stands for the job's settings and its division.
	job  string
	part Part
}

func partsFolder(table string) string {
	return filepath.Join(filepath.Dir(table), "."+filepath.Base(table)+".parts")
}

func (p *Plan) tableParts(path string) (*tableParts, error) {
	text, err := p.settingsText()
	id := sha256.Sum256(fmt.Appendln(text, p.Frames(), p.part.Count))
	return &tableParts{path, fmt.Sprintf("v1-%x-", id[:6]), p.part}, err
}

func (t *tableParts) path(index int, extension string) string {
	return filepath.Join(partsFolder(t.table), fmt.Sprint(t.job, index, extension))
}

// growing is where this part's rows are while it runs.
func (t *tableParts) growing() string { return t.path(t.part.Index, ".rows") }

// finish marks this part's rows as whole, and returns the table of all the parts that are. Another part may finish
// meanwhile and have its table replaced by this older one, so it looks again afterwards.
func (t *tableParts) finish() (all table.Table, err error) {
	if err := atomicfile.WriteBytes(t.path(t.part.Index, ".csv"), wholeLines(t.growing())); err != nil {
		return all, err
	}
	t.removeOtherJobs()
	for joined := []string{}; ; {
		texts := make([]string, t.part.Count)
		for i := range texts {
			texts[i] = string(wholeLines(t.path(i, ".csv")))
		}
		if slices.Equal(texts, joined) {
			return all, nil
		}
		if all, err = joinTables(texts); err != nil {
			return all, fmt.Errorf("%s is damaged; remove it, and run all parts again: %w", partsFolder(t.table), err)
		}
		if joined = texts; len(all.Columns) > 0 {
			if err := atomicfile.WriteBytes(t.table, all.CSV()); err != nil {
				return all, err
			}
		}
	}
}

func (t *tableParts) removeOtherJobs() {
	entries, _ := os.ReadDir(partsFolder(t.table)) // it has just been written to
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), t.job) && !strings.HasPrefix(entry.Name(), ".") {
			_ = os.Remove(filepath.Join(partsFolder(t.table), entry.Name())) // another part may have been quicker
		}
	}
}

func joinTables(texts []string) (all table.Table, err error) {
	for _, text := range texts {
		next, err := table.ReadCSV([]byte(text))
		if err != nil {
			return all, err
		}
		all = all.Then(next)
	}
	return all, nil
}
