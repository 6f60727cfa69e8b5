package formula

// Site says where values lie.
type Site uint8

// The sites. A value of a later one makes an expression lie there too.
const (
	// Anywhere is the site of constants, and of whatever else is known at points and at cells alike.
	Anywhere Site = iota
	AtPoints
	AtCells
)

// TermKind says what a term makes of its operand.
type TermKind uint8

// The kinds of term.
const (
	// Value is the operand itself.
	Value TermKind = iota
	// Mean is, at a cell, the mean of an operand on its corners.
	Mean
	// First and Second are derivatives along an axis.
	First
	Second
	// Laplacian is the sum of the second derivatives, where they cannot be taken one by one.
	Laplacian
)

// Reach returns how many samples to each side a term of the kind looks at, away from the data's bounds.
func (k TermKind) Reach() int { return [...]int{First: 1, Second: 2, Laplacian: 2}[k] }

// Term is one input of a stage.
type Term struct {
	Kind TermKind
	Axis int
	// Operand is one of the results of the stage's Corners if the term is a Mean, and otherwise of its Operands.
	Operand int
}

// Stage is a part of a formula that can be computed sample by sample, once its terms are known.
type Stage struct {
	// Formula may have several results. The Array of each input is an index into Terms, unless there are none.
	*Formula
	Site  Site
	Terms []Term
	// Operands lies at the same site, and Corners at the points of a stage at cells. Either is nil if no term uses it.
	Operands, Corners *Stage
}

// ReadsArrays reports whether the stage has no terms, so that its inputs are components of arrays.
func (s *Stage) ReadsArrays() bool { return len(s.Terms) == 0 }

// Reach returns the most that any of the stage's own terms has.
func (s *Stage) Reach() (reach int) {
	for _, t := range s.Terms {
		reach = max(reach, t.Kind.Reach())
	}
	return reach
}

// Split cuts a formula into stages, of which it returns the last, whose result lies at a site.
// What lies at points is averaged to cells before any arithmetic there, so the order of the factors does not matter.
func (f *Formula) Split(site Site, siteOf func(Input) Site) *Stage {
	s := splitter{f, make([]Site, len(f.steps))}
	for i, step := range f.steps {
		if step.input != nil {
			s.sites[i] = siteOf(*step.input)
		} else if step.hasArguments() {
			s.sites[i] = max(s.sites[step.args[0]], s.sites[step.args[1]], s.sites[step.args[2]])
		}
	}
	return s.stage(f.results, site)
}

type splitter struct {
	*Formula
	sites []Site // of each register
}

// stage returns the stage that computes some registers at a site, or nil for none.
func (s *splitter) stage(results []int, site Site) *Stage {
	if len(results) == 0 {
		return nil
	}
	stage := &Stage{Site: site}
	var operands, corners registerList
	pointwise := true
	stage.Formula = extract(s.steps, results, func(register int) *Input {
		var term Term
		switch step := s.steps[register]; {
		case step.input == nil && step.term == nil:
			return nil
		case site == AtCells && s.sites[register] == AtPoints:
			term, pointwise = Term{Kind: Mean, Operand: corners.add(register)}, false
		case step.term != nil:
			term, pointwise = Term{step.term.Kind, step.term.Axis, operands.add(step.args[0])}, false
		default:
			term = Term{Kind: Value, Operand: operands.add(register)}
		}
		stage.Terms = append(stage.Terms, term)
		return &Input{Array: len(stage.Terms) - 1}
	})
	if pointwise {
		return &Stage{Formula: extract(s.steps, results, nil), Site: site}
	}
	stage.Operands, stage.Corners = s.stage(operands.registers, site), s.stage(corners.registers, AtPoints)
	return stage
}

// registerList numbers registers in the order in which they first come.
type registerList struct {
	registers []int
	index     map[int]int
}

func (l *registerList) add(register int) int {
	if l.index == nil {
		l.index = map[int]int{}
	}
	if _, ok := l.index[register]; !ok {
		l.index[register], l.registers = len(l.registers), append(l.registers, register)
	}
	return l.index[register]
}
