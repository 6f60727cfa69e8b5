package typeset

import "strings"

// symbols are the commands that stand for a character, each followed by it.
var symbols = pairs(`
	alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ varkappa ϰ lambda λ mu μ nu ν
	xi ξ omicron ο pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω
	Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
	partial ∂ nabla ∇ infty ∞ hbar ℏ hslash ℏ ell ℓ AA Å aa å Re ℜ Im ℑ aleph ℵ wp ℘ imath ı degree ° prime ′ dagger † ddagger ‡ angle ∠
	emptyset ∅ varnothing ∅ forall ∀ exists ∃ neg ¬ top ⊤ bot ⊥ triangle △ square □ checkmark ✓ perthousand ‰ backslash \
	ldots … dots … cdots ⋯ vdots ⋮ S § copyright ©
	pm ± mp ∓ times × div ÷ cdot ⋅ ast ∗ star ⋆ circ ∘ bullet ∙ oplus ⊕ ominus ⊖ otimes ⊗ odot ⊙ cap ∩ cup ∪ wedge ∧ vee ∨ setminus ∖
	leq ≤ le ≤ geq ≥ ge ≥ leqslant ⩽ geqslant ⩾ neq ≠ ne ≠ ll ≪ gg ≫ sim ∼ simeq ≃ approx ≈ cong ≅ equiv ≡ propto ∝ lesssim ≲ gtrsim ≳
	in ∈ notin ∉ subset ⊂ supset ⊃ subseteq ⊆ supseteq ⊇ perp ⊥ parallel ∥ mid ∣ doteq ≐
	to → rightarrow → leftarrow ← gets ← leftrightarrow ↔ uparrow ↑ downarrow ↓ Rightarrow ⇒ Leftarrow ⇐ Leftrightarrow ⇔ mapsto ↦
	longrightarrow ⟶ rightleftharpoons ⇌
	sum ∑ prod ∏ int ∫ iint ∬ iiint ∭ oint ∮
	langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ vert | lvert | rvert | Vert ‖ lVert ‖ rVert ‖ | ‖
	{ { } } lbrace { rbrace } % % $ $ _ _ & & # #`)

func pairs(text string) map[string]string {
	table, words := map[string]string{}, strings.Fields(text)
	for i := 0; i < len(words); i += 2 {
		table[words[i]] = words[i+1]
	}
	return table
}

// typedSigns are the signs that a keyboard lacks.
var typedSigns = map[string]string{"-": "−", "*": "∗", "'": "′"}

var members = [...]string{
	binary:      "+−±∓×÷⋅·∗⋆∘∙⊕⊖⊗⊙∩∪∧∨∖",
	relation:    "=<>:≤≥⩽⩾≠≪≫∼≃≈≅≡∝≲≳∈∉⊂⊃⊆⊇⊥∥∣≐→←↔↑↓⇒⇐⇔↦⟶⇌",
	opening:     "([{⟨⌊⌈",
	closing:     ")]}⟩⌋⌉",
	punctuation: ",;",
	operator:    "∑∏∫∬∭∮",
}

func classOf(r rune) class {
	for c, characters := range members {
		if strings.ContainsRune(characters, r) {
			return class(c)
		}
	}
	return ordinary
}

// functions are set upright.
var functions = strings.Fields("sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg min max sup inf lim det dim arg deg ker Pr")

// spaces are in ems.
var spaces = map[string]float64{",": 0.17, ":": 0.22, ">": 0.22, ";": 0.28, " ": 0.28, "/": 0.17, "!": -0.17, "enspace": 0.5, "thinspace": 0.17, "quad": 1, "qquad": 2}

var accents = map[string]accent{
	"hat": {'ˆ', 1}, "widehat": {'ˆ', 1.3}, "tilde": {'˜', 1}, "widetilde": {'˜', 1.3}, "dot": {'˙', 1}, "ddot": {'¨', 1},
	"check": {'ˇ', 1}, "breve": {'˘', 1}, "acute": {'´', 1}, "grave": {'`', 1}, "mathring": {'˚', 1}, "vec": {'→', 0.65}, "overrightarrow": {'→', 0.9},
}

// alphabet says how letters are set, and how digits and signs are.
type alphabet struct {
	letters, others Face
	shift           func(capital rune) rune // if set, it gives the character that takes a capital's place
}

var (
	upright    = alphabet{}
	italic     = alphabet{letters: Italic}
	bold       = alphabet{letters: Bold, others: Bold}
	boldItalic = alphabet{letters: BoldItalic, others: Bold}
	script     = alphabet{letters: Italic, shift: shifted('𝒜', "BℬEℰFℱHℋIℐLℒMℳRℛ")}
	blackboard = alphabet{shift: shifted('𝔸', "CℂHℍNℕPℙQℚRℝZℤ")}
)

// shifted maps capitals to one of Unicode's mathematical alphabets, which have gaps for the letters that it had before.
func shifted(first rune, exceptions string) func(rune) rune {
	return func(capital rune) rune {
		if _, after, found := strings.Cut(exceptions, string(capital)); found {
			return []rune(after)[0]
		}
		return first + capital - 'A'
	}
}

// alphabets apply to their argument, and switches to the rest of their group.
var (
	alphabets = map[string]alphabet{
		"mathrm": upright, "mathsf": upright, "mathtt": upright, "mathregular": upright, "mathdefault": upright, "mathit": italic, "mathnormal": italic,
		"mathbf": bold, "mathbfit": boldItalic, "boldsymbol": boldItalic, "bm": boldItalic, "mathcal": script, "mathscr": script, "mathbb": blackboard,
	}
	switches  = map[string]alphabet{`\rm`: upright, `\sf`: upright, `\it`: italic, `\bf`: bold, `\cal`: script}
	textFaces = map[string]Face{"text": Regular, "textrm": Regular, "mbox": Regular, "textit": Italic, "textbf": Bold}
)
