package filter

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// This file integrates: by the classical Runge-Kutta method, over the distance along the line. The direction at a
// step's end begins the next, and its difference from the last stage's gives the step's error.

const (
	// mostSteps is the limit for one direction of one line.
	mostSteps = 1 << 20
	// tolerance is the error that a step may have, as a share of its length, and mostTurn the radians that it may turn by.
	tolerance, mostTurn = 1e-3, 0.1
	// A step is not shortened below these shares of a cell. The direction jumps at each fold of a sheet, so shorter
	// steps would not help there.
	leastStep, leastStepOverFold = 1.0 / 1024, 1.0 / 8
)

// stage says what a walker wants the field for.
type stage uint8

const (
	atSeed stage = iota
	firstMiddle
	secondMiddle
	trialEnd
	atEnd
	finished
)

// walker is one direction of one line. It has all that its course depends on, and so may change executors between any two
// samples of the field. It holds no pointers.
type walker struct {
	next   data.Place // where it wants the field
	stage  stage
	missed bool // its seed is outside the data
	seed   int32
	points int32 // that it has given
	sign   float64

	// At its last point.
	at, heading, normal geom.XYZ
	slowness, cell      float64 // cell is how far it could go within one
	distance, time      float64
	cells               float64 // that it has come through

	// Of the step in hand.
	step        float64
	sum, trial  geom.XYZ // the stages' weighted headings, and the last one
	sumSlowness float64
}

// aim asks for the field some way from the last point.
func (w *walker) aim(p *data.Place, next stage, share float64, heading geom.XYZ) {
	at := w.at.Plus(share*w.step, heading)
	w.stage, p.At[0], p.At[1], p.At[2] = next, at.X, at.Y, at.Z
}

// begin starts a step from the last point.
func (w *walker) begin(p *data.Place, step float64) {
	w.step, w.sum, w.sumSlowness = step, w.heading, w.slowness
	w.aim(p, firstMiddle, 0.5, w.heading)
}

// shorten tries the step again at half its length, or ends the line if it is too short for that.
func (w *walker) shorten(p *data.Place) {
	if w.stage == atSeed || w.step <= leastStep*w.cell {
		w.stage = finished
		return
	}
	w.begin(p, w.step/2)
}

// flow is a vector along any sheet that it is in, and 1 over its length.
type flow struct {
	geom.XYZ
	slowness float64
}

func flowAt(p *data.Place, v geom.XYZ) flow {
	if normal := p.Normal.XYZ(); normal != (geom.XYZ{}) {
		v = v.Plus(-v.Dot(normal), normal)
	}
	return flow{v, 1 / math.Sqrt(v.Dot(v))}
}

// take gives the walker the flow at the place that it asked for, and has it ask for the next. It reports whether
// that place has become the line's last point.
func (w *walker) take(t *tracing, p *data.Place, f *flow) (arrived bool) {
	slowness := f.slowness
	if p.Outcome != data.Found || !(slowness > 0 && slowness <= math.MaxFloat64) {
		w.missed = w.stage == atSeed && p.Outcome != data.Found
		w.shorten(p)
		return false
	}
	heading := f.Scale(w.sign * slowness)
	switch w.stage {
	case firstMiddle:
		w.sum, w.sumSlowness = w.sum.Plus(2, heading), w.sumSlowness+2*slowness
		w.aim(p, secondMiddle, 0.5, heading)
	case secondMiddle:
		w.sum, w.sumSlowness = w.sum.Plus(2, heading), w.sumSlowness+2*slowness
		w.aim(p, trialEnd, 1, heading)
	case trialEnd:
		w.sum, w.sumSlowness, w.trial = w.sum.Plus(1, heading), w.sumSlowness+slowness, heading
		w.aim(p, atEnd, 1.0/6, w.sum)
	case atSeed:
		w.arrive(t, p, heading, slowness, math.Inf(1))
		return true
	default:
		return w.judge(t, p, heading, slowness)
	}
	return false
}

// judge accepts the step in hand, or tries a shorter one.
func (w *walker) judge(t *tracing, p *data.Place, heading geom.XYZ, slowness float64) (accepted bool) {
	// Each is the square of a share of what is allowed.
	errs, turns := heading.SquareTo(w.trial)/(36*tolerance*tolerance), heading.SquareTo(w.heading)/(mostTurn*mostTurn)
	least := leastStep
	if math.Abs(w.normal.Dot(p.Normal.XYZ())) < 1-1e-9 && w.normal != (geom.XYZ{}) {
		least = leastStepOverFold
	}
	// A step whose stages point opposite ways has passed a place where the flow stops, however its ends agree.
	if stalls := w.sum.Dot(w.sum) < 3*3; stalls || (errs > 1 || turns > 1) && w.step > least*w.cell {
		w.shorten(p)
		return false
	}
	w.distance, w.time, w.cells = w.distance+w.step, w.time+float64(w.step*w.sumSlowness/6), w.cells+w.step/w.cell
	step := w.step
	if errs < 1.0/16 && turns < 1.0/4 {
		step *= 1.5
	}
	w.arrive(t, p, heading, slowness, max(step, least*w.cell))
	return true
}

// arrive makes a place the last point, and begins a step of at most some length.
func (w *walker) arrive(t *tracing, p *data.Place, heading geom.XYZ, slowness, step float64) {
	w.at, w.heading, w.normal, w.slowness = p.At.XYZ(), heading, p.Normal.XYZ(), slowness
	var perUnit float64 // the cells that it passes
	for axis, along := range [3]float64{heading.X, heading.Y, heading.Z} {
		if along = math.Abs(along); along > perUnit*p.Size[axis] && p.Size[axis] > 0 {
			perUnit = along / p.Size[axis]
		}
	}
	w.cell, w.points = 1/perUnit, w.points+1
	// A line that winds into a point would take ever more steps to get nowhere.
	const freeSteps, stepsPerCell = 2000, 200
	left := t.Length - w.distance
	if left <= 1e-9*t.Length || w.points > mostSteps || float64(w.points) > freeSteps+stepsPerCell*w.cells {
		w.stage = finished
		return
	}
	w.begin(p, min(step, t.Step*w.cell, left))
}

// gang takes some walkers through a patch abreast, so that one need not wait for the memory that another reads.
type gang struct {
	places  []data.Place
	walkers []*walker
	strands [lanes][]float32
	vectors [3 * lanes]float64
	flows   [lanes]flow
	others  []float64
}

const lanes = data.Abreast

var gangs spare.Pool[gang]

// run takes some of the walkers as far as the sampler reaches.
func (g *gang) run(t *tracer, s data.Sampler, all []walker, items []int32) error {
	g.places, g.walkers, g.others = g.places[:0], g.walkers[:0], slices.Grow(g.others[:0], len(t.Space.Fields))[:len(t.Space.Fields)-3]
	rescaled := slices.ContainsFunc(t.Space.Fields[:3], func(f dataset.Field) bool { return f.Rescale != dataset.Rescale{} })
	for turn := 0; len(items) > 0 || len(g.walkers) > 0; turn++ {
		if turn%1024 == 0 && t.ctx.Err() != nil {
			return t.ctx.Err()
		}
		for ; len(g.walkers) < lanes && len(items) > 0; items = items[1:] {
			w := &all[items[0]]
			g.strands[len(g.walkers)] = append(g.strands[len(g.walkers)][:0], make([]float32, headLength)...)
			g.places, g.walkers = append(g.places, w.next), append(g.walkers, w)
		}
		s.Sample(g.places, 0, 3, g.vectors[:])
		g.findFlows(t.Space.Fields, rescaled)
		for lane := len(g.walkers) - 1; lane >= 0; lane-- {
			w, p := g.walkers[lane], &g.places[lane]
			if p.Outcome != data.Elsewhere && w.take(&t.tracing, p, &g.flows[lane]) {
				g.record(t, s, lane)
			}
			if p.Outcome != data.Elsewhere && w.stage != finished {
				continue
			}
			last := len(g.walkers) - 1
			w.next = *p
			if err := t.take(w, g.strands[lane]); err != nil {
				return err
			}
			g.places[lane], g.walkers[lane], g.strands[lane], g.strands[last] = g.places[last], g.walkers[last], g.strands[last], g.strands[lane]
			g.places, g.walkers = g.places[:last], g.walkers[:last]
		}
	}
	return nil
}

// findFlows works out all the lanes' flows in one loop, where the square roots overlap.
func (g *gang) findFlows(fields []dataset.Field, rescaled bool) {
	for lane := range g.places {
		v := (*geom.Vec)(g.vectors[3*lane:]).XYZ()
		if rescaled {
			v = geom.XYZ{X: fields[0].Rescale.Undo(v.X), Y: fields[1].Rescale.Undo(v.Y), Z: fields[2].Rescale.Undo(v.Z)}
		}
		g.flows[lane] = flowAt(&g.places[lane], v)
	}
}

// record adds the point that a lane's walker has arrived at to its strand.
func (g *gang) record(t *tracer, s data.Sampler, lane int) {
	w, p, read := g.walkers[lane], &g.places[lane], g.vectors[3*lane:][:3]
	centre := &t.Space.Centre
	strand := append(g.strands[lane], float32(w.at.X-centre[0]), float32(w.at.Y-centre[1]), float32(w.at.Z-centre[2]),
		float32(w.sign*w.distance+0), float32(w.sign*w.time+0), float32(read[0]), float32(read[1]), float32(read[2]))
	if len(g.others) > 0 {
		ahead := *p
		p.At = geom.Vec{w.at.X, w.at.Y, w.at.Z}
		s.Sample(g.places[lane:lane+1], 3, len(g.others), g.others)
		for _, value := range g.others {
			if p.Outcome != data.Found {
				value = math.NaN()
			}
			strand = append(strand, float32(value))
		}
		*p = ahead
	}
	g.strands[lane] = strand
}
