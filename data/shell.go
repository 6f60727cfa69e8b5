package data

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/curved"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file finds a mesh's shell, the cells that touch its outer surface, so that only those need be dealt out.
// The shell also has the cells at the seams between pieces.

// rimPlaces is the points whose faces do not pair up among some cells.
type rimPlaces struct {
	Points []rimPlace // by Key
	// Failed says that they are too many to be of use, as when several parts share cells that are in random order, or
	// that the kernels will leave out cells for their points or values, which uncovers others.
	Failed bool
}

type rimPlace struct {
	Key     int64 // the point's number among those of all pieces
	Balance mesh.Balance
	Hash    uint64
}

// join closes the seam between two sets of cells.
func (r rimPlaces) join(other rimPlaces) rimPlaces {
	if r.Failed || other.Failed {
		return rimPlaces{Failed: true}
	}
	a, b, all := r.Points, other.Points, make([]rimPlace, 0, len(r.Points)+len(other.Points))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Key < a[0].Key {
			a, b = b, a
		}
		p := a[0]
		if a = a[1:]; p.Key == b[0].Key {
			p.Balance, b = p.Balance^b[0].Balance, b[1:]
		}
		if p.Balance.Open() {
			all = append(all, p)
		}
	}
	return rimPlaces{Points: append(append(all, a...), b...)}
}

// findRim returns the places that the cells of a deal's shell touch, or nil if all cells must be dealt.
func (s *Step) findRim(ctx context.Context, r round) (mesh.PlaceSet, error) {
	found, err := rims.Run(ctx, s.Cluster, r)
	if err != nil || found.Failed || len(found.Points) > r.Points/2 {
		return nil, err
	}
	hashes := make([]uint64, len(found.Points))
	for i, p := range found.Points {
		hashes[i] = p.Hash
	}
	return mesh.NewPlaceSet(hashes), nil
}

var rims = NewReduction("data.rim", func(ctx *promise.Context, part Part, r round) (rimPlaces, error) {
	defer CollectGarbage(ctx)
	set := r.Mesh.Set.At(part)
	reader, err := readers.Get(ctx, set)
	if err != nil {
		return rimPlaces{}, err
	}
	share := part.share(&reader.Header, dataset.OnCells, set.Provided())
	// A part whose cells use far more points than they are themselves has cells that hardly touch.
	const bytesPerCell, leastBytes = 24, 1 << 20
	s := &rimSearch{round: &r, reader: reader, room: min(room(ctx)/2, int64(bytesPerCell*lengthOf(share)+leastBytes)), used: map[int]span{}}
	s.firstPoints = make([]int, len(reader.Sizes))
	for piece := 1; piece < len(reader.Sizes); piece++ {
		s.firstPoints[piece] = s.firstPoints[piece-1] + reader.Sizes[piece-1].Points
	}
	const mostPlaces = 1 << 21 // since rank 0 may be sent them all
	found, err := s.search(ctx, runsOf(&reader.Header, dataset.OnCells, share, r.RunCells), min(r.Points*3/4, mostPlaces)/part.Of)
	if errors.Is(err, errNoShell) {
		return rimPlaces{Failed: true}, nil
	}
	return rimPlaces{Points: found}, err
}, rimPlaces.join)

var errNoShell = errors.New("the mesh has no small shell")

// rimSearch is one part's search for the rim of its cells.
type rimSearch struct {
	*round
	reader      *dataset.Data
	firstPoints []int // of each piece
	room        int64

	rim    mesh.Rim
	mu     sync.Mutex
	stated []rimPlace   // by the file, in any order
	used   map[int]span // has, for each piece, the points that the cells use
}

// search returns the rim of some runs of cells, if it has at most so many points.
func (s *rimSearch) search(ctx *promise.Context, runs []run, most int) ([]rimPlace, error) {
	if err := untilError(ctx, runs, s.add); err != nil {
		return nil, err
	}
	open, all := s.rim.Take(most)
	if !all || len(s.stated) > most {
		return nil, errNoShell
	}
	found := slices.Grow(s.stated, len(open))
	for _, p := range open {
		found = append(found, rimPlace{Key: p.Number, Balance: p.Balance})
	}
	slices.SortFunc(found, func(a, b rimPlace) int { return cmp.Compare(a.Key, b.Key) })
	var chunks []run
	for _, piece := range slices.Sorted(maps.Keys(s.used)) {
		for at, to := s.used[piece].from, s.used[piece].to; at < to; at += chunkPoints {
			chunks = append(chunks, run{piece: piece, span: span{at, min(at+chunkPoints, to)}, first: s.firstPoints[piece] + at})
		}
	}
	return found, untilError(ctx, chunks, func(r run) error { return s.place(r, found) })
}

// untilError calls do for some runs on the task's threads, and starts no more once one has failed.
func untilError(ctx *promise.Context, runs []run, do func(run) error) error {
	var failed atomic.Bool
	return inParallel(ctx, len(runs), func(i int) (err error) {
		if !failed.Load() {
			if err = do(runs[i]); err != nil {
				failed.Store(true)
			}
		}
		return err
	})
}

func (s *rimSearch) add(r run) error {
	content, err := s.reader.Pieces[r.piece].Load()
	if err != nil {
		return err
	}
	if content.OuterPoints != nil {
		err = s.takeStated(r, content)
	} else {
		err = s.pairFaces(r)
	}
	if err != nil {
		return err
	}
	for _, f := range s.Fields {
		if array, _ := s.reader.Resolve(f); array.Association == dataset.OnCells {
			values := make([]float32, r.len())
			if _, err := s.reader.ReadRange(f, r.piece, r.from, values); err != nil {
				return err
			}
			if !bulk.Finite(values) {
				return errNoShell
			}
		}
	}
	return nil
}

// pairFaces adds a run of cells to the rim.
func (s *rimSearch) pairFaces(r run) error {
	cells, err := readShownCells(s.reader, r)
	if err != nil || len(cells.Connectivity) == 0 {
		return err
	}
	cells, linear, err := throughNodes(s.reader, r, cells)
	if !linear {
		return cmp.Or(err, errNoShell)
	}
	defer cells.Release()
	points := fromLeast(cells.Connectivity)
	if s.rim.Add(&cells, compact(cells.Connectivity, points), s.firstPoints[r.piece], r.first*curved.MostPieces) > s.room {
		return errNoShell
	}
	s.use(r.piece, points, nil)
	return nil
}

// takeStated takes the outer ones among a share of a piece's points. The share is in proportion to the run of cells, so
// that each point is in one.
func (s *rimSearch) takeStated(r run, content *dataset.Content) error {
	outer, err := content.OuterPoints()
	size := s.reader.Sizes[r.piece]
	points := span{r.from * size.Points / size.Cells, r.to * size.Points / size.Cells}
	from, _ := slices.BinarySearch(outer, int32(points.from))
	to, _ := slices.BinarySearch(outer, int32(points.to))
	s.use(r.piece, points, outer[from:to])
	return err
}

// use notes some points of a piece, and those among them that are known to be outer.
func (s *rimSearch) use(piece int, points span, outer []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if used, ok := s.used[piece]; ok {
		points = span{min(used.from, points.from), max(used.to, points.to)}
	}
	s.used[piece] = points
	for _, point := range outer {
		s.stated = append(s.stated, rimPlace{Key: int64(s.firstPoints[piece]) + int64(point)})
	}
}

// place gives the rim's points among some their places, and sees that none of those points takes its cells away.
func (s *rimSearch) place(r run, rim []rimPlace) error {
	p, err := readChunk(s.reader, r, s.Centre, s.Fields, func(field int) bool {
		array, _ := s.reader.Resolve(s.Fields[field]) // one that is wrong is refused when it is read
		return array.Association != dataset.OnPoints
	})
	if err != nil {
		return err
	}
	defer p.Close()
	if !p.allShown() {
		return errNoShell
	}
	i := sort.Search(len(rim), func(i int) bool { return rim[i].Key >= int64(r.first) })
	for ; i < len(rim) && rim[i].Key < int64(r.first+r.len()); i++ {
		rim[i].Hash = p.places[rim[i].Key-int64(r.first)].Hash()
	}
	return nil
}

func (p *pointChunk) allShown() bool {
	return bulk.Finite(slicex.View[float32](p.places)) && !slices.ContainsFunc(p.values, func(values []float32) bool { return !bulk.Finite(values) }) &&
		!slices.ContainsFunc(p.ghosts, func(g dataset.Ghost) bool { return g&dataset.Hidden != 0 })
}
