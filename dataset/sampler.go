package dataset

import "github.com/oriel-hpc/oriel/dataset/internal/formula"

// sampler computes a program over runs of one piece's tuples. It serves one goroutine.
type sampler struct {
	*program
	content *Content
	windows map[int]*window
	machine *formula.Machine
	// position fills dst with a coordinate of a volume's samples. Without it they come from the piece's points.
	position func(dst []float64, axis int)
	// rounded is the range of the values so far, if the program rounds.
	rounded Range
}

func newSampler(p *program, content *Content, position func([]float64, int)) *sampler {
	return (&sampler{program: p, content: content, windows: map[int]*window{}, position: position}).beside(p)
}

// beside returns a sampler of a program that shares the windows, so that one load serves both.
func (s sampler) beside(p *program) *sampler {
	s.program, s.machine = p, p.NewMachine()
	for _, in := range p.Inputs() {
		if in.Array != coordinate || s.position == nil {
			s.use(in.Array)
		}
	}
	return &s
}

// use adds an array to those that load reads.
func (s *sampler) use(array int) *window {
	if s.windows[array] == nil {
		column := s.content.Points
		if array != coordinate {
			column = s.content.Columns[array]
		}
		if s.asBits && column.Type.Size() == 1 {
			column.Type = Uint8
		} else if s.asBits {
			column.Type = Uint16
		}
		s.windows[array] = &window{Column: column}
	}
	return s.windows[array]
}

// tupleBytes returns the size of the widest tuple that is read.
func (s *sampler) tupleBytes() int {
	widest := 1
	for _, w := range s.windows {
		widest = max(widest, w.tupleBytes())
	}
	return widest
}

// chunked reports whether any column that is read is stored in boxes.
func (s *sampler) chunked() bool {
	for _, w := range s.windows {
		if w.Chunked {
			return true
		}
	}
	return false
}

// sequential reports whether any column that is read must be decoded from its start.
func (s *sampler) sequential() bool {
	for _, w := range s.windows {
		if w.Sequential {
			return true
		}
	}
	return false
}

func (s *sampler) load(first, n int) error {
	for _, w := range s.windows {
		if err := w.load(first, n); err != nil {
			return err
		}
	}
	return nil
}

func (s *sampler) close() {
	for _, w := range s.windows {
		w.close()
	}
}

// verbatim returns the window and component whose values are the result, if there is nothing to compute.
func (s *sampler) verbatim() (w *window, component int) {
	in, ok := s.Plain()
	if !ok || s.rounds || s.field.Rescale != (Rescale{}) {
		return nil, 0
	}
	return s.windows[in.Array], in.Component
}

// storedAs returns the window whose bytes are the result as values of T, or nil.
func storedAs[T Number](s *sampler) *window {
	if w, _ := s.verbatim(); w != nil && w.Components == 1 && w.Type == typeOf[T]() {
		return w
	}
	return nil
}

// maxRun bounds the values computed at once, so that an expression's temporaries stay in cache.
const maxRun = 2048

// sample fills dst, of at most maxRun values, from the loaded tuples that start at first.
func sample[T Number](s *sampler, dst []T, first int) {
	if w, component := s.verbatim(); w != nil {
		readComponent(dst, w, component, first)
		return
	}
	s.rounded = s.rounded.Union(deliver(s.program, dst, s.compute(first, len(dst))[0]))
	if s.field.Rescale == LowBits {
		sampleLowBits(s, dst, first)
	}
}

// compute returns the program's results at n of the loaded tuples, from first on. They are valid until the next call.
func (s *sampler) compute(first, n int) [][]float64 {
	return s.machine.RunAll(n, func(in formula.Input, dst []float64) {
		if w := s.windows[in.Array]; w != nil {
			readComponent(dst, w, in.Component, first)
		} else {
			s.position(dst, in.Component)
		}
	})
}

// deliver rescales a program's values, and converts them into dst. If the program rounds, it returns the range that they had.
func deliver[T Number](p *program, dst []T, values []float64) (rounded Range) {
	if p.rounds {
		rounded = rangeOf(values)
	}
	p.field.Rescale.applyAll(values)
	convert(dst, values, 1)
	return rounded
}
