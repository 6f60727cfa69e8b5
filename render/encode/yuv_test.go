package encode

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"
)

func TestFramesAreConvertedAsBT709Says(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, size := range []image.Point{{1, 1}, {8, 6}, {7, 5}, {40, 3}} {
		picture, even := image.NewNRGBA(image.Rectangle{Max: size}), evenSize(size)
		for i := range picture.Pix {
			if picture.Pix[i] = []byte{0, 255, byte(random.Uint32())}[random.IntN(3)]; size.X == 40 && i%64 >= 8 {
				picture.Pix[i] = picture.Pix[i-8]
			}
		}
		pixels := even.X * even.Y
		got, want := make([]byte, pixels*3/2), make([]float64, pixels*3/2)
		toYUV(got, picture)
		for i := range pixels {
			x, y := i%even.X, i/even.X
			p, square := picture.NRGBAAt(min(x, size.X-1), min(y, size.Y-1)), y/2*even.X/2+x/2
			r, g, b := float64(p.R)/255, float64(p.G)/255, float64(p.B)/255
			light := 0.2126*r + 0.7152*g + 0.0722*b
			want[i] = 16 + 219*light
			want[pixels+square] += (128 + 224*(b-light)/1.8556) / 4
			want[pixels*5/4+square] += (128 + 224*(r-light)/1.5748) / 4
		}
		for i := range got {
			if math.Abs(float64(got[i])-want[i]) > 0.51 {
				t.Fatalf("of %v, byte %d is %d and not %.2f", size, i, got[i], want[i])
			}
		}
	}
}
