package typeset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// This file reads TeX. The Go library for that sets no subscripts or superscripts, and panics at what it does not know.

// class is TeX's, and decides the space round an atom.
type class int

const (
	ordinary class = iota
	binary
	relation
	opening
	closing
	punctuation
	operator
	space
)

// atom is one thing in a formula.
type atom struct {
	Line
	class
}

// style is what a part of a formula takes from the whole.
type style struct {
	alphabet
	isScript bool // signs get no space round them
}

// parser reads a formula. After its first error it has nothing left to read.
type parser struct {
	rest  []rune
	depth int
	err   error
}

func setFormula(source string, face Face) (Line, error) {
	p := parser{rest: []rune(drawable(source))}
	line := p.list(style{alphabet: alphabet{letters: face | Italic, others: face}}, "")
	return line, p.err
}

func (p *parser) fail(err error) {
	if p.rest = nil; p.err == nil {
		p.err = err
	}
}

// peek returns the next character or command, or "" at the end.
func (p *parser) peek() string {
	for len(p.rest) > 0 && p.rest[0] == ' ' {
		p.rest = p.rest[1:]
	}
	end := min(1, len(p.rest))
	if len(p.rest) > 1 && p.rest[0] == '\\' {
		for end < len(p.rest) && p.rest[end] < unicode.MaxASCII && unicode.IsLetter(p.rest[end]) {
			end++
		}
		end = max(end, 2)
	}
	for end > 0 && end < len(p.rest) && p.rest[0] != '\\' && unicode.Is(unicode.Mn, p.rest[end]) {
		end++
	}
	return string(p.rest[:end])
}

func (p *parser) next() string {
	token := p.peek()
	p.rest = p.rest[len([]rune(token)):]
	return token
}

// list sets atoms up to a token, and takes that too.
func (p *parser) list(s style, end string) Line {
	var atoms []atom
	for p.peek() != end && p.peek() != "" {
		if chosen, isSwitch := switches[p.peek()]; isSwitch {
			s.alphabet = chosen
			p.next()
		} else {
			atoms = append(atoms, p.scripted(s))
		}
	}
	if p.next() != end {
		p.fail(fmt.Errorf("a %s is missing", end))
	}
	return spaced(atoms, s.isScript)
}

// scripted sets an atom with its primes, subscript and superscript.
func (p *parser) scripted(s style) (a atom) {
	if next := p.peek(); next != "^" && next != "_" {
		a = p.atom(s)
	}
	scripts := map[string]Line{}
	s.isScript = true
	for {
		switch mark := p.peek(); mark {
		case "'":
			a.Append(Plain("′", Regular))
			p.next()
		case "^", "_":
			if _, again := scripts[p.next()]; again {
				p.fail(fmt.Errorf("one %s follows another; put braces round what belongs together", mark))
			}
			if next := p.peek(); mark == "^" && next == `\circ` { // the sign of degrees is raised already
				a.Append(Plain("°", Regular))
				p.next()
			} else {
				scripts[mark] = p.atom(s).Line
			}
		default:
			a.addScripts(scripts["_"], scripts["^"])
			return a
		}
	}
}

// atom sets a character, a group in braces, or a command with its arguments.
func (p *parser) atom(s style) atom {
	const deepest = 64
	if p.depth++; p.depth > deepest {
		p.fail(fmt.Errorf("it is nested more than %d deep", deepest))
	}
	defer func() { p.depth-- }()
	switch token := p.next(); {
	case token == "":
		p.fail(errors.New("it ends where an argument should follow"))
		return atom{}
	case token == "{":
		return atom{Line: p.list(s, "}")}
	case token == "}" || token == "^" || token == "_" || token == `\right`:
		p.fail(fmt.Errorf("a %s is out of place", token))
		return atom{}
	case token == "~":
		return p.command("quad", s).scaled(0.28)
	case token[0] == '\\':
		return p.command(token[1:], s)
	default:
		return s.character(token)
	}
}

func (a atom) scaled(size float64) (smaller atom) {
	smaller.class = a.class
	smaller.place(a.Line, Point{}, size)
	return smaller
}

func (p *parser) command(name string, s style) atom {
	if text, known := symbols[name]; known {
		return s.character(text)
	} else if width, known := spaces[name]; known {
		return atom{Line{Width: width}, space}
	} else if chosen, known := alphabets[name]; known {
		s.alphabet = chosen
		return p.atom(s)
	} else if face, known := textFaces[name]; known {
		return atom{Line: Plain(p.text(), face)}
	} else if mark, known := accents[name]; known {
		return atom{Line: accented(p.atom(s).Line, mark)}
	} else if slices.Contains(functions, name) {
		return atom{Plain(name, s.others), operator}
	}
	return p.construction(name, s)
}

// construction sets the commands that arrange their arguments.
func (p *parser) construction(name string, s style) (a atom) {
	switch name {
	case "frac", "tfrac", "dfrac":
		size := 1.0
		if name != "dfrac" {
			size, s.isScript = scriptSize, true
		}
		a.Line = fraction(p.atom(s).scaled(size).Line, p.atom(s).scaled(size).Line)
	case "sqrt":
		var index Line
		if p.peek() == "[" {
			p.next()
			index = p.list(style{s.alphabet, true}, "]")
		}
		a.Line = root(index, p.atom(s).Line)
	case "left":
		left, inside := p.delimiter(s), p.list(s, `\right`)
		a.Line = fenced(left, inside, p.delimiter(s))
	case "bar", "overline":
		a.Line = overlined(p.atom(s).Line)
	case "underline":
		a.Line = p.atom(s).Line
		a.stroke(Point{0, a.Descent + gap}, Point{a.Width, a.Descent + gap})
	case "operatorname":
		a = atom{Plain(p.text(), s.others), operator}
	case "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "displaystyle", "textstyle", "limits", "nolimits":
		a.class = space // they only fine-tune what follows
	default:
		p.fail(fmt.Errorf(`\%s is not a command that oriel knows`, name))
	}
	return a
}

func (p *parser) delimiter(s style) Line {
	if p.peek() == "." {
		p.next()
		return Line{}
	}
	return p.atom(s).Line
}

var escapesInText = strings.NewReplacer(`\%`, "%", `\_`, "_", `\&`, "&", `\#`, "#", `\$`, "$", `\ `, " ", `\,`, "\u2009", "~", " ")

// text takes an argument as it stands, with its spaces.
func (p *parser) text() string {
	if token := p.next(); token != "{" {
		return token
	}
	end := slices.Index(p.rest, '}')
	if end < 0 {
		p.fail(errors.New("a } is missing"))
		return ""
	}
	text := string(p.rest[:end])
	p.rest = p.rest[end+1:]
	return escapesInText.Replace(text)
}

// character sets letters in the alphabet's own face, apart from Greek capitals, which TeX leaves upright.
func (a alphabet) character(text string) atom {
	if sign, known := typedSigns[text]; known {
		text = sign
	}
	r, face := []rune(text)[0], a.others
	if a.shift != nil && r < unicode.MaxASCII && unicode.IsUpper(r) {
		text = string(a.shift(r))
	} else if unicode.IsLetter(r) && (unicode.IsLower(r) || r < unicode.MaxASCII) {
		face = a.letters
	}
	return atom{Plain(text, face), classOf(r)}
}
