// Package dataset is the model of grids, meshes and particles, and reads parts of them.
//
// A [Header] describes a data set without its values and holds only plain fields, so it can travel
// between ranks. A [Data] adds the means to read: [Data.ReadBox] and [Data.ReadStored] for a box of a grid, and
// [Data.ReadPoints], [Data.ReadCells] and [Data.ReadRange] for a range of a mesh or of particles. What is read is a
// [Field]: an array, one component, a magnitude or an expression.
//
// Each file format is a subpackage that only says where the values lie, as [Column] values. Package
// formats picks the format and opens files and time series. Data in memory takes the same path
// through [Memory].
package dataset

import (
	"runtime"
	"slices"
)

// Kind is the shape of a data set.
type Kind string

// The kinds of data set.
const (
	KindVolume    Kind = "volume"
	KindMesh      Kind = "mesh"
	KindParticles Kind = "particles"
	KindAMR       Kind = "amr"
)

// Association says whether an array has a value per point or per cell.
type Association string

// The associations.
const (
	OnPoints Association = "point"
	OnCells  Association = "cell"
)

// Limits on what a header may claim.
const (
	MaxSamples    = 1 << 44   // points of one grid
	MaxPiece      = 1<<31 - 1 // points along a grid's axis; points or cells in one piece of a mesh
	MaxComponents = 1 << 12
	MaxArrays     = 1 << 12
)

// Array describes one named set of values.
type Array struct {
	Name        string
	Association Association
	Type        Type
	Components  int
	// Labels names the values of an array that the file gives as text: v stands for Labels[v-1]. For particles
	// the first are the chemical elements, so an element's value is its atomic number.
	Labels []string
	// Units are those of the values as they are read, such as "K" or "m s-1", if the file states them.
	Units string
}

// Size counts the points and cells of a piece of a mesh. A particle is a point.
type Size struct{ Points, Cells int }

// Of returns how many tuples an array of that association has.
func (s Size) Of(a Association) int {
	if a == OnCells {
		return s.Cells
	}
	return s.Points
}

// Header describes one time step of a data set.
type Header struct {
	Kind   Kind
	Format string
	Arrays []Array

	// Grid is a volume's geometry along the world's axes, whatever way the file's axes point.
	Grid Grid
	// Axes tells how the file's own i, j and k lie in Grid. Nil means that they are x, y and z.
	Axes []Axis
	// Oblique, unless nil, is the file's grid, which lies along none of those ways. Grid then covers it, and
	// [Data.ReadBox] resamples.
	Oblique *Oblique

	// AMR is the levels and blocks of an adaptive grid. Grid is then the whole domain, as fine as level 0.
	AMR *Hierarchy
	// OfLevel, unless nil, says which level of an adaptive grid this volume is.
	OfLevel *int

	// Sizes has an entry for each piece of a mesh or of particles.
	Sizes []Size
	// Lattice, unless zero, counts the points along each axis of a mesh that is one curvilinear grid. Its points and
	// cells are then in the grid's order, the first axis fastest, through all its pieces.
	Lattice [3]int

	// IsPlanar says that a mesh is one cell thick, and stands for a simulation in two dimensions.
	IsPlanar bool
	// Made, unless nil, says that the mesh or the particles are a filter's output.
	Made *Made

	// Cell, unless nil, is the simulation cell of particles.
	Cell *SimulationCell
	// Bonds counts those that the file lists between particles. BondsImplied says that the format leaves most bonds, or
	// all, to be found by their lengths.
	Bonds        int
	BondsImplied bool

	// Time is the simulation time, if the file states one. If TimeIsStep, it states only the number of the solver's step.
	Time                float64
	HasTime, TimeIsStep bool
	// TimeUnits are those of Time, such as "s" or "days since 2001-1-1", if the file states them.
	TimeUnits string
	// Calendar is that of a date in TimeUnits, such as "360_day". Empty means the usual one.
	Calendar string
	// LengthUnits are those of positions along the world's x, y and z, such as "m" or "degrees_east", if the file states them.
	LengthUnits [3]string
	// VerticalScale, unless 0, is the factor by which the file's z has been multiplied, because it is of another kind or
	// size than x and y, as a pressure is beside degrees. LengthUnits allows for it.
	VerticalScale float64

	// Contents lists what could be chosen from the file, and marks what this header describes. See [Choice.Resolve].
	// It may be empty if there is no choice.
	Contents []Item

	// Assumed, unless empty, tells the user what was guessed about an ambiguous file, and how to overrule it.
	Assumed string

	// Files lists every file that this step consists of.
	Files []string
}

// HasGrid reports whether the data set is a grid, adaptive or not, so that Grid gives its bounds.
func (h *Header) HasGrid() bool { return h.Kind == KindVolume || h.Kind == KindAMR }

// Total sums the sizes of all pieces.
func (h *Header) Total() Size { return h.before(len(h.Sizes)) }

func (h *Header) before(piece int) (sum Size) {
	for _, s := range h.Sizes[:piece] {
		sum.Points += s.Points
		sum.Cells += s.Cells
	}
	return sum
}

// Data is an opened time step. It holds no file open and is safe for concurrent use.
type Data struct {
	Header
	Pieces []Piece
	// BondPieces read the bonds that the header counts, [BondsPerPiece] at a time.
	BondPieces []func() ([]Bond, error)
	// Verify, unless nil, checks that the files can hold what the header claims, faster than loading every piece would.
	Verify func() error
	// Adaptive, unless nil, is the adaptive grid in coordinates of its own, whose leaves this mesh places in space.
	// Coordinates names those, as in "r, θ, φ".
	Adaptive    *Data
	Coordinates string
	// Threads bounds the goroutines of one read; 0 means GOMAXPROCS.
	Threads int
	// Prepared, unless nil, fills dst with a mesh's field that has [Header.Stages], as [Data.ReadRange] would without its Rescale.
	Prepared func(f Field, piece, from int, dst []float64) error

	adaptive *Data // the grid that this volume is a level of, or a block of
}

func (d *Data) threads() int {
	if d.Threads <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return d.Threads
}

// IsCurvilinear reports whether a mesh is a structured grid, or pieces of one.
func (d *Data) IsCurvilinear() bool {
	return d.Kind == KindMesh && (d.Lattice != [3]int{} || len(d.Pieces) > 0 && !d.Pieces[0].Extent.Empty())
}

// Only returns one piece of a mesh or of particles as a data set.
func (d *Data) Only(piece int) *Data {
	one := &Data{Header: d.Header, Pieces: d.Pieces[piece : piece+1], Threads: d.Threads}
	one.Sizes = d.Sizes[piece : piece+1]
	if d.Prepared != nil {
		one.Prepared = func(f Field, _, from int, dst []float64) error { return d.Prepared(f, piece, from, dst) }
	}
	return one
}

// AtRest returns a mesh with its points where its file gives them, before any displacement.
func (d *Data) AtRest() *Data {
	rest := &Data{Header: d.Header, Pieces: slices.Clone(d.Pieces), Threads: d.Threads}
	for i, piece := range d.Pieces {
		rest.Pieces[i].Load = func() (*Content, error) {
			content, err := piece.Load()
			if err != nil || content.Rest.Open == nil {
				return content, err
			}
			moved := *content
			moved.Points = content.Rest
			return &moved, nil
		}
	}
	return rest
}

// Piece is a separately stored part of a data set.
type Piece struct {
	// Extent is the points of a volume or structured grid that the piece holds, along the file's own axes.
	Extent Box
	// Load finds the piece's values. It is called for every read, from any goroutine, so it remembers costly answers.
	Load func() (*Content, error)
}

// Content says where the values of a piece lie.
type Content struct {
	// Columns has an entry for each of the header's arrays.
	Columns []Column
	// Extent is the points that a volume's columns cover, if that is more than the piece's extent.
	Extent *Box
	// Parsed is the memory that the content holds, if Load had to parse text for it. While anyone keeps the content,
	// Load returns it again.
	Parsed int64
	// Points holds the positions of a mesh's points or of particles, with three components.
	Points Column
	// Rest, unless it is the zero Column, holds the positions that the file gives, where Points has them displaced.
	Rest Column
	// Cells reads the cells [from, to) of a mesh into new slices, with offsets that start at 0. See [CellColumns].
	Cells func(from, to int) (Cells, error)
	// OuterPoints is nil unless the file states its boundary, and has only linear solids and no ghosts. It returns, in
	// order, the points of all the faces that only one of the piece's cells has, which spares a search for them.
	OuterPoints func() ([]int32, error)
}

// Ready returns a Piece.Load for content that is already known.
func Ready(c *Content) func() (*Content, error) {
	return func() (*Content, error) { return c, nil }
}

// NewVolume returns a volume of one piece. The columns match the arrays.
func NewVolume(grid Grid, arrays []Array, columns []Column) *Data {
	return &Data{
		Header: Header{Kind: KindVolume, Grid: grid, Arrays: arrays},
		Pieces: []Piece{{Extent: Box{Max: grid.Dims}, Load: Ready(&Content{Columns: columns})}},
	}
}

// NewPointSet returns a mesh of one piece, or particles if content has no cells.
func NewPointSet(size Size, arrays []Array, content *Content) *Data {
	kind := KindMesh
	if content.Cells == nil {
		kind = KindParticles
	}
	return &Data{
		Header: Header{Kind: kind, Arrays: arrays, Sizes: []Size{size}},
		Pieces: []Piece{{Load: Ready(content)}},
	}
}

// Find returns the index of the array with that name and association, or -1.
func (h *Header) Find(name string, on Association) int {
	return slices.IndexFunc(h.Arrays, func(a Array) bool { return a.Name == name && a.Association == on })
}
