package encode

import (
	"bytes"
	"cmp"
	"image/color"
	"io"
	"strconv"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/typeset"
)

// pdfWriter draws in points.
type pdfWriter struct {
	*fpdf.Fpdf
	scale float64 // points to a pixel
	alpha uint8   // of what is drawn next
}

func writePDF(w io.Writer, page vectorPage) error {
	scale := PointsPerInch / cmp.Or(page.dpi, PointsPerInch)
	width, height := scale*float64(page.size.X), scale*float64(page.size.Y)
	p := &pdfWriter{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width, Ht: height}}), scale, 255}
	// The same picture gives the same bytes.
	p.SetCatalogSort(true)
	p.SetCreationDate(time.Unix(0, 0).UTC())
	p.SetModificationDate(time.Unix(0, 0).UTC())
	p.SetCreator("oriel", false)
	for face := range page.fonts {
		p.AddUTF8FontFromBytes(pdfFamily(face), pdfStyle(face), fontFile(face))
	}
	p.AddPage()
	p.SetLineJoinStyle("round")
	if page.background.A > 0 {
		p.setInk(page.background)
		p.Rect(0, 0, width, height, "F")
	}
	for i, picture := range page.pictures {
		name, area, options := strconv.Itoa(i), picture.area, fpdf.ImageOptions{ImageType: "png"}
		p.RegisterImageOptionsReader(name, options, bytes.NewReader(picture.png))
		p.ImageOptions(name, scale*float64(area.Min.X), scale*float64(area.Min.Y), scale*float64(area.Dx()), scale*float64(area.Dy()), false, options, 0, "")
	}
	for _, shape := range page.shapes {
		p.draw(shape)
	}
	return p.Output(w)
}

func pdfFamily(face typeset.Face) string { return strings.ReplaceAll(face.Family(), " ", "") }

func pdfStyle(face typeset.Face) string {
	return map[typeset.Face]string{typeset.Italic: "I", typeset.Bold: "B", typeset.BoldItalic: "BI"}[face]
}

func (p *pdfWriter) setInk(ink color.NRGBA) {
	if ink.A != p.alpha {
		p.SetAlpha(float64(ink.A)/255, "Normal")
	}
	p.alpha = ink.A
	p.SetFillColor(int(ink.R), int(ink.G), int(ink.B))
	p.SetDrawColor(int(ink.R), int(ink.G), int(ink.B))
}

func (p *pdfWriter) draw(s annotate.Shape) {
	if s.Halo.A > 0 { // of outlines, so that the text is not there twice
		p.setInk(s.Halo)
		p.SetLineWidth(p.scale * s.HaloWidth())
		p.path("D", true, s.Contours()...)
	}
	p.setInk(s.Inks[0])
	switch {
	case isText(s):
		text, start, size := s.Text()
		p.SetFont(pdfFamily(s.Glyphs[0].Face), pdfStyle(s.Glyphs[0].Face), p.scale*size)
		p.SetTextColor(int(s.Inks[0].R), int(s.Inks[0].G), int(s.Inks[0].B))
		p.Text(p.scale*start.X, p.scale*start.Y, text)
	case s.Glyphs != nil:
		p.path("F", true, s.Contours()...)
	case s.Width > 0:
		p.SetLineWidth(p.scale * s.Width)
		p.SetLineCapStyle(map[bool]string{true: "round", false: "butt"}[s.Round])
		p.path("D", false, s.Points)
	case len(s.Inks) > 1:
		// Each band reaches to the right end, so that no reader shows a seam between two.
		corner, size := s.Points[0], s.Points[2].Plus(s.Points[0], -1)
		for ends, ink := range bands(s.Inks) {
			p.SetFillColor(int(ink.R), int(ink.G), int(ink.B))
			p.Rect(p.scale*(corner.X+ends[0]*size.X), p.scale*corner.Y, p.scale*(1-ends[0])*size.X, p.scale*size.Y, "F")
		}
	default:
		p.path("F", true, s.Points)
	}
}

func (p *pdfWriter) path(style string, closed bool, lines ...[]annotate.Point) {
	if len(lines) == 0 {
		return
	}
	for _, points := range lines {
		p.MoveTo(p.scale*points[0].X, p.scale*points[0].Y)
		for _, to := range points[min(1, len(points)-1):] { // a dot is a line to where it starts
			p.LineTo(p.scale*to.X, p.scale*to.Y)
		}
		if closed {
			p.ClosePath()
		}
	}
	p.DrawPath(style)
}
