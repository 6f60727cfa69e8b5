package swap

import (
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

// Each part has a rectangle in which it draws a coloured film at the depth of
// its place in the order, and an opaque hit at every third pixel.
type film struct {
	Layout   promise.Promise[Layout]
	Part, Of int
	Mode     composite.Mode
	Cut      Cut
	Depths   Pieces
}

func rectOf(l *Layout, part int) kernels.Rect {
	if part%7 == 3 {
		return kernels.Rect{}
	}
	return kernels.Rect{X0: part * 5 % 20, Y0: part * 3 % (l.Height/2 + 1), X1: l.Width - part%9, Y1: l.Height - part%2}
}

func tint(part int) [3]int { return [3]int{part * 97 % 256, part * 41 % 256, 255 - part} }

func hitDepth(part, parts, x, y int) float32 {
	if (x+y)%3 != 0 || (x+part)%4 != 0 {
		return float32(math.Inf(1))
	}
	return float32((part*x+y)%parts) + 0.5
}

// placeOf looks from another side for each height of picture.
func placeOf(l *Layout, part, parts int) int {
	eyes := map[int]kd.Eye{5: {99, -1, 99}, 71: {13, 7, 22}}
	return kd.NewSplit([3]int{30, 20, 40}, parts, nil).Place(part, eyes[l.Height])
}

const filmAlpha = 0.2

var drawFilm = promise.Register("swap.film", func(ctx *promise.Context, f film) ([]Piece, error) {
	layout := f.Layout.Value()
	r, c, parts := rectOf(&layout, f.Part), tint(f.Part), f.Of
	planes, err := device.Alloc(ctx, f.Mode, r.Area())
	if err != nil {
		return nil, err
	}
	far, place := kernels.Depths{Rect: r, Z: make([]float32, r.Area())}, placeOf(&layout, f.Part, parts)
	var opaque composite.Stack
	for _, picture := range Pictures(f.Depths) {
		opaque = append(opaque, picture.Image)
	}
	opaque.Depths(far)
	scaled := func(c int) uint16 { return uint16(math.Round(float64(c) * 257 * filmAlpha)) }
	for i := range r.Area() {
		switch {
		case f.Mode == composite.Depth:
			planes.Depth[i] = hitDepth(f.Part, parts, r.X0+i%r.Width(), r.Y0+i/r.Width())
			planes.Color[i], planes.ID[i] = uint32(c[0]|c[1]<<8|c[2]<<16), uint32(f.Part)
		case float32(place) < far.Z[i]:
			planes.Blended[i] = kernels.Pixel{R: scaled(c[0]), G: scaled(c[1]), B: scaled(c[2]), A: scaled(255)}
		default:
			planes.Blended[i] = kernels.Pixel{}
		}
	}
	d, err := device.Open(ctx, layout.Backend)
	if err != nil {
		return nil, err
	}
	layout.Place = place
	picture, err := d.Take(r, planes)
	return f.Cut.Split(&layout, picture), err
})

func graphOf(opaque, blended bool) func(*promise.Graph, promise.Promise[Layout]) promise.Promise[[]Band] {
	return func(g *promise.Graph, layout promise.Promise[Layout]) promise.Promise[[]Band] {
		var drawers [2]Drawer
		for mode, wanted := range map[composite.Mode]bool{composite.Depth: opaque, composite.Blend: blended} {
			if wanted {
				drawers[mode] = func(part int, cut Cut, seen Seen) Pieces {
					return promise.Parts(g, drawFilm, film{layout, part, len(g.Executors()), mode, cut, seen.Depths}, cut.Count, promise.On(g.Executors()[part]))
				}
			}
		}
		return Build(g, Drawers{Opaque: drawers[composite.Depth], Blended: drawers[composite.Blend]})
	}
}

func serial(l *Layout, order []int, opaque, blended bool, x, y int) (rgb [3]float64) {
	far := float32(math.Inf(1))
	for part := range order {
		if z := hitDepth(part, len(order), x, y); opaque && rectOf(l, part).Contains(x, y) && z < far {
			c := tint(part)
			far, rgb = z, [3]float64{float64(c[0]), float64(c[1]), float64(c[2])}
		}
	}
	for place, part := range slices.Backward(order) {
		if blended && rectOf(l, part).Contains(x, y) && float32(place) < far {
			for i, c := range tint(part) {
				rgb[i] += filmAlpha * (float64(c) - rgb[i])
			}
		}
	}
	return rgb
}

func TestAnyNumberOfExecutorsMatchesASerialComposite(t *testing.T) {
	for _, parts := range []int{1, 2, 3, 6, 8, 9, 13, 16, 17, 35, 67} {
		t.Run(fmt.Sprint(parts), func(t *testing.T) {
			rt, err := promise.Start(promise.Config{Ranks: parts, Embedded: true, ShareRoot: true, Threads: 1})
			if err != nil {
				t.Fatal(err)
			}
			defer rt.Close()
			for _, modes := range [][2]bool{{true, false}, {false, true}, {true, true}} {
				compareWithSerial(t, rt, modes[0], modes[1])
			}
		})
	}
}

func compareWithSerial(t *testing.T, rt *promise.Runtime, opaque, blended bool) {
	graph, err := promise.Record(rt, graphOf(opaque, blended))
	if err != nil {
		t.Fatal(err)
	}
	defer graph.Close()
	parts := len(rt.Executors())
	for _, height := range []int{5, 71} {
		l := Layout{Width: 41, Height: height, Samples: 1, Background: kernels.Pixel{A: 65535}, Backend: "go"}
		got, order := image.NewNRGBA(image.Rect(0, 0, l.Width, l.Height)), make([]int, parts)
		for part := range parts {
			order[placeOf(&l, part, parts)] = part
		}
		if err := Assemble(t.Context(), rt, graph.Replay(l, promise.Uses(1)), got); err != nil {
			t.Fatal(err)
		}
		for i := range l.Width * l.Height {
			for c, want := range serial(&l, order, opaque, blended, i%l.Width, i/l.Width) {
				if math.Abs(float64(got.Pix[4*i+c])-want) > 0.55 {
					t.Fatalf("opaque %v, blended %v, height %d: pixel %d is %v; channel %d should be %.2f", opaque, blended, height, i, got.Pix[4*i:][:4], c, want)
				}
			}
		}
	}
}

func TestAnExecutorSendsFewPiecesARound(t *testing.T) {
	for n := direct + 1; n < 600; n++ {
		for _, half := range sides(kd.Group{To: n}) {
			for strip := range half.Len() {
				if cut := overlap(strip, half.Len(), n); cut.Count > 4 || (n&(n-1) == 0 && cut.Count != 2) {
					t.Fatalf("strip %d of %d is cut into %d for a group of %d", strip, half.Len(), cut.Count, n)
				}
			}
		}
	}
}
