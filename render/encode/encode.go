// Package encode turns finished pictures into PNG, JPEG, PDF, SVG and MP4 files.
//
// JPEG and MP4 ignore a picture's alpha.
package encode

import (
	"bytes"
	"image"
	"image/jpeg"
	"io"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Format is a kind of output file.
type Format int

// The formats.
const (
	PNG Format = iota
	JPEG
	MP4
	PDF
	SVG
)

// IsVector reports whether the format keeps annotation as text and lines.
func (f Format) IsVector() bool { return f == PDF || f == SVG }

const jpegQuality = 95

// FormatOf chooses the format by the path's extension.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		return PNG, nil
	case ".jpg", ".jpeg":
		return JPEG, nil
	case ".mp4":
		return MP4, nil
	case ".pdf":
		return PDF, nil
	case ".svg":
		return SVG, nil
	}
	return 0, fault.Inputf("cannot tell a picture format from %q; end the name in .png, .jpg, .pdf, .svg or .mp4", filepath.Base(path))
}

// Still writes one picture as JPEG if format says so, and otherwise as PNG.
func Still(w io.Writer, picture *image.NRGBA, format Format) error {
	if format == JPEG {
		// The conversion shares the pixels, and takes the encoder's fast path, which reads no alpha.
		return jpeg.Encode(w, (*image.RGBA)(picture), &jpeg.Options{Quality: jpegQuality})
	}
	return writePNG(w, picture, 0)
}

// PNGOf returns a picture as the bytes of a PNG file.
func PNGOf(picture *image.NRGBA) []byte {
	var file bytes.Buffer
	_ = writePNG(&file, picture, 0) // a buffer takes it all
	return file.Bytes()
}

// WriteStill replaces the PNG or JPEG file at path atomically.
func WriteStill(path string, picture *image.NRGBA) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	if format != PNG && format != JPEG {
		return fault.Inputf("%s cannot hold this still; end it in .png or .jpg", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error { return Still(w, picture, format) })
}
