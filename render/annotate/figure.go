package annotate

import (
	"image"
	"reflect"
	"slices"
	"strings"
)

// Figure is the annotation of a picture that has several panels.
type Figure struct {
	// Title and Time are as in [Overlay], for all panels.
	Title, Time string
	Em          float64
	Background  [4]float64
	Panels      []Panel
	Strips      []Strip
}

// Panel is one part of a figure: a picture with its Overlay, or else a Plot.
type Panel struct {
	Area image.Rectangle
	// Tag, such as "(a)", stands before the title.
	Tag     string
	Overlay Overlay
	Plot    *Plot
}

// Strip is an area for colour bars, below the panels that they explain.
type Strip struct {
	Area image.Rectangle
	Bars []ColorBar
}

// Pictures returns the panels that are no plots.
func (f Figure) Pictures(image.Point) (areas []image.Rectangle) {
	for _, p := range f.Panels {
		if p.Plot == nil {
			areas = append(areas, p.Area)
		}
	}
	return areas
}

func (f Figure) draw(canvas *Canvas) {
	newSheet(canvas, f.Em, f.Background).heading("", f.Title, f.Time)
	for _, p := range f.Panels {
		s := newSheet(canvas.within(p.Area), f.Em, f.Background)
		if s.titleSize, s.units = 1.05*s.em, p.Overlay.Units; p.Plot != nil {
			s.plot(p.Plot, p.Tag)
			continue
		}
		if corners := p.Overlay.corners(); p.Overlay.Camera != nil {
			s.axes(*p.Overlay.Camera, corners, corners == nil) // a box names its axes itself
		}
		// At the right, the time would seem to be the next panel's.
		s.heading(p.Tag, strings.Join(slices.DeleteFunc([]string{p.Overlay.Title, p.Overlay.Time}, func(s string) bool { return s == "" }), ", "), "")
	}
	for _, strip := range f.Strips {
		newSheet(canvas.within(strip.Area), f.Em, f.Background).colorBars(strip.Bars, 2*f.Em)
	}
}

// Grid arranges the panels of a figure.
type Grid struct {
	// Cells are the columns and rows that each panel takes.
	Cells []image.Rectangle
	// Stretches says of each whether it takes the room that colour bars leave below it. A picture would then differ from its neighbours in scale.
	Stretches []bool
	// Widths and Heights are those of the columns and the rows, in proportion to each other.
	Widths, Heights []float64
}

// Flow places panels that span some columns and rows, each in the first free place after the one before it.
func Flow(spans []image.Point, columns int) (cells []image.Rectangle) {
	next := 0
	for _, span := range spans {
		for ; ; next++ {
			cell := image.Rectangle{Max: image.Pt(min(span.X, columns), span.Y)}.Add(image.Pt(next%columns, next/columns))
			if cell.Max.X <= columns && !slices.ContainsFunc(cells, cell.Overlaps) {
				cells = append(cells, cell)
				break
			}
		}
	}
	return cells
}

// Arrange divides a picture among the panels and their colour bars, below a heading if it has one. A bar that several panels
// have is drawn once, below them all.
func (g Grid) Arrange(size image.Point, em float64, hasHeading bool, bars [][]ColorBar) (areas []image.Rectangle, strips []Strip) {
	strips = g.strips(bars)
	columns, below := divide(size.X, g.Widths), make([]int, len(g.Heights))
	for _, strip := range strips {
		perRow := barsPerRow(float64(columns[strip.Area.Max.X]-columns[strip.Area.Min.X])-4*em, em)
		row, lines := strip.Area.Min.Y, (len(strip.Bars)+perRow-1)/perRow
		below[row] = max(below[row], int((float64(lines)*barRow+0.5)*em))
	}
	top, free := 0, size.Y
	if hasHeading {
		top = int(2.2 * em)
	}
	for _, height := range append(slices.Clip(below), top) {
		free -= height
	}
	rows := divide(max(free, 0), g.Heights)
	tops, bottoms := make([]int, len(below)), make([]int, len(below))
	for row := range below {
		tops[row], bottoms[row] = top+rows[row], top+rows[row+1]
		top += below[row]
	}
	for i, cell := range g.Cells {
		last := cell.Max.Y - 1
		area := image.Rect(columns[cell.Min.X], tops[cell.Min.Y], columns[cell.Max.X], bottoms[last])
		if g.Stretches[i] && !slices.ContainsFunc(strips, func(s Strip) bool { return s.Area.Overlaps(image.Rect(cell.Min.X, last, cell.Max.X, last+1)) }) {
			area.Max.Y += below[last]
		}
		areas = append(areas, area)
	}
	for i, strip := range strips {
		row := strip.Area.Min.Y
		strips[i].Area = image.Rect(columns[strip.Area.Min.X], bottoms[row], columns[strip.Area.Max.X], bottoms[row]+below[row])
	}
	return areas, strips
}

// strips gives each bar the columns and the last row of its panels, as an area in cells. Bars whose areas meet share a strip.
func (g Grid) strips(bars [][]ColorBar) (strips []Strip) {
	var placed []ColorBar
	for first, own := range bars {
		for _, bar := range own {
			same := func(other ColorBar) bool { return reflect.DeepEqual(bar, other) }
			if slices.ContainsFunc(placed, same) {
				continue
			}
			placed = append(placed, bar)
			strip := Strip{Area: g.Cells[first]}
			for i, others := range bars {
				if slices.ContainsFunc(others, same) {
					strip.Area = strip.Area.Union(g.Cells[i])
				}
			}
			strip.Area = g.clearBelow(strip.Area)
			strips = slices.DeleteFunc(strips, func(other Strip) bool {
				meets := other.Area.Overlaps(strip.Area)
				if meets {
					strip = Strip{strip.Area.Union(other.Area), append(strip.Bars, other.Bars...)}
				}
				return meets
			})
			strips = append(strips, Strip{strip.Area, append(strip.Bars, bar)})
		}
	}
	return strips
}

// clearBelow returns the last row of an area, or the first one further down below which no panel goes on.
func (g Grid) clearBelow(area image.Rectangle) image.Rectangle {
	area.Min.Y = area.Max.Y - 1
	for slices.ContainsFunc(g.Cells, func(cell image.Rectangle) bool { return cell.Overlaps(area) && cell.Max.Y > area.Max.Y }) {
		area = area.Add(image.Pt(0, 1))
	}
	return area
}

// divide returns the edges of some shares of a length. Equal shares get equal lengths, which may leave a little over.
func divide(length int, shares []float64) []int {
	sum, edges := 0.0, []int{0}
	for _, share := range shares {
		sum += share
	}
	for i, share := range shares {
		edges = append(edges, edges[i]+int(float64(length)*share/sum+1e-9))
	}
	return edges
}
