package annotate

import (
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/render/typeset"
)

func inked(text string) []uint8 {
	picture := image.NewNRGBA(image.Rect(0, 0, 80, 60))
	NewCanvas(picture).Text(text, 30, pt(20, 30), Left, color.NRGBA{A: 255})
	return picture.Pix
}

func TestSignsOfMathematicsAreNotBoxes(t *testing.T) {
	const signs = "∇⟨⟩∝∂∮ℏ≲⊙⊥∈→⁺ₜ𝒪‖"
	box, blank := inked("温"), inked("")
	for _, r := range signs {
		if got := inked(string(r)); slices.Equal(got, box) || slices.Equal(got, blank) {
			t.Errorf("%c is a box or a blank", r)
		}
	}
	if got := typeset.Plain(signs+"v\u20d7\t\u200b温度温", typeset.Regular).Lacking(); got != "温度" {
		t.Errorf("the typefaces lack %q", got)
	}
}

func TestAnAccentSitsOverItsLetter(t *testing.T) {
	canvas, plain, accented := NewCanvas(nil), inked("Ω"), inked("Ω\u0302")
	if canvas.Width("Ω\u0302", 30) != canvas.Width("Ω", 30) || slices.Equal(plain, accented) {
		t.Error("the accent takes room, or does not show")
	}
	top := slices.IndexFunc(plain, func(level uint8) bool { return level > 0 }) / (4 * 80) * (4 * 80)
	if !slices.Equal(plain[top:], accented[top:]) {
		t.Error("the accent touches the letter")
	}
}
