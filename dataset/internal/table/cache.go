package table

import (
	"slices"
	"sync"
	"weak"

	"github.com/oriel-hpc/oriel/dataset"
)

// A row is parsed whole, but its columns are read one after another. The process therefore keeps the pieces that it
// used last, within these limits, and always the very last.
const (
	keptPieces = 4
	keptBytes  = 32 << 20
)

type keptPiece struct {
	content *dataset.Content
	bytes   int
}

var kept struct {
	sync.Mutex
	pieces []keptPiece // the one that was used last comes last
}

func keep(p keptPiece) {
	kept.Lock()
	defer kept.Unlock()
	kept.pieces = append(slices.DeleteFunc(kept.pieces, func(k keptPiece) bool { return k == p }), p)
	first, bytes := len(kept.pieces)-1, p.bytes
	for ; first > 0 && len(kept.pieces)-first < keptPieces; first-- {
		if bytes += kept.pieces[first-1].bytes; bytes > keptBytes {
			break
		}
	}
	kept.pieces = slices.Delete(kept.pieces, 0, first)
}

// Cached returns a Piece.Load that parses a piece of so many bytes only if it is no longer in memory. A piece that is
// not kept is still found until the garbage collector frees it, which serves any number of goroutines at no cost.
func Cached(bytes int, parse func() (*dataset.Content, error)) func() (*dataset.Content, error) {
	var mutex sync.Mutex
	var parsed weak.Pointer[dataset.Content]
	return func() (content *dataset.Content, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if content = parsed.Value(); content == nil {
			if content, err = parse(); err != nil {
				return nil, err
			}
			content.Parsed, parsed = int64(bytes), weak.Make(content)
		}
		keep(keptPiece{content, bytes})
		return content, nil
	}
}
