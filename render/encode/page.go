package encode

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
)

// PointsPerInch is the typographer's measure, which PDF has too.
const PointsPerInch = 72

// Page is a picture that has been drawn, with what is to go over it.
type Page struct {
	Picture    *image.NRGBA
	Annotation annotate.Annotation
	// Background is the picture's own, as red, green, blue and alpha.
	Background [4]float64
	// DPI, unless 0, gives the file a size on paper.
	DPI float64
}

// Write writes the page as a still. PDF and SVG keep the annotation as text and lines. For the other formats it is drawn into the picture.
func (p Page) Write(w io.Writer, format Format) error {
	switch format {
	case PDF:
		return writePDF(w, newVectorPage(p))
	case SVG:
		return writeSVG(w, newVectorPage(p))
	}
	if annotate.Draw(p.Picture, p.Annotation); format != JPEG {
		return writePNG(w, p.Picture, p.DPI)
	}
	var file bytes.Buffer
	if err := Still(&file, p.Picture, JPEG); err != nil {
		return err
	}
	_, err := w.Write(withDensity(file.Bytes(), p.DPI))
	return err
}

// withDensity adds the JFIF header that states a JPEG file's dots per inch, which the encoder cannot write.
func withDensity(file []byte, dpi float64) []byte {
	if dpi == 0 {
		return file
	}
	const startMarker = 2 // bytes
	density := binary.BigEndian.AppendUint16(nil, uint16(math.Round(dpi)))
	return slices.Concat(file[:startMarker], []byte("\xff\xe0\x00\x10JFIF\x00\x01\x02\x01"), density, density, []byte{0, 0}, file[startMarker:])
}
