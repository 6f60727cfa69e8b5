package field

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// unwatched is a series that does not notice when its files change.
type unwatched struct{ Series }

func (unwatched) Refresh() int { return 0 }

func TestDraftsOfDataBeyondTheBudgetDoNotReadTheFile(t *testing.T) {
	const n = 160
	dir, ball := t.TempDir(), make([]byte, n*n*n)
	for i := range ball {
		x, y, z := i%n-n/2, i/n%n-n/2, i/n/n-n/2
		ball[i] = byte(max(0, 255-(x*x+y*y+z*z)/20))
	}
	path := filepath.Join(dir, "ball_160x160x160_uint8.raw")
	check(t, os.WriteFile(path, ball, 0o600))
	s := serveFolder(t, dir, promise.Config{Ranks: 1, Embedded: true, Memory: n * n * n / 4, SpillDir: t.TempDir()})
	s.Series = unwatched{s.Series}
	s.view.Image.Annotate = new(false)
	c := s.connect()

	draft, full := c.await(s.view, Drag), c.see(s.view)
	coarse, exact := must(jpeg.Decode(bytes.NewReader(draft.File))), must(png.Decode(bytes.NewReader(full.File)))
	if apart, all := meanDifference(coarse, exact), meanDifference(exact, image.Black); apart > all/4 {
		t.Errorf("a draft differs from the full picture by %.1f levels, and a black picture by %.1f", apart, all)
	}

	// A frame that reads the file now finds it empty.
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.Write(make([]byte, len(ball))))
	check(t, file.Close())
	if again := c.await(s.view, Drag); !bytes.Equal(again.File, draft.File) {
		t.Errorf("a draft has read the file again %s", again.Error)
	}
	if bytes.Equal(c.see(s.view).File, full.File) {
		t.Error("a full frame has not read the file again, so the data fits in the budget")
	}
}

// meanDifference compares the red of two pictures over the first one's bounds, in levels from 0 to 255.
func meanDifference(a, b image.Image) (mean float64) {
	size := a.Bounds().Size()
	for i := range size.X * size.Y {
		first, _, _, _ := a.At(i%size.X, i/size.X).RGBA()
		second, _, _, _ := b.At(i%size.X, i/size.X).RGBA()
		mean += math.Abs(float64(first)-float64(second)) / 257
	}
	return mean / float64(size.X*size.Y)
}
