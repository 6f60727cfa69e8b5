package encode

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPNGDecodesToTheSamePixels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		whole := image.NewNRGBA(image.Rect(0, 0, 2+random.IntN(300), 2+random.IntN(90)))
		for i := 0; i < len(whole.Pix); i += 4 {
			alpha := max(trial%2*255, random.IntN(256))
			for c := range 3 {
				whole.Pix[i+c] = byte(random.IntN(256))
			}
			whole.Pix[i+3] = byte(alpha)
		}
		want := whole.SubImage(image.Rect(1, 1, 999, 999)).(*image.NRGBA)
		var file bytes.Buffer
		if err := Still(&file, want, PNG); err != nil {
			t.Fatal(err)
		}
		got, err := png.Decode(&file)
		if err != nil || got.Bounds().Size() != want.Rect.Size() {
			t.Fatalf("trial %d: %v", trial, err)
		}
		for y := range want.Rect.Dy() {
			for x := range want.Rect.Dx() {
				if pixel := color.NRGBAModel.Convert(got.At(x, y)); pixel != want.NRGBAAt(x+1, y+1) {
					t.Fatalf("trial %d, pixel %d,%d: got %v, want %v", trial, x, y, pixel, want.NRGBAAt(x+1, y+1))
				}
			}
		}
	}
}

// The decoder verifies the checksums. The pictures have several bands, and runs of every length.
func TestPNGOfRunsDecodesToTheSamePixels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial, size := range []image.Point{{1, 1}, {1, 700}, {87, 2}, {700, 500}, {701, 400}, {bandPixels + 9, 3}, {300, 300}, {300, 300}} {
		want := image.NewNRGBA(image.Rectangle{Max: size})
		var change [4]byte
		for i, left := 0, 0; i < len(want.Pix); i, left = i+4, left-1 {
			if left == 0 {
				left, change = 1, [4]byte{}
				if random.IntN(40) == 0 {
					left += random.IntN(400)
				}
				for c := range random.IntN(5) {
					change[c] = byte(bits.TrailingZeros64(random.Uint64()))
				}
			}
			for c := range change {
				if want.Pix[i+c] = change[c]; i >= want.Stride {
					want.Pix[i+c] += want.Pix[i+c-want.Stride]
				}
			}
			want.Pix[i+3] |= byte(trial % 2 * 255)
		}
		if trial == 7 { // one pixel makes a picture transparent
			want.Pix[len(want.Pix)-1] = 254
		}
		var file bytes.Buffer
		if err := Still(&file, want, PNG); err != nil {
			t.Fatal(err)
		}
		got, err := png.Decode(&file)
		if err != nil {
			t.Fatalf("%v: %v", size, err)
		}
		pixels, ok := got.(*image.NRGBA)
		if !ok {
			pixels = (*image.NRGBA)(got.(*image.RGBA))
		}
		if !bytes.Equal(pixels.Pix, want.Pix) || ok == want.Opaque() {
			t.Errorf("%v: the pixels differ", size)
		}
	}
}

func TestHuffmanCodesAreCompleteAndShort(t *testing.T) {
	counts := [symbols]uint32{1, 1}
	for i := 2; i < 30; i++ { // Fibonacci's numbers make the deepest tree.
		counts[i] = counts[i-1] + counts[i-2]
	}
	filled := 0
	for symbol, c := range huffmanCodes(&counts) {
		if c.size > longestCode || (c.size > 0) != (counts[symbol] > 0) {
			t.Fatalf("symbol %d has %d bits", symbol, c.size)
		}
		if c.size > 0 {
			filled += 1 << (longestCode - c.size)
		}
	}
	if filled != 1<<longestCode {
		t.Errorf("the codes fill %d of %d", filled, 1<<longestCode)
	}
}

// withoutX264 is the real ffmpeg, made to answer as a build without x264 does. Its default is then MPEG-4.
const withoutX264 = `#!/bin/sh
case "$*" in
*-encoders) exit ;;
*-crf* | *-preset* | *libx264*) echo "Unrecognized option" >&2; exit 1 ;;
esac
for word; do
	shift
	[ "$word" != -movflags ] || set -- "$@" -c:v mpeg4
	set -- "$@" "$word"
done
exec "$REAL_FFMPEG" "$@"
`

func TestMovieKeepsFramesAndColours(t *testing.T) {
	ffmpeg, dir := testenv.Require(t, "ffmpeg"), t.TempDir()
	checkMovie(t, ffmpeg)
	if err := os.WriteFile(filepath.Join(dir, "ffmpeg"), []byte(withoutX264), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REAL_FFMPEG", ffmpeg)
	t.Setenv("PATH", dir)
	checkMovie(t, ffmpeg)
}

func checkMovie(t *testing.T, ffmpeg string) {
	path := filepath.Join(t.TempDir(), "-a: b%d.mp4")
	picture := image.NewNRGBA(image.Rect(0, 0, 33, 17))
	movie, err := NewMovie(t.Context(), path, picture.Rect.Size(), 24)
	if err != nil {
		t.Fatal(err)
	}
	defer movie.Abort()
	colours := []color.RGBA{{200, 30, 30, 255}, {30, 200, 30, 255}, {30, 30, 200, 255}}
	for _, colour := range colours {
		draw.Draw(picture, picture.Rect, image.NewUniform(colour), image.Point{}, draw.Src)
		if err := movie.Add(picture); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the movie has its name before it is whole")
	}
	if err := movie.Close(); err != nil {
		t.Fatal(err)
	}
	const frameBytes = 34 * 18 * 3
	raw, err := exec.CommandContext(t.Context(), ffmpeg, "-i", "file:"+path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-").Output()
	if err != nil || len(raw) != len(colours)*frameBytes {
		t.Fatalf("decoded %d bytes: %v", len(raw), err)
	}
	for i, want := range colours {
		got := raw[(i+1)*frameBytes-3:][:3] // in the padding
		for c, value := range []uint8{want.R, want.G, want.B} {
			if math.Abs(float64(got[c])-float64(value)) > 5 {
				t.Errorf("frame %d is %v, want %v", i, got, want)
			}
		}
	}
}

func BenchmarkPNG(b *testing.B) {
	picture := image.NewNRGBA(image.Rect(0, 0, 1024, 1024))
	for i := range picture.Pix {
		x, y := float64(i/4%1024), float64(i/4096)
		picture.Pix[i] = byte(127+127*math.Sin(x*y/9000+float64(i%4))) | byte(i%4/3*255)
	}
	b.Run("oriel", func(b *testing.B) {
		for b.Loop() {
			_ = Still(io.Discard, picture, PNG)
		}
	})
	b.Run("standard", func(b *testing.B) {
		for b.Loop() {
			_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(io.Discard, picture)
		}
	})
}
