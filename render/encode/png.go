package encode

import (
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// A general compressor takes longer over a picture than rendering it does. This writer always uses PNG's Up filter,
// which suits smooth pictures, and compresses bands of rows side by side, as png_band.go describes.

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	colorRGB     = 2
	colorRGBA    = 6
	zlibHeader   = "\x78\x01"
	// lastBlock is an empty block that ends a deflate stream.
	lastBlock = "\x03\x00"
	// bandPixels does not depend on the number of cores, so that the file does not either.
	bandPixels = 128 << 10
)

// writePNG states the dots per inch, unless they are 0.
func writePNG(w io.Writer, picture *image.NRGBA, dpi float64) error {
	size := picture.Rect.Size()
	color, channels := byte(colorRGB), 3
	if !isOpaque(picture) {
		color, channels = colorRGBA, 4
	}
	rows := max(1, bandPixels/max(1, size.X))
	bands := make([]band, (size.Y+rows-1)/rows)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range bands {
		group.Go(func() error {
			bands[i] = compressBand(picture, channels, i*rows, min((i+1)*rows, size.Y))
			return nil
		})
	}
	_ = group.Wait() // no band fails

	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	file := appendChunk([]byte(pngSignature), "IHDR", append(header, 8, color, 0, 0, 0))
	if dpi > 0 {
		const metersPerInch, inMeters = 0.0254, 1
		density := binary.BigEndian.AppendUint32(nil, uint32(dpi/metersPerInch+0.5))
		file = appendChunk(file, "pHYs", density, density, []byte{inMeters})
	}
	file = appendChunk(file, "IDAT", zlibStream(bands)...)
	_, err := w.Write(appendChunk(file, "IEND"))
	return err
}

func isOpaque(picture *image.NRGBA) bool {
	const alphas = 0xff000000ff000000
	size := picture.Rect.Size()
	for y := range size.Y {
		row, all := picture.Pix[y*picture.Stride:][:4*size.X], uint64(alphas)
		for ; len(row) >= 32; row = row[32:] {
			all &= binary.LittleEndian.Uint64(row) & binary.LittleEndian.Uint64(row[8:]) &
				binary.LittleEndian.Uint64(row[16:]) & binary.LittleEndian.Uint64(row[24:])
		}
		for ; len(row) >= 4 && row[3] == 0xff; row = row[4:] {
		}
		if all != alphas || len(row) > 0 {
			return false
		}
	}
	return true
}

// zlibStream returns the parts of the stream that holds the bands.
func zlibStream(bands []band) [][]byte {
	parts := [][]byte{[]byte(zlibHeader)}
	var sums adlerSums
	for _, b := range bands {
		parts = append(parts, b.compressed)
		sums = sums.followedBy(b.sums)
	}
	return append(parts, binary.BigEndian.AppendUint32([]byte(lastBlock), sums.checksum()))
}

// appendChunk appends the chunk whose data is the parts, one after another.
func appendChunk(file []byte, kind string, parts ...[]byte) []byte {
	const framing = 12 // the bytes of a chunk's length, kind and checksum
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	file = binary.BigEndian.AppendUint32(slices.Grow(file, length+2*framing), uint32(length))
	start := len(file)
	file = append(file, kind...)
	for _, part := range parts {
		file = append(file, part...)
	}
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}

// adlerSums gives the Adler-32 checksum of some bytes in a form to which zeros add nothing but length.
type adlerSums struct {
	// weighted sums each byte times its offset.
	length, plain, weighted uint64
}

const adlerModulus = 65521

func (s adlerSums) followedBy(next adlerSums) adlerSums {
	return adlerSums{
		length:   (s.length + next.length) % adlerModulus,
		plain:    (s.plain + next.plain) % adlerModulus,
		weighted: (s.weighted + next.weighted + s.length*next.plain) % adlerModulus,
	}
}

// checksum needs sums that followedBy has reduced.
func (s adlerSums) checksum() uint32 {
	low, high := (1+s.plain)%adlerModulus, (s.length*(1+s.plain)+adlerModulus-s.weighted)%adlerModulus
	return uint32(high<<16 | low)
}
