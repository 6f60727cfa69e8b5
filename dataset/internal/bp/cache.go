package bp

import (
	"fmt"

	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// Threads read parts of one compressed block at the same time, and ranges of it are read one after another. The process
// therefore keeps the blocks that it used last: a few however large they are, as a vector's components are read in turn.
var keptBlocks = recent.Cache[string, []byte]{Least: 3, Bytes: 32 << 20}

// decompressed returns what a request asks for, in memory that must not be changed.
func decompressed(r readRequest) ([]byte, error) {
	bytes := (r.To - r.From) * r.Type.Size()
	return keptBlocks.Get(fmt.Sprint(r), bytes, func() ([]byte, error) {
		values := make([]byte, bytes)
		return values, readValues(r, values)
	})
}
