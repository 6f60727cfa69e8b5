// Package encode turns finished pictures into PNG, JPEG and MP4 files.
//
// Only PNG keeps a picture's alpha; the others ignore it.
package encode

import (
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
)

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
	}
	return 0, fault.Inputf("cannot tell a picture format from %q; end the name in .png, .jpg or .mp4", filepath.Base(path))
}

// Still writes one picture as JPEG if format says so, and otherwise as PNG.
func Still(w io.Writer, picture *image.NRGBA, format Format) error {
	if format == JPEG {
		// The conversion shares the pixels, and takes the encoder's fast path, which reads no alpha.
		return jpeg.Encode(w, (*image.RGBA)(picture), &jpeg.Options{Quality: jpegQuality})
	}
	return writePNG(w, picture)
}

// WriteStill replaces the PNG or JPEG file at path atomically.
func WriteStill(path string, picture *image.NRGBA) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	if format == MP4 {
		return fault.Inputf("%s is a movie; a still ends in .png or .jpg", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error { return Still(w, picture, format) })
}
