package typeset

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func letters(line Line) (text string) {
	for _, g := range line.Glyphs {
		text += string(g.Rune)
	}
	return text
}

func set(t *testing.T, label string) Line {
	t.Helper()
	line, err := Label(label, Regular)
	if err != nil {
		t.Fatal(err)
	}
	return line
}

func TestDollarsThatAreNoFormulaStay(t *testing.T) {
	for _, label := range []string{
		"cost ($)", "wall_shear_stress", "x^2", "from $5 to $10", "$5-$10", "US$/kg and CA$/kg", "($/kg) and ($/m)", "5 $ to 10 $",
		"$HOME_DIR/$USER", "a$b$c", "$/m^2 or $/km^2", "$5/m^2 - $10/m^2", "$$", "$ $", "$$$",
	} {
		if got := letters(set(t, label)); got != label {
			t.Errorf("%q became %q", label, got)
		}
	}
	for _, name := range []string{`$x$`, `a\$b`, `$\alpha_1$`} {
		if got := letters(set(t, Escape(name))); got != name {
			t.Errorf("the name %q became %q", name, got)
		}
	}
}

func TestFormulasGiveTheirCharacters(t *testing.T) {
	for label, want := range map[string]string{
		`$\rho$ (kg m$^{-3}$)`:           "ρ (kg m−3)",
		`H$_2$O and H$\alpha$`:           "H2O and Hα",
		`$x$ for $5`:                     "x for $5",
		`$ u_x = 1 $`:                    "ux=1",
		`$\nabla\times\mathbf{u}$`:       "∇×u",
		`$T$ ($^\circ$C)`:                "T (°C)",
		`$\log_{10} M_\odot$`:            "log10M⊙",
		`$u_\text{r m s}' \leq 5\%$`:     "u′r m s≤5%",
		`$\mathcal{L}\mathbb{R}{\rm d}$`: "ℒℝd",
		`$\left|\frac{a}{b}\right.$`:     "|ab",
		"$\rho\theta\nu\beta\frac12$":    "ρθνβ12", // as double quotes deliver them
	} {
		if got := letters(set(t, label)); got != want {
			t.Errorf("%q gave %q, not %q", label, got, want)
		}
	}
}

func TestEveryCommandHasAGlyph(t *testing.T) {
	label := `$\mathcal{ABCDEFGHIJKLMNOPQRSTUVWXYZ}\mathbb{ABCDEFGHIJKLMNOPQRSTUVWXYZ}`
	for name := range symbols {
		label += `\` + name + " "
	}
	for name := range accents {
		label += `\` + name + " x"
	}
	if lacking := set(t, label+"$").Lacking(); lacking != "" {
		t.Errorf("the typefaces lack %q", lacking)
	}
}

func TestPartsAreWhereTeXPutsThem(t *testing.T) {
	g := set(t, `$x_i^2$`).Glyphs
	if x, below, above := g[0], g[1], g[2]; x.Face != Italic || above.Face != Regular || below.At.Y <= 0 || above.At.Y >= 0 || below.Size >= 1 || above.At.X > below.At.X+0.2 {
		t.Errorf("x_i^2 is %+v", g)
	}
	line := set(t, `$\frac{1}{200}$`)
	bar, one, zero := line.Strokes[0].Points, line.Glyphs[0], line.Glyphs[2]
	if one.At.Y >= bar[0].Y || zero.At.Y-0.7*zero.Size <= bar[0].Y || math.Abs(one.At.X-zero.At.X) > 1e-9 {
		t.Errorf("1/200 is %+v", line)
	}
	line = set(t, `$\sqrt{gh}$`)
	if end, h := line.Strokes[0].Points[4], line.Glyphs[1]; end.X < h.At.X+h.Advance || end.Y > -0.72 {
		t.Errorf("the root ends at %v, and h is %+v", end, h)
	}
	if between, sign := set(t, `$a-b$`).Width, set(t, `$-ab$`).Width; between <= sign {
		t.Errorf("a minus between two things takes %v, and a sign %v", between, sign)
	}
}

func TestABadFormulaStaysAndSaysWhy(t *testing.T) {
	for label, why := range map[string]string{
		`$\rhoo$`: `\rhoo is not a command`, `$x^{2$`: "a } is missing", `$x_a_b$`: "one _ follows another", `$\frac{1}$`: "an argument",
		`$\left(x$`: `\right is missing`, `$\pi` + strings.Repeat("{", 1000) + "$": "nested",
	} {
		if line, err := Label(label, Regular); letters(line) != label || err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%.20q gave %.20q and %v", label, letters(line), err)
		}
	}
}

func TestAnyLabelIsSetAndFits(t *testing.T) {
	random, words := rand.New(rand.NewPCG(1, 2)), strings.Split(`$ $ $ { } ^ _ \ \frac \sqrt [ ] \left \right . x ' \hat \text \rm \! ~ 温`+" \u0302 \xff", " ")
	for range 5000 {
		var label string
		for range random.IntN(12) {
			label += words[random.IntN(len(words))]
		}
		if line, _ := Label("$"+label+"$", Regular); !(line.Within(2).Width <= 2) {
			t.Fatalf("%q is %v wide", label, line.Within(2).Width)
		}
	}
}
