package main

import (
	"errors"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
)

type camera struct{ Size, Degrees int }

type pixel struct {
	Colour color.RGBA
	Depth  float32
}

type picture struct {
	Camera camera
	Pixels []pixel
}

// renderer stands for state that is too costly to make for each frame.
type renderer struct {
	size    int
	palette [256]color.RGBA
}

func newRenderer(size int) *renderer {
	r := &renderer{size: size}
	for i := range r.palette {
		r.palette[i] = color.RGBA{uint8(i), uint8(40 + i*3/4), uint8(200 - i/2), 255}
	}
	return r
}

// draw plots each sample as a point, seen from 30° above the horizon.
func (r *renderer) draw(b block, view camera, pixels []pixel) {
	for i := range pixels {
		pixels[i] = pixel{color.RGBA{A: 255}, math.MaxFloat32}
	}
	sin, cos := math.Sincos(float64(view.Degrees) * math.Pi / 180)
	const tiltSin, tiltCos, relief = 0.5, 0.866, 0.3
	scale, centre := float64(r.size)/2.4, float64(r.size)/2
	for sample, height := range b.Heights {
		x, y := position(b.Index, sample)
		across, away, up := x*cos-y*sin, x*sin+y*cos, relief*(float64(height)-0.5)
		column, row := int(centre+scale*across), int(centre-scale*(away*tiltSin+up*tiltCos))
		depth := float32(away*tiltCos - up*tiltSin)
		if column >= 0 && column < r.size && row >= 0 && row < r.size && depth < pixels[row*r.size+column].Depth {
			pixels[row*r.size+column] = pixel{r.palette[uint8(255*height)], depth}
		}
	}
}

func (p picture) keepNearer(other picture) {
	for i, theirs := range other.Pixels {
		if theirs.Depth < p.Pixels[i].Depth {
			p.Pixels[i] = theirs
		}
	}
}

func (p picture) save(path string) error {
	size := p.Camera.Size
	out := image.NewRGBA(image.Rect(0, 0, size, size))
	for i, pixel := range p.Pixels {
		out.SetRGBA(i%size, i/size, pixel.Colour)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, out), file.Close())
}
