package animate

import (
	"bytes"
	"image"
	"sync"

	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

// A scene is what an executor needs to draw any frame of a film.
type scene struct {
	Path string
	View View
}

type frameArgs struct {
	Scene     scene
	Now, Fade int64
	Format    format
	FPS       float64
}

// A stage is a scene made ready on one executor.
type stage struct {
	player *Player
	gif    *gifEncoder
	owned  *trace.Trace // nil if the trace is the program's
}

func (s *stage) Close() error {
	if s.owned == nil {
		return nil
	}
	return s.owned.Close()
}

// lent holds, by path, the traces that Render has open, so that executors in its process do not read them again.
var lent sync.Map

var stages = promise.NewNeed("trace.stage", func(_ *promise.Context, key scene) (*stage, error) {
	s := &stage{}
	shared, _ := lent.Load(key.Path)
	t, isLent := shared.(*trace.Trace)
	var err error
	if !isLent {
		if t, err = tracefile.Open(key.Path); err != nil {
			return nil, err
		}
		s.owned = t
	}
	if s.player, err = NewPlayer(t, key.View); err != nil {
		_ = s.Close() // the other error is the cause
		return nil, err
	}
	s.gif = newGIFEncoder(Legend(t))
	return s, nil
})

var drawFrame = promise.Register("trace.frame", func(ctx *promise.Context, a frameArgs) ([]byte, error) {
	s, err := stages.Get(ctx, a.Scene)
	if err != nil {
		return nil, err
	}
	picture := s.player.Draw(a.Now, a.Fade)
	switch a.Format {
	case gifFormat:
		return s.gif.encode(picture, a.FPS)
	case format(encode.MP4):
		pixels, err := promise.Alloc[byte](ctx, len(picture.Pix))
		copy(pixels, picture.Pix)
		return pixels, err
	}
	var file bytes.Buffer
	err = encode.Still(&file, picture, encode.Format(a.Format))
	return file.Bytes(), err
})

var clearStage = promise.Register("trace.clear", func(ctx *promise.Context, key scene) (struct{}, error) {
	stages.Forget(ctx, key)
	return struct{}{}, nil
})

func pictureOf(pixels []byte, v View) *image.NRGBA {
	return &image.NRGBA{Pix: pixels, Stride: 4 * v.Width, Rect: image.Rect(0, 0, v.Width, v.Height)}
}
