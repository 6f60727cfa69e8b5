package table

import (
	"sync"
	"weak"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// A row is parsed whole, but its columns are read one after another. The process therefore keeps the pieces that it
// used last, within these limits, and always the very last.
const (
	keptPieces = 4
	keptBytes  = 32 << 20
)

var kept = recent.Cache[*dataset.Content, *dataset.Content]{Least: 1, Bytes: keptBytes}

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
		return kept.Get(content, max(bytes, keptBytes/keptPieces), func() (*dataset.Content, error) { return content, nil })
	}
}
