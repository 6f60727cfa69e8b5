package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestImageEqualsASequentialDrawing(t *testing.T) {
	dir := t.TempDir()
	rt, err := promise.Start(promise.Config{Ranks: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	var images []picture
	imageTopic.React(rt, func(image picture) { images = append(images, image) })
	if err := run(rt, dir, 2); err != nil || len(images) != 2 {
		t.Fatalf("%d images, %v", len(images), err)
	}

	view := images[1].Camera
	var want picture
	for i := range blockCount {
		b, one := block{i, make([]float32, blockValues)}, picture{view, make([]pixel, view.Size*view.Size)}
		if err := (blockFile{filepath.Join(dir, fmt.Sprintf("%d.dat", i+1)), i}).read(b.Heights); err != nil {
			t.Fatal(err)
		}
		newRenderer(view.Size).draw(b, view, one.Pixels)
		if i == 0 {
			want = one
		}
		want.keepNearer(one)
	}
	if !slices.Equal(images[1].Pixels, want.Pixels) || slices.Equal(images[0].Pixels, want.Pixels) {
		t.Error("the second view differs from a sequential drawing, or equals the first")
	}
	usage, err := rt.Usage(t.Context())
	if err != nil || usage[0].Promises != blockCount || slices.ContainsFunc(usage[1:], func(u promise.Usage) bool { return u.Needs != 1 }) {
		t.Errorf("want only the blocks kept, and one renderer on each executor: %+v, %v", usage, err)
	}
}
