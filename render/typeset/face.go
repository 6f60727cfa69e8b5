package typeset

import (
	"sync"

	"codeberg.org/go-fonts/dejavu/dejavumathtexgyre"
	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansbolditalic"
	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Face is one of the typefaces that are built into the program.
type Face int

// The faces. Bold and Italic are bits that add up. The last two supply the signs of mathematics, and other scripts.
const (
	Regular Face = iota
	Italic
	Bold
	BoldItalic
	signs
	mathSigns
)

var faces = [...]struct {
	family string
	file   []byte
	parse  sync.Once
	font   *sfnt.Font
}{
	Regular:    {family: "Liberation Sans", file: liberationsansregular.TTF},
	Italic:     {family: "Liberation Sans", file: liberationsansitalic.TTF},
	Bold:       {family: "Liberation Sans", file: liberationsansbold.TTF},
	BoldItalic: {family: "Liberation Sans", file: liberationsansbolditalic.TTF},
	signs:      {family: "DejaVu Sans", file: dejavusans.TTF},
	mathSigns:  {family: "DejaVu Math TeX Gyre", file: dejavumathtexgyre.TTF},
}

// Family is the name that the face shares with its other styles.
func (f Face) Family() string { return faces[f].family }

// Has reports whether the face is [Italic], or [Bold].
func (f Face) Has(style Face) bool { return f <= BoldItalic && f&style != 0 }

// File returns the face's TrueType file, which must not be changed.
func (f Face) File() []byte { return faces[f].file }

// Font returns the parsed file.
func (f Face) Font() *sfnt.Font {
	face := &faces[f]
	face.parse.Do(func() {
		var err error
		if face.font, err = sfnt.Parse(face.file); err != nil {
			panic(err) // the file is built in
		}
	})
	return face.font
}

// measuringSize is the size at which glyphs are asked for, since the library rounds to 64ths of a pixel.
const measuringSize = 256

func inEms(length fixed.Int26_6) float64 { return float64(length) / (64 * measuringSize) }

// shape is the measures of a character, in ems.
type shape struct {
	face      Face
	index     sfnt.GlyphIndex // 0 if no face has the character
	advance   float64
	low, high Point // the corners of its ink
}

type styledRune struct {
	r     rune
	style Face
}

var shapes sync.Map // by styledRune

// shapeOf measures a character in the wanted face, or else in the first other one that has it.
func shapeOf(r rune, wanted Face) shape {
	if known, ok := shapes.Load(styledRune{r, wanted}); ok {
		return known.(shape)
	}
	s := shape{face: wanted}
	for _, face := range []Face{wanted, Regular, signs, mathSigns} {
		if index, _ := face.Font().GlyphIndex(nil, r); index != 0 { // a failure gives 0
			s.face, s.index = face, index
			break
		}
	}
	ink, advance, _ := s.face.Font().GlyphBounds(nil, s.index, fixed.I(measuringSize), font.HintingNone) // the font has that glyph
	s.advance, s.low, s.high = inEms(advance), Point{inEms(ink.Min.X), inEms(ink.Min.Y)}, Point{inEms(ink.Max.X), inEms(ink.Max.Y)}
	shapes.Store(styledRune{r, wanted}, s)
	return s
}

// Contours returns the outline of the glyph, as closed polygons in ems from the start of its line.
func (g Glyph) Contours() (contours [][]Point) {
	const pieces = 6                                                                                        // of a curve
	segments, _ := g.Face.Font().LoadGlyph(nil, shapeOf(g.Rune, g.Face).index, fixed.I(measuringSize), nil) // the font has that glyph
	var pen Point
	for _, segment := range segments {
		at := func(i int) Point { return g.At.Plus(Point{inEms(segment.Args[i].X), inEms(segment.Args[i].Y)}, g.Size) }
		if segment.Op == sfnt.SegmentOpMoveTo {
			contours = append(contours, nil)
		}
		contour := &contours[len(contours)-1]
		if segment.Op != sfnt.SegmentOpQuadTo { // TrueType has no cubic curves
			pen = at(0)
			*contour = append(*contour, pen)
			continue
		}
		for i := 1; i <= pieces; i++ {
			t := float64(i) / pieces
			*contour = append(*contour, Point{}.Plus(pen, (1-t)*(1-t)).Plus(at(0), 2*t*(1-t)).Plus(at(1), t*t))
		}
		pen = at(1)
	}
	return contours
}
