package data

import (
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file keeps the results of stages on the executors. They are stashed and not cached, since only all the parts
// together could make them again.

// stageName names one of the stages that [stagesUpTo] lists for a field.
type stageName struct {
	Set   Set
	Field dataset.Field
	Stage int
}

// allStages is more than any field has.
const allStages = math.MaxInt32

func (n stageName) Owner() StepID { return n.Set.Step }

func (n stageName) at(part Part) stageName {
	n.Set.Part = part
	return n
}

func (n stageName) ofSameField(other stageName) bool {
	return n.Set.Step == other.Set.Step && n.Set.Part == other.Set.Part && sameField(n.Field, other.Field) && reflect.DeepEqual(n.Set.Source, other.Set.Source)
}

// resultChunk is how many consecutive ids are looked up together.
const resultChunk = 1 << 14

// resultParcel is results on their way from a patch to a part.
type resultParcel struct {
	Segments []segment
	Bytes    []byte
}

// segment is some results within one chunk of ids: Count values of each result, and then their places in the chunk.
type segment struct{ Chunk, Start, Count int } // Start counts words of 64 bits

func (s segment) words(results int) int { return results*s.Count + (s.Count+3)/4 }

func (s segment) split(words []float64, results int) (values []float64, places []uint16) {
	return words[:results*s.Count], slicex.View[uint16](words[results*s.Count:])[:s.Count]
}

// stageResults is what one part has of a stage.
type stageResults struct {
	name     stageName
	firstIDs []int // of each piece

	mu      sync.RWMutex
	stashes []*promise.Stash
	byChunk map[int][]keptSegment // nil once they have been freed
}

type keptSegment struct {
	segment
	stash *promise.Stash
}

// keptResults has the results of this process's executors, in the order in which they were begun.
var keptResults struct {
	sync.Mutex
	all []*stageResults
}

// lastingNames copies names, since those in a task's arguments may point into arrays that end with the task.
var lastingNames = NewCache("data.stageName", func(_ *promise.Context, n stageName) (stageName, error) { return n, nil })

// begin gives the stage empty results, in place of any that it has.
func (n stageName) begin(ctx *promise.Context, h *dataset.Header, stage *dataset.Stage) (err error) {
	if n, err = lastingNames.Get(ctx, n); err != nil {
		return err
	}
	freeResults(func(other stageName) bool { return other.Stage >= n.Stage && n.ofSameField(other) })
	r := &stageResults{name: n, firstIDs: []int{0}, byChunk: map[int][]keptSegment{}}
	for piece, size := range h.Sizes {
		r.firstIDs = append(r.firstIDs, r.firstIDs[piece]+size.Of(dataset.AssociationOf(stage)))
	}
	keptResults.Lock()
	defer keptResults.Unlock()
	keptResults.all = append(keptResults.all, r)
	return nil
}

// results returns those of the stage, or for allStages those of the field's last.
func (n stageName) results() (*stageResults, error) {
	keptResults.Lock()
	defer keptResults.Unlock()
	for _, r := range slices.Backward(keptResults.all) {
		if (n.Stage == allStages || n.Stage == r.name.Stage) && n.ofSameField(r.name) {
			return r, nil
		}
	}
	return nil, dataset.ErrUnprepared
}

func freeResults(stale func(stageName) bool) {
	keptResults.Lock()
	defer keptResults.Unlock()
	keptResults.all = slices.DeleteFunc(keptResults.all, func(r *stageResults) bool {
		if !stale(r.name) {
			return false
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, stash := range r.stashes {
			stash.Free()
		}
		r.byChunk = nil
		return true
	})
}

// dropResults frees those of a field's stages that come before the one that is named.
var dropResults = NewBroadcast("data.dropResults", func(_ *promise.Context, part Part, n stageName) error {
	freeResults(func(other stageName) bool { return other.Stage < n.Stage && n.at(part).ofSameField(other) })
	return nil
})

func (r *stageResults) keep(ctx *promise.Context, p resultParcel) error {
	stash, err := promise.NewStash(ctx, p.Bytes)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byChunk == nil {
		stash.Free()
		return dataset.ErrUnprepared
	}
	r.stashes = append(r.stashes, stash)
	for _, s := range p.Segments {
		r.byChunk[s.Chunk] = append(r.byChunk[s.Chunk], keptSegment{s, stash})
	}
	return nil
}

var spareWords spare.Pool[[]float64]

// read fills dst, which has a slice for each result, from the points or cells of a piece. What no cell that is shown
// uses is NaN, and so is what the part has no need of.
func (n stageName) read(piece, from int, dst [][]float64) error {
	r, err := n.results()
	if err != nil {
		return err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.byChunk == nil {
		return dataset.ErrUnprepared
	}
	for _, values := range dst {
		for i := range values {
			values[i] = math.NaN()
		}
	}
	first, count, words := r.firstIDs[piece]+from, len(dst[0]), spareWords.Get()
	defer spareWords.Put(words)
	for chunk := first / resultChunk; chunk*resultChunk < first+count; chunk++ {
		for _, s := range r.byChunk[chunk] {
			*words = slicex.Resized(*words, s.words(len(dst)))
			if _, err := s.stash.ReadAt(slicex.View[byte](*words), 8*int64(s.Start)); err != nil {
				return err
			}
			values, places := s.split(*words, len(dst))
			for k, results := range dst {
				for i, place := range places {
					if at := chunk*resultChunk + int(place) - first; uint(at) < uint(len(results)) {
						results[at] = values[k*s.Count+i]
					}
				}
			}
		}
	}
	return nil
}

// readPrepared is the [dataset.Data.Prepared] of a set as one part sees it.
func (s Set) readPrepared(f dataset.Field, piece, from int, dst []float64) error {
	f.Rescale = dataset.Rescale{}
	return stageName{s, f, allStages}.read(piece, from, [][]float64{dst})
}
