package animate

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"math"
)

// A GIF is put together from frames that were encoded apart, each as a whole file with its own colour table.
// So the encoding is spread over the ranks, and no more than a few frames are ever in memory.
const (
	gifHeaderSize = 13
	gifLoop       = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	gifTrailer    = ";"
)

// A gifEncoder has one palette for all frames, which keeps them from flickering.
type gifEncoder struct {
	palette color.Palette
	nearest []int16 // 1 + an index, by the 6 high bits of each channel
}

func gifPalette(keys []Key) []color.NRGBA {
	const size, greys, mostKeys = 256, 12, 24
	palette := []color.NRGBA{field, paper, rule, alert, lateMark{}.colour(), white, work, chosen}
	for i := range greys {
		palette = append(palette, mix(paper, ink, float32(i+1)/greys))
	}
	for i := range uint8(64) { // for cells that mix functions
		palette = append(palette, color.NRGBA{30 + 60*(i&3), 30 + 60*(i>>2&3), 30 + 60*(i>>4), 255})
	}
	keys = weightiest(keys, mostKeys)
	steps := (size-len(palette))/max(len(keys), 1) - 2
	for _, key := range keys {
		palette = append(palette, mix(key.Colour, white, 0.3), mix(key.Colour, white, 0.7))
		for i := range steps {
			palette = append(palette, mix(field, key.Colour, 1-(1-minOpacity)*float32(i)/float32(steps-1)))
		}
	}
	return palette
}

func newGIFEncoder(palette []color.NRGBA) *gifEncoder {
	e := &gifEncoder{nearest: make([]int16, 1<<18)}
	for _, entry := range palette {
		e.palette = append(e.palette, entry)
	}
	return e
}

func (e *gifEncoder) encode(picture *image.NRGBA, fps float64) ([]byte, error) {
	indexed := image.NewPaletted(picture.Rect, e.palette)
	for i := range indexed.Pix {
		r, g, b := picture.Pix[4*i]>>2, picture.Pix[4*i+1]>>2, picture.Pix[4*i+2]>>2
		index := &e.nearest[int(r)<<12|int(g)<<6|int(b)]
		if *index == 0 {
			*index = 1 + int16(e.palette.Index(color.NRGBA{r<<2 + 2, g<<2 + 2, b<<2 + 2, 255}))
		}
		indexed.Pix[i] = uint8(*index - 1)
	}
	const leastDelay = 2 // hundredths of a second; browsers slow down anything faster
	var file bytes.Buffer
	err := gif.EncodeAll(&file, &gif.GIF{Image: []*image.Paletted{indexed}, Delay: []int{max(int(math.Round(100/fps)), leastDelay)}})
	return file.Bytes(), err
}

// gifPart returns what the file of one frame adds to the animation.
func gifPart(file []byte, first bool) []byte {
	frame := file[gifHeaderSize : len(file)-len(gifTrailer)]
	if first {
		return bytes.Join([][]byte{file[:gifHeaderSize], []byte(gifLoop), frame}, nil)
	}
	return frame
}
