package data

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels/curved"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// This file reads a stage's operands for a deal. Parcels carry float32, and differences need every digit, so a number
// that float32 may not hold travels as two planes of bits.

// operands says what a deal for a stage carries in the place of fields.
type operands struct {
	stageName
	// Channels has the ids of the points if the stage is on those, then their coordinates unless Cells.Points are
	// exact, then the results of the stage's Corners, and last those of its Operands.
	Channels []channel
	HasIDs   bool
	// SinglePoints says that the points are stored as float32, and ExactPoints that they have channels.
	SinglePoints, ExactPoints bool
}

// channel is one number for each point or cell.
type channel struct {
	Plane         int // the first among the values of some Cells
	OnCells, Wide bool
}

func newOperands(h *dataset.Header, name stageName, stage *dataset.Stage, singlePoints bool, centre geom.Vec) *operands {
	o := &operands{stageName: name, HasIDs: dataset.AssociationOf(stage) == dataset.OnPoints, SinglePoints: singlePoints}
	add := func(on dataset.Association, wide bool) {
		o.Channels = append(o.Channels, channel{len(o.planesOnCells()), on == dataset.OnCells, wide})
	}
	if o.HasIDs {
		add(dataset.OnPoints, h.Total().Points > 1<<24)
	}
	o.ExactPoints = stage.Reach() > 0 && (!singlePoints || centre != geom.Vec{})
	for axis := 0; axis < 3 && o.ExactPoints; axis++ {
		add(dataset.OnPoints, !singlePoints)
	}
	for _, from := range []*dataset.Stage{stage.Corners, stage.Operands} {
		for i := 0; from != nil && i < from.Results(); i++ {
			add(dataset.AssociationOf(from), !h.FitsFloat32(from, i))
		}
	}
	return o
}

func (o *operands) planesOnCells() (onCells []bool) {
	for _, c := range o.Channels {
		if onCells = append(onCells, c.OnCells); c.Wide {
			onCells = append(onCells, c.OnCells)
		}
	}
	return onCells
}

// firstResult returns the first channel that has a result of an earlier stage.
func (o *operands) firstResult() int { return int(bit(o.HasIDs) + 3*bit(o.ExactPoints)) }

// store writes values into the channel's planes, from a place on.
func (c channel) store(planes [][]float32, at int, values []float64) {
	if !c.Wide {
		bulk.Round(planes[c.Plane][at:][:len(values)], values)
		return
	}
	high, low := slicex.View[uint32](planes[c.Plane][at:]), slicex.View[uint32](planes[c.Plane+1][at:])
	for i, v := range values {
		high[i], low[i] = uint32(math.Float64bits(v)>>32), uint32(math.Float64bits(v))
	}
}

// load returns the channel's values, in the memory of dst if that has room.
func (c channel) load(dst []float64, planes []mesh.Field) []float64 {
	if dst = slicex.Resized(dst, len(planes[c.Plane].Values)); !c.Wide {
		bulk.Widen(dst, planes[c.Plane].Values)
		return dst
	}
	high, low := slicex.View[uint32](planes[c.Plane].Values), slicex.View[uint32](planes[c.Plane+1].Values)
	for i := range dst {
		dst[i] = math.Float64frombits(uint64(high[i])<<32 | uint64(low[i]))
	}
	return dst
}

var spareRows spare.Pool[[][]float64]

// stages returns all the field's stages that have terms.
func (o *operands) stages(h *dataset.Header) ([]*dataset.Stage, error) {
	last, err := h.Stages(o.Field)
	return stagesUpTo(last), err
}

// readResults fills the planes that have results on some points or cells.
func (o *operands) readResults(part Part, d *dataset.Data, on dataset.Association, r run, planes [][]float32) error {
	stages, err := o.stages(&d.Header)
	if err != nil {
		return err
	}
	rows, channels := spareRows.Get(), o.Channels[o.firstResult():]
	defer spareRows.Put(rows)
	for _, from := range []*dataset.Stage{stages[o.Stage].Corners, stages[o.Stage].Operands} {
		if from == nil {
			continue
		}
		own := channels[:from.Results()]
		if channels = channels[len(own):]; dataset.AssociationOf(from) != on {
			continue
		}
		*rows = slicex.Resized(*rows, len(own))
		for i := range own {
			(*rows)[i] = slicex.Resized((*rows)[i], r.len())
		}
		if from.ReadsArrays() {
			err = d.ReadStage(from, r.piece, r.from, *rows)
		} else {
			err = stageName{o.Set.At(part), o.Field, slices.Index(stages, from)}.read(r.piece, r.from, *rows)
		}
		for i, c := range own {
			c.store(planes, 0, (*rows)[i])
		}
	}
	return err
}

// readChunk is the function of that name for a deal of operands.
func (o *operands) readChunk(part Part, d *dataset.Data, r run, centre geom.Vec) (p *pointChunk, err error) {
	onCells := o.planesOnCells()
	p = spareChunks.Get()
	p.places, p.values = slicex.Resized(p.places, r.len()), slicex.Resized(p.values, len(onCells))
	for i := range p.values {
		if p.values[i] = slicex.Resized(p.values[i], r.len()); onCells[i] {
			p.values[i] = nil
		}
	}
	var row []float64
	firstID := r.from
	for _, size := range d.Sizes[:r.piece] {
		firstID += size.Points
	}
	err = d.ReadPoints(r.piece, r.from, r.to, func(first int, xyz []float64) {
		at := first - r.from
		bulk.Relative(slicex.View[float32](p.places[at:])[:len(xyz)], xyz, centre)
		row = slicex.Resized(row, len(xyz)/3)
		for n, c := range o.Channels[:o.firstResult()] {
			axis := n - int(bit(o.HasIDs))
			for i := range row {
				if row[i] = float64(firstID + at + i); axis >= 0 {
					row[i] = xyz[3*i+axis]
				}
			}
			c.store(p.values, at, row)
		}
	})
	if err == nil {
		err = o.readResults(part, d, dataset.OnPoints, r, p.values)
	}
	if err == nil {
		p.ghosts, err = d.ReadGhosts(dataset.OnPoints, r.piece, r.from, r.to)
	}
	return p, err
}

// readOperands is [dealer.readRun] for a deal of operands.
func (d *dealer) readOperands(reader *dataset.Data, r run) (c *Cells, err error) {
	c = &Cells{Fields: d.Fields, Values: make([]mesh.Field, len(d.Fields))}
	if c.Cells, err = readShownCells(reader, r); err != nil || len(c.Connectivity) == 0 {
		return new(Cells), err
	}
	planes := make([][]float32, len(c.Values))
	for i, onCells := range d.holding.onCells {
		if onCells {
			planes[i] = make([]float32, r.len())
			c.Values[i] = mesh.Field{Values: planes[i], OnCells: true}
		}
	}
	if err := d.Operands.readResults(d.set.Part, reader, dataset.OnCells, r, planes); err != nil {
		return nil, err
	}
	if err := d.fillPoints(c, r.piece, compact(c.Connectivity, fromLeast(c.Connectivity))); err != nil {
		return nil, err
	}
	if curved.Any(c.Types) && d.Operands.HasIDs {
		return c, d.Operands.splitAtNodes(reader, r, c)
	} else if curved.Any(c.Types) {
		c.KeepCorners()
	}
	c.IDs = make([]int64, len(c.Types))
	for i := range c.IDs {
		c.IDs[i] = int64(r.first + i)
	}
	return c, nil
}

// noID is the id of a point that is not one of the data's.
const noID = -1

// splitAtNodes replaces curved cells with linear ones between their nodes, so that each node gets a gradient.
// The nodes of Bezier cells are control points, whose values differ as those of the cell do.
func (o *operands) splitAtNodes(reader *dataset.Data, r run, c *Cells) error {
	for i, kind := range c.Types {
		if kind >= dataset.BezierLine {
			c.Types[i] = kind - dataset.BezierLine + dataset.LagrangeLine
		}
	}
	nodes := len(c.Points) / 3
	refined, err := splitCurvedBy(1, reader, r, c.Cells, nodes)
	if err != nil {
		return err
	}
	planes := make([][]float32, len(c.Values))
	for i := range planes {
		planes[i] = make([]float32, nodes+refined.Added)
	}
	for n, channel := range o.Channels {
		values := refined.Extend(channel.load(nil, c.Values))
		for i := nodes; n == 0 && i < len(values); i++ {
			values[i] = noID
		}
		channel.store(planes, 0, values)
	}
	for i := range planes {
		c.Values[i].Values = planes[i]
	}
	c.IDs, c.Mesh = pieceIDs(r, c.Types, refined.From), refined.Fill(c.Points, nil, nil).Mesh
	return nil
}
