package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Pieces are named EDITION-EXECUTOR-NUMBER. Each writing of an index is a new edition, and removes the others once the index
// has been replaced, so an index never lists a piece that is missing or belongs to another.
var pieceName = regexp.MustCompile(`^\.?(\d+)-\d+-\d+\.vt[puir](\.\w+\.draft)?$`)

// PiecesFolder returns the folder that holds the pieces of an index, such as shell_pvtp for shell.pvtp.
func PiecesFolder(index string) string {
	return strings.TrimSuffix(index, filepath.Ext(index)) + "_" + strings.TrimPrefix(filepath.Ext(index), ".")
}

// Pieces lists the files that are in the folder of an index's pieces, and that writing it again would remove.
func Pieces(index string) (paths []string) {
	entries, _ := os.ReadDir(PiecesFolder(index)) // there may be none
	for _, entry := range entries {
		if pieceName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(PiecesFolder(index), entry.Name()))
		}
	}
	return paths
}

func editionOf(piece string) int {
	edition, _ := strconv.Atoi(pieceName.FindStringSubmatch(filepath.Base(piece))[1]) // one too long to parse is not oriel's
	return edition
}

// folder says where pieces go. It is plain data.
type folder struct {
	Path      string // absolute
	Edition   int
	Extension string
}

// saved is the pieces that some executors have written.
type saved struct {
	Pieces []export.Piece
	Written
}

func (s saved) plus(other saved) saved {
	return saved{slices.Concat(s.Pieces, other.Pieces), Written{s.Points + other.Points, s.Cells + other.Cells}}
}

// save writes one piece.
func (f *folder) save(part data.Part, number int, write func(export.Format, io.Writer) error) (export.Piece, error) {
	name := fmt.Sprintf("%d-%d-%d%s", f.Edition, part.Index, number, f.Extension)
	if _, err := os.Stat(f.Path); err != nil {
		return export.Piece{}, fmt.Errorf("an executor cannot see the folder %s; write pieces to a file system that all nodes share", f.Path)
	}
	format, err := export.FormatOf(name)
	if err == nil {
		err = atomicfile.Write(filepath.Join(f.Path, name), func(w io.Writer) error { return write(format, w) })
	}
	return export.Piece{Path: filepath.Base(f.Path) + "/" + name}, err
}

func (f *folder) saveMesh(part data.Part, number int, m *export.Mesh) (saved, error) {
	piece, err := f.save(part, number, func(format export.Format, w io.Writer) error { return format.WriteMesh(w, m) })
	return saved{[]export.Piece{piece}, countOf(m)}, err
}

type inFolder[Q any] struct {
	Folder folder
	Query  Q
}

var saveMade = filter.NewBatchReduction("extract.savePatches", func(b filter.Batch, q inFolder[target]) (saved, error) {
	return q.Folder.saveMesh(b.Part, b.Number, q.Query.meshOf(b.Patch, b.Arrays))
}, saved.plus)

var saveStored = data.NewReduction("extract.saveRuns", func(ctx *promise.Context, part data.Part, q inFolder[storedQuestion]) (all saved, err error) {
	var held []run
	var size int
	flush := func() error {
		m, err := q.Query.Target.join(held)
		if err != nil || len(held) == 0 {
			return err
		}
		some, err := q.Folder.saveMesh(part, len(all.Pieces), m)
		all, held, size = all.plus(some), nil, 0
		return err
	}
	err = q.Query.eachRun(ctx, part, func(r run) error {
		if held, size = append(held, r), size+r.bytes(); size < filter.BatchBytes(ctx) {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return all, err
}, saved.plus)

var saveGrid = data.NewReduction("extract.saveGrid", func(ctx *promise.Context, part data.Part, q inFolder[gridSource]) (saved, error) {
	g := &q.Query
	cells := part.OwnSamples(&g.Header, dataset.OnCells)
	if cells.Empty() {
		return saved{}, nil
	}
	file := g.file(data.OwnGrid(&g.Header).PointsOf(cells))
	file.Write = func(w io.Writer, array int) error {
		a := g.Arrays[array]
		for _, slab := range slabsOf(a.Association.Samples(file.Points), a.Components, ctx.Memory()) {
			err := ctx.Scoped(func(ctx *promise.Context) error {
				bytes, err := g.read(ctx, part, array, slab)
				if err = cmp.Or(err, ctx.Err()); err == nil {
					_, err = w.Write(bytes)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	piece, err := q.Folder.save(part, 0, func(format export.Format, w io.Writer) error { return format.WriteGrid(w, file) })
	piece.Points = file.Points
	return saved{Pieces: []export.Piece{piece}}, err
}, saved.plus)

func (e *extraction) savePieces(ctx context.Context, index string) (_ Written, err error) {
	f, earlier := folder{Edition: 1, Extension: e.Format.Pieces}, Pieces(index)
	for _, piece := range earlier {
		f.Edition = max(f.Edition, editionOf(piece)+1)
	}
	if f.Path, err = filepath.Abs(PiecesFolder(index)); err != nil {
		return Written{}, err
	}
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return Written{}, err
	}
	all, writeIndex, err := e.writePieces(ctx, f)
	if err == nil {
		err = atomicfile.Write(index, writeIndex)
	}
	kept := map[string]bool{}
	for _, piece := range all.Pieces {
		kept[filepath.Base(piece.Path)] = err == nil
	}
	for _, piece := range earlier {
		kept[filepath.Base(piece)] = err != nil
	}
	for _, piece := range Pieces(index) {
		if !kept[filepath.Base(piece)] {
			err = errors.Join(err, os.Remove(piece))
		}
	}
	return all.Written, err
}

// writePieces has the executors write theirs, and returns the way to write their index.
func (e *extraction) writePieces(ctx context.Context, f folder) (all saved, writeIndex func(io.Writer) error, err error) {
	if e.asGrid(e.header) {
		g, err := e.gridSource(ctx)
		if err != nil {
			return all, nil, err
		}
		err = e.step.Retry(func() (err error) {
			all, err = saveGrid.Run(ctx, e.step.Cluster, inFolder[gridSource]{f, *g})
			return err
		})
		points, count := g.whole()
		all.Written = count
		return all, func(w io.Writer) error { return e.Format.WriteGridIndex(w, g.file(points), all.Pieces) }, err
	}
	var like *export.Mesh
	if e.isStored() {
		err = e.askStored(ctx, func(q storedQuestion) (err error) {
			like = new(q.Target.empty())
			all, err = saveStored.Run(ctx, e.step.Cluster, inFolder[storedQuestion]{f, q})
			return err
		})
	} else {
		err = e.throughFilter(func(request filter.Request, how filter.Gathering) (err error) {
			var empty filter.Batch
			if all, empty, err = saveMade.Run(ctx, e.step, request, how, inFolder[target]{f, e.target()}); err == nil {
				like = e.target().meshOf(empty.Patch, empty.Arrays)
			}
			return err
		})
	}
	if err == nil && len(all.Pieces) == 0 { // readers refuse an index of nothing
		all, err = f.saveMesh(data.Part{}, 0, like)
	}
	return all, func(w io.Writer) error { return e.Format.WriteMeshIndex(w, like, all.Pieces) }, err
}
