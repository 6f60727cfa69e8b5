// Package sheets keeps the places where rays cross translucent surfaces, and blends them in order of depth.
//
// Each tile of a picture gathers its sheets in a [Collector], in whatever order they are drawn. The sorted lists of
// tiles, patches and ranks are joined and merged, and only the last is blended. The result therefore depends neither
// on the order of drawing nor on who drew what.
package sheets

import (
	"cmp"
	"math"
	"sort"
)

// Sheet is one crossing. Sheets are sorted by Place, and then by Look.
type Sheet struct {
	Place uint64 // the pixel's row and column, in 16 bits each, and then the bits of the depth
	Look  uint64 // the layer in 8 bits, the id in 32, and then blue, green and red
}

func placeOf(x, y int, depth float32) uint64 {
	return uint64(y)<<48 | uint64(x)<<32 | uint64(math.Float32bits(depth))
}

func (s Sheet) pixel() (x, y int) { return int(uint16(s.Place >> 32)), int(s.Place >> 48) }
func (s Sheet) depth() float32    { return math.Float32frombits(uint32(s.Place)) }
func (s Sheet) layer() uint8      { return uint8(s.Look >> 56) }

func (s Sheet) before(other Sheet) bool {
	return s.Place < other.Place || s.Place == other.Place && s.Look < other.Look
}

func compare(a, b Sheet) int {
	return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.Look, b.Look))
}

// Opacities has, for each layer of a scene, the share of the light that one of its sheets stops.
type Opacities []float32

// OwnOpacity is that of a layer whose sheets are stretches of fog. Each has its own, in the place of an id.
const OwnOpacity = -1

// OwnLook returns the look of such a sheet. Its colour is from 0 to 1, and not premultiplied.
func OwnLook(layer uint8, opacity float64, rgb [3]float64) uint64 {
	look := uint64(layer)<<56 | uint64(math.Float32bits(float32(opacity)))<<24
	for i, c := range rgb {
		look |= uint64(min(max(c, 0), 1)*255+0.5) << (8 * i)
	}
	return look
}

func (o Opacities) of(look uint64) float32 {
	if opacity := o[look>>56]; opacity != OwnOpacity {
		return opacity
	}
	return math.Float32frombits(uint32(look >> 24))
}

// List is the sheets of some rows of a picture, in order. The zero List is blank.
type List struct {
	Sheets    []Sheet
	Opacities Opacities
}

// Rows returns rows y0 up to y1, without copying.
func (l *List) Rows(y0, y1 int) List {
	from, to := find(l.Sheets, 0, y0), find(l.Sheets, 0, y1)
	if from >= to {
		return List{}
	}
	return List{l.Sheets[from:to:to], l.Opacities}
}

// find returns the index of the first sheet in pixel (x, y) or after it.
func find(sheets []Sheet, x, y int) int {
	place := placeOf(x, y, 0)
	return sort.Search(len(sheets), func(i int) bool { return sheets[i].Place >= place })
}

// firstRay returns the sheets of the first pixel.
func firstRay(sheets []Sheet) []Sheet {
	n := 1
	for n < len(sheets) && sheets[n].Place>>32 == sheets[0].Place>>32 {
		n++
	}
	return sheets[:n]
}

// doubt is by how many float32 values the depths may differ that two shapes find for one point.
const doubt = 8

// JustBehind returns the greatest depth that counts as level with one.
func JustBehind(depth float32) float32 {
	const infinity = 0x7f800000
	return math.Float32frombits(min(math.Float32bits(depth)+doubt, infinity))
}

// repeats reports whether a sheet is level with an earlier one of its layer. That is one crossing found twice, at an
// edge between triangles or a face between cells.
func (o Opacities) repeats(ray []Sheet, i int) bool {
	for j := i - 1; j >= 0 && ray[i].Place-ray[j].Place <= doubt; j-- {
		if ray[j].layer() == ray[i].layer() {
			return o[ray[i].layer()] != OwnOpacity
		}
	}
	return false
}

// darkest is the share of the light at which a ray ends. What lies behind would add a sixteenth of an 8-bit level at most.
const darkest = 1.0 / 4096

// shown returns how many of a ray's sheets can be seen, and the share of the light that passes those.
func (o Opacities) shown(ray []Sheet) (count int, passed float32) {
	for passed = 1; count < len(ray) && passed >= darkest; count++ {
		if !o.repeats(ray, count) {
			passed *= 1 - o.of(ray[count].Look)
		}
	}
	return count, passed
}

// Most returns how many sheets of one opacity a ray can show.
func Most(opacity float32) float64 {
	return math.Ceil(math.Log(darkest) / math.Log1p(-float64(opacity)))
}
