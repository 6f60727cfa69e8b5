package encode

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// image/png tries five filters on every row and cannot be given another compressor, which makes it
// slower than rendering the frame. This writer always uses the Up filter, which suits smooth pictures.

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	colourRGB    = 2
	colourRGBA   = 6
	filterUp     = 2
	zlibLevel    = 2
	chunkBytes   = 64 << 10
)

var compressors = sync.Pool{New: func() any {
	compressor, _ := zlib.NewWriterLevel(nil, zlibLevel) // the level is valid
	return compressor
}}

func writePNG(w io.Writer, picture *image.NRGBA) error {
	size := picture.Rect.Size()
	colour, channels, pack := byte(colourRGB), 3, packOpaque
	if !picture.Opaque() {
		colour, channels, pack = colourRGBA, 4, func(row, pixels []byte) { copy(row, pixels) }
	}
	if _, err := io.WriteString(w, pngSignature); err != nil {
		return err
	}
	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	if _, err := (chunks{w, "IHDR"}).Write(append(header, 8, colour, 0, 0, 0)); err != nil {
		return err
	}
	if err := writeRows(chunks{w, "IDAT"}, picture, channels, pack); err != nil {
		return err
	}
	_, err := chunks{w, "IEND"}.Write(nil)
	return err
}

func writeRows(w io.Writer, picture *image.NRGBA, channels int, pack func(row, pixels []byte)) error {
	buffered := bufio.NewWriterSize(w, chunkBytes)
	compressor := compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(buffered)

	size := picture.Rect.Size()
	padded := size.X*channels + 8 // whole words may be read and written past a row's end
	row, above, line := make([]byte, padded), make([]byte, padded), make([]byte, 1+padded)
	line[0] = filterUp
	for y := range size.Y {
		pack(row, picture.Pix[y*picture.Stride:][:4*size.X])
		subtract(line[1:], row, above)
		if _, err := compressor.Write(line[:1+size.X*channels]); err != nil {
			return err
		}
		row, above = above, row
	}
	if err := compressor.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func packOpaque(row, pixels []byte) {
	for ; len(pixels) >= 4; row, pixels = row[3:], pixels[4:] {
		binary.LittleEndian.PutUint32(row, binary.LittleEndian.Uint32(pixels))
	}
}

// subtract sets difference[i] = a[i] - b[i], eight bytes at a time.
func subtract(difference, a, b []byte) {
	const high = 0x8080808080808080
	for i := 0; i+8 <= len(a); i += 8 {
		x, y := binary.LittleEndian.Uint64(a[i:]), binary.LittleEndian.Uint64(b[i:])
		binary.LittleEndian.PutUint64(difference[i:], ((x|high)-(y&^high))^((x^^y)&high))
	}
}

// chunks makes a PNG chunk of each write.
type chunks struct {
	w    io.Writer
	kind string
}

func (c chunks) Write(data []byte) (int, error) {
	head := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), c.kind...)
	sum := crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, data)
	for _, piece := range [][]byte{head, data, binary.BigEndian.AppendUint32(nil, sum)} {
		if _, err := c.w.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
