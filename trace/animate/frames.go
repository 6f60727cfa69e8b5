package animate

import (
	"bytes"
	"context"
	"image"
	"image/color"

	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// frameArgs is a drawn frame, and how to compress it.
type frameArgs struct {
	Pixels  []byte
	Size    image.Point
	Format  format
	FPS     float64
	Palette []color.NRGBA // of a GIF
}

var gifEncoders = promise.NewNeed("trace.palette", func(_ *promise.Context, palette []color.NRGBA) (*gifEncoder, error) {
	return newGIFEncoder(palette), nil
})

var compressFrame = promise.Register("trace.frame", func(ctx *promise.Context, a frameArgs) ([]byte, error) {
	picture := &image.NRGBA{Pix: a.Pixels, Stride: 4 * a.Size.X, Rect: image.Rectangle{Max: a.Size}}
	if a.Format == gifFormat {
		encoder, err := gifEncoders.Get(ctx, a.Palette)
		if err != nil {
			return nil, err
		}
		return encoder.encode(picture, a.FPS)
	}
	var file bytes.Buffer
	err := encode.Still(&file, picture, encode.Format(a.Format))
	return file.Bytes(), err
})

// A compressor has the executors compress frames, a few at a time, and passes the files on in order.
type compressor struct {
	rt     *promise.Runtime
	args   frameArgs
	store  func(frame int, file []byte) error
	stored int
	inHand []promise.Promise[[]byte]
}

func (c *compressor) add(ctx context.Context, picture *image.NRGBA) error {
	const mostBytesInHand = 256 << 20
	c.args.Pixels, c.args.Size = picture.Pix, picture.Rect.Size()
	c.inHand = append(c.inHand, promise.Exec(c.rt, compressFrame, c.args, promise.Uses(1)))
	return c.drainTo(ctx, min(2*len(c.rt.Executors()), mostBytesInHand/len(picture.Pix)))
}

func (c *compressor) drainTo(ctx context.Context, most int) error {
	for ; len(c.inHand) > most; c.inHand, c.stored = c.inHand[1:], c.stored+1 {
		file, err := promise.Get(ctx, c.rt, c.inHand[0])
		if err == nil {
			err = c.store(c.stored, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
