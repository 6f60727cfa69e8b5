package annotate

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavumathtexgyre"
	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/text/unicode/norm"
)

// typefaces are tried in turn for each character. The later ones supply the signs of mathematics, and other scripts.
var typefaces = []func() *opentype.Font{parsed(liberationsansregular.TTF), parsed(dejavusans.TTF), parsed(dejavumathtexgyre.TTF)}

func parsed(file []byte) func() *opentype.Font {
	return sync.OnceValue(func() *opentype.Font {
		typeface, err := opentype.Parse(file)
		if err != nil {
			panic(err) // the file is built in
		}
		return typeface
	})
}

// typefaceOf returns the index of the first typeface that has a character, or -1.
func typefaceOf(r rune) int {
	return slices.IndexFunc(typefaces, func(typeface func() *opentype.Font) bool {
		glyph, err := typeface().GlyphIndex(nil, r)
		return err == nil && glyph != 0
	})
}

// drawable joins letters with their accents, turns tabs and line ends into spaces, and drops what is invisible.
func drawable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, norm.NFC.String(text))
}

// Lacking returns the characters of a text that no typeface has, each once. They are drawn as boxes.
func Lacking(text string) (lacking string) {
	for _, r := range drawable(text) {
		if typefaceOf(r) < 0 && !strings.ContainsRune(lacking, r) {
			lacking += string(r)
		}
	}
	return lacking
}
