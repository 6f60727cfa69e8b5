package encode

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image/color"
	"io"
	"strings"

	"codeberg.org/go-pdf/fpdf"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/typeset"
)

type svgWriter struct{ bytes.Buffer }

func (w *svgWriter) printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) } // a buffer takes it all

func writeSVG(file io.Writer, page vectorPage) error {
	var w svgWriter
	length := func(pixels int) string {
		if page.dpi == 0 {
			return fmt.Sprint(pixels)
		}
		return fmt.Sprintf("%.2fpt", float64(pixels)*PointsPerInch/page.dpi)
	}
	w.printf(`%s<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%s" height="%s" viewBox="0 0 %d %d"`,
		xml.Header, length(page.size.X), length(page.size.Y), page.size.X, page.size.Y)
	w.printf(` stroke-linejoin="round" text-rendering="geometricPrecision">` + "\n<style>\ntext{font-kerning:none;font-variant-ligatures:none}\n")
	for face, characters := range page.fonts {
		w.embed(face, characters)
	}
	w.printf("</style>\n")
	if page.background.A > 0 {
		w.printf(`<rect width="%d" height="%d"%s/>`+"\n", page.size.X, page.size.Y, paint("fill", page.background))
	}
	for _, p := range page.pictures {
		w.printf(`<image x="%d" y="%d" width="%d" height="%d" xlink:href="data:image/png;base64,%s"/>`+"\n",
			p.area.Min.X, p.area.Min.Y, p.area.Dx(), p.area.Dy(), base64.StdEncoding.EncodeToString(p.png))
	}
	for i, shape := range page.shapes {
		w.draw(i, shape)
	}
	w.printf("</svg>\n")
	_, err := w.WriteTo(file)
	return err
}

// embed adds some characters of a typeface under its real name, by which a program that takes no embedded fonts finds it.
func (w *svgWriter) embed(face typeset.Face, characters []rune) {
	var codes []string
	for _, r := range characters {
		codes = append(codes, fmt.Sprintf("U+%X", r))
	}
	style, weight := svgStyle(face)
	w.printf("@font-face{font-family:'%s';font-style:%s;font-weight:%s;unicode-range:%s;src:url(data:font/ttf;base64,%s)}\n", face.Family(), style, weight,
		strings.Join(codes, ","), base64.StdEncoding.EncodeToString(fpdf.UTF8CutFont(fontFile(face), string(characters))))
}

func svgStyle(face typeset.Face) (style, weight string) {
	if style, weight = "normal", "normal"; face.Has(typeset.Italic) {
		style = "italic"
	}
	if face.Has(typeset.Bold) {
		weight = "bold"
	}
	return style, weight
}

func hex(ink color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", ink.R, ink.G, ink.B) }

// paint returns the attributes for a fill or a stroke.
func paint(what string, ink color.NRGBA) string {
	attributes := fmt.Sprintf(` %s="%s"`, what, hex(ink))
	if ink.A < 255 {
		attributes += fmt.Sprintf(` %s-opacity="%.3f"`, what, float64(ink.A)/255)
	}
	return attributes
}

func stroke(ink color.NRGBA, width float64) string {
	return fmt.Sprintf(` fill="none"%s stroke-width="%.2f"`, paint("stroke", ink), width)
}

func (w *svgWriter) draw(id int, s annotate.Shape) {
	if s.Halo.A > 0 {
		w.path(stroke(s.Halo, s.HaloWidth()), "Z", s.Contours()...)
	}
	switch fill := paint("fill", s.Inks[0]); {
	case isText(s):
		text, start, size := s.Text()
		style, weight := svgStyle(s.Glyphs[0].Face)
		w.printf(`<text x="%.2f" y="%.2f" font-family="%s, Arial, Helvetica, sans-serif" font-size="%.2f" font-style="%s" font-weight="%s"%s xml:space="preserve">`,
			start.X, start.Y, s.Glyphs[0].Face.Family(), size, style, weight, fill)
		_ = xml.EscapeText(w, []byte(text)) // a buffer takes it all
		w.printf("</text>\n")
	case s.Glyphs != nil:
		w.path(fill, "Z", s.Contours()...)
	case s.Round:
		w.path(stroke(s.Inks[0], s.Width)+` stroke-linecap="round"`, "", s.Points)
	case s.Width > 0:
		w.path(stroke(s.Inks[0], s.Width), "", s.Points)
	case len(s.Inks) > 1:
		w.printf(`<linearGradient id="colors%d">`, id)
		for ends, ink := range bands(s.Inks) {
			w.printf(`<stop offset="%.4f" stop-color="%s"/><stop offset="%.4f" stop-color="%[2]s"/>`, ends[0], hex(ink), ends[1])
		}
		w.printf("</linearGradient>\n")
		w.path(fmt.Sprintf(` fill="url(#colors%d)"`, id), "Z", s.Points)
	default:
		w.path(fill, "Z", s.Points)
	}
}

// path writes some lines, each followed by end.
func (w *svgWriter) path(attributes, end string, lines ...[]annotate.Point) {
	w.printf(`<path%s d="`, attributes)
	for _, points := range lines {
		w.printf("M%.2f %.2f", points[0].X, points[0].Y)
		for _, to := range points[min(1, len(points)-1):] { // a dot is a line to where it starts
			w.printf("L%.2f %.2f", to.X, to.Y)
		}
		w.WriteString(end)
	}
	w.printf("\"/>\n")
}
