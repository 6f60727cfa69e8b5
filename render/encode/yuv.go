package encode

import (
	"encoding/binary"
	"image"
)

// A movie's frames go to ffmpeg as 4:2:0 already. That is three eighths of the bytes, and a background costs next to nothing to convert.

// evenSize returns the size of a movie, whose sides are even.
func evenSize(size image.Point) image.Point { return image.Pt(size.X+size.X%2, size.Y+size.Y%2) }

// toYUV fills the three planes of a frame, in BT.709 with the range of television. An odd side repeats its last pixel.
func toYUV(planes []byte, picture *image.NRGBA) {
	size := picture.Rect.Size()
	even := evenSize(size)
	lumas, blues := planes[:even.X*even.Y], planes[even.X*even.Y:]
	reds := blues[len(blues)/2:]
	row := func(y int) []byte { return picture.Pix[min(y, size.Y-1)*picture.Stride:][:4*size.X] }
	for y := 0; y < even.Y; y += 2 {
		at := y / 2 * even.X / 2
		convertRows(row(y), row(y+1), lumas[y*even.X:][:even.X], lumas[(y+1)*even.X:][:even.X], blues[at:], reds[at:])
	}
}

// convertRows converts squares of four pixels. One that is the same as the square before takes its result.
func convertRows(upper, lower, upperLumas, lowerLumas, blues, reds []byte) {
	pair := func(row []byte, x int) uint64 {
		if len(row) >= 4*x+8 {
			return binary.LittleEndian.Uint64(row[4*x:])
		}
		return uint64(binary.LittleEndian.Uint32(row[4*x:])) * (1<<32 + 1)
	}
	var lastA, lastB uint64
	var lumasA, lumasB uint16
	var blue, red byte
	for x := 0; x < len(upperLumas); x += 2 {
		if a, b := pair(upper, x), pair(lower, x); a != lastA || b != lastB || x == 0 {
			const alternate = 0x00ff00ff00ff00ff
			redsAndBlues, greens := a&alternate+b&alternate, a>>8&alternate+b>>8&alternate
			redsAndBlues, greens = redsAndBlues+redsAndBlues>>32, greens+greens>>32
			r, g, bl := int32(uint16(redsAndBlues)), int32(uint16(greens)), int32(uint16(redsAndBlues>>16))
			const middle = 128<<18 + 1<<17 // the sums are of four pixels, and the weights have 16 bits
			blue, red = byte((middle-6596*r-22188*g+28784*bl)>>18), byte((middle+28784*r-26145*g-2639*bl)>>18)
			lastA, lastB, lumasA, lumasB = a, b, luma(a)|luma(a>>32)<<8, luma(b)|luma(b>>32)<<8
		}
		binary.LittleEndian.PutUint16(upperLumas[x:], lumasA)
		binary.LittleEndian.PutUint16(lowerLumas[x:], lumasB)
		blues[x/2], reds[x/2] = blue, red
	}
}

// luma takes a pixel in the low bytes.
func luma(pixel uint64) uint16 {
	return uint16((16<<16 + 1<<15 + 11966*(pixel&0xff) + 40254*(pixel>>8&0xff) + 4064*(pixel>>16&0xff)) >> 16)
}
