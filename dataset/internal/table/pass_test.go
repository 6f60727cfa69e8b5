package table

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// counted is a format whose header is the number of rows.
func counted(s *text.Scanner) (*Layout, error) {
	line, ok := s.Content()
	if !ok {
		return nil, nil
	}
	rows, err := strconv.Atoi(string(line))
	species := Column{Name: "species", Type: dataset.Float64, Components: 1, MayBeLabel: true}
	return &Layout{Rows: rows, Width: 4, Position: [3]int{1, 2, 3}, Columns: []Column{species}}, err
}

func TestIndexDoesNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "frames")
	for _, c := range []struct {
		name, ending string
		// The first rows are padded by so many spaces, which misleads the guess of the frame's length.
		padding, missing int
	}{
		{name: "plain", ending: "\n"},
		{name: "Windows", ending: " \r\n"},
		{name: "blank lines", ending: "\n \n"},
		{name: "long first rows", ending: "\n", padding: 40},
		{name: "truncated", ending: "\n", missing: 30000},
	} {
		const rows = 2*pieceRows + 5000
		var content strings.Builder
		for frame := range 2 {
			fmt.Fprint(&content, rows, c.ending)
			for i := range rows - frame*c.missing {
				if i < 100 {
					content.WriteString(strings.Repeat(" ", c.padding))
				}
				content.WriteString("a" + strconv.Itoa(random.IntN(1+(frame*rows+i)/1000)) + " 1.5 2.5 " + strconv.Itoa(i) + c.ending)
			}
		}
		if err := os.WriteFile(path, []byte(content.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		index := func(cores int) string {
			runtime.GOMAXPROCS(cores)
			names := NewLabels(nil)
			var frames []Frame
			err := Format(counted).Index(path, names, func(f Frame, _ *Layout) { frames = append(frames, f) })
			if (err != nil) != (c.missing > 0) || len(frames[0].cuts()) != 2 {
				t.Fatalf("%s on %d cores: %v, %v", c.name, cores, frames, err)
			}
			return fmt.Sprint(frames, err, names.Others())
		}
		want := index(1)
		for _, cores := range []int{2, 7} {
			if got := index(cores); got != want {
				t.Errorf("%s on %d cores:\n%.400s\nwant\n%.400s", c.name, cores, got, want)
			}
		}
	}
}
