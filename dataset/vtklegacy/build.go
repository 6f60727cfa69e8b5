package vtklegacy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// builders makes each type of DATASET from a parsed file.
var builders = map[string]func(*parser) (*dataset.Data, error){
	"STRUCTURED_POINTS": (*parser).volume,
	"RECTILINEAR_GRID":  (*parser).volume,
	"STRUCTURED_GRID":   (*parser).structured,
	"UNSTRUCTURED_GRID": (*parser).unstructured,
	"POLYDATA":          (*parser).polygons,
}

func (p *parser) structured() (*dataset.Data, error) {
	size, err := p.latticeSize()
	if err != nil {
		return nil, err
	}
	if size.Points != p.pointCount {
		return nil, fmt.Errorf("DIMENSIONS give %d points, but POINTS has %d", size.Points, p.pointCount)
	}
	_, cells, err := topology.LatticeOf(dataset.Box{Max: p.header.Grid.Dims})
	if err != nil {
		return nil, err
	}
	extent := dataset.Box{Max: p.header.Grid.Dims}
	d, err := p.pointSet(topology.List{Count: size.Cells, Read: cells}, false)
	if err == nil {
		d.Pieces[0].Extent = extent
	}
	return d, err
}

func (p *parser) latticeSize() (dataset.Size, error) {
	grid := p.header.Grid
	if grid.Dims == [3]int{} {
		return dataset.Size{}, errors.New("it has no DIMENSIONS")
	}
	size := dataset.SizeOf(grid.Samples(dataset.OnPoints))
	return size, p.checkClaims(size)
}

func (p *parser) checkClaims(size dataset.Size) error {
	for _, on := range []dataset.Association{dataset.OnPoints, dataset.OnCells} {
		if n, ok := p.claimed[on]; ok && n != size.Of(on) {
			return fmt.Errorf("%s_DATA is %d, but the data set has %d %ss", strings.ToUpper(string(on)), n, size.Of(on), on)
		}
	}
	return nil
}

func (p *parser) volume() (*dataset.Data, error) {
	if _, err := p.latticeSize(); err != nil {
		return nil, err
	}
	grid := p.header.Grid
	if p.kind == "STRUCTURED_POINTS" {
		grid.Coordinates = [3][]float64{}
	}
	for a, c := range grid.Coordinates {
		grid.Origin[a] += float64(p.first[a]) * grid.Spacing[a]
		if p.kind == "RECTILINEAR_GRID" && len(c) != grid.Dims[a] {
			return nil, fmt.Errorf("%c_COORDINATES has %d values, but DIMENSIONS calls for %d", "XYZ"[a], len(c), grid.Dims[a])
		}
	}
	d := dataset.NewVolume(grid, p.header.Arrays, p.columns)
	return d, d.Orient(dataset.Identity)
}

func (p *parser) pointSet(cells topology.List, particles bool) (*dataset.Data, error) {
	if p.points.Open == nil {
		return nil, errors.New("it has no POINTS")
	}
	size := dataset.Size{Points: p.pointCount, Cells: cells.Count}
	d := dataset.NewPointSet(size, p.header.Arrays, &dataset.Content{Columns: p.columns, Points: p.points, Cells: cells.Read})
	if particles {
		d.Kind = dataset.KindParticles
	}
	return d, p.checkClaims(size)
}

func (p *parser) unstructured() (*dataset.Data, error) {
	list := p.lists["CELLS"]
	if list.Count != p.typeCount {
		return nil, fmt.Errorf("the file is truncated or corrupt: it has %d CELLS but %d CELL_TYPES", list.Count, p.typeCount)
	}
	particles, err := topology.OnlyVertices(dataset.Size{Points: p.pointCount, Cells: list.Count}, p.cellTypes)
	if err != nil {
		return nil, err
	}
	list.Types = p.cellTypes
	cells := cellsOf(list)
	read := cells.Read
	cells.Read = func(from, to int) (dataset.Cells, error) {
		stored, err := read(from, to)
		if err != nil {
			return stored, err
		}
		if p.beforeVersion5 {
			stored.FromVTK8()
		}
		return stored.ParseFaceStreams(from)
	}
	return p.pointSet(cells, particles)
}

func (p *parser) polygons() (*dataset.Data, error) {
	var lists []topology.List
	for k, name := range [...]string{"VERTICES", "LINES", "POLYGONS", "TRIANGLE_STRIPS"} {
		list := p.lists[name]
		if err := checkSpan(list); err != nil {
			return nil, err
		}
		list.Shape = topology.PolyShapes[k]
		lists = append(lists, cellsOf(list))
	}
	all := topology.Join(lists)
	return p.pointSet(all, all.Count == lists[0].Count)
}
