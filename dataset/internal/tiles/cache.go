package tiles

import (
	"container/list"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// heldBytes bounds the tiles that one reader keeps for itself.
	heldBytes = 1 << 30
	// keptBytes bounds those that no reader holds, and spentBytes those among them whose every value has been served.
	keptBytes, spentBytes = 256 << 20, 16 << 20
	// keptTiles stay whatever their size, for an array that is one huge chunk and is read in many ranges.
	keptTiles = 3
	// idleTime after the last read, the memory is given up.
	idleTime = 3 * time.Second
)

// tile is a tile in memory.
type tile struct {
	tileKey
	data []byte
	// loaded is closed once data or err is there.
	begun  atomic.Bool
	loaded chan struct{}
	err    error
	// served counts the bytes that have been copied out, and useful those that lie within the data set.
	served atomic.Int64
	useful int64

	// While no reader holds the tile, it is at entry in a queue.
	readers int
	queue   *queue
	entry   *list.Element
}

type tileKey struct {
	array  *Array
	number int
}

func (t *tile) loadUnlessBegun(file io.ReaderAt) {
	if t.begun.Swap(true) {
		return
	}
	if t.data == nil {
		t.data = make([]byte, t.array.TileBytes())
	}
	_, count := t.array.Extent(t.number)
	t.useful = int64(product(count) * t.array.Size)
	t.err = t.array.Load(file, t.number, t.data)
	close(t.loaded)
}

// queue lists tiles, the longest unused first.
type queue struct {
	list.List
	bytes int
}

// tileCache lets a process decode each chunk once, though many reads on many cores take parts of it. Most data is read
// only once, so a tile that has served all its values soon gives its memory, still in the processor's cache, to the next.
type tileCache struct {
	mutex       sync.Mutex
	tiles       map[tileKey]*tile
	kept, spent queue
	expiry      *time.Timer
}

var cache = tileCache{tiles: map[tileKey]*tile{}}

// take returns a tile, which may be yet to load, and must be given back after it has loaded.
func (c *tileCache) take(from *Array, number int) *tile {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key := tileKey{from, number}
	t := c.tiles[key]
	if t == nil {
		t = &tile{tileKey: key, loaded: make(chan struct{}), data: c.reuse(from.TileBytes())}
		c.tiles[key] = t
	}
	t.leaveQueue()
	t.readers++
	return t
}

// reuse makes room for a new tile, and returns the memory of an old one of that size, or nil.
func (c *tileCache) reuse(size int) (data []byte) {
	for data == nil && c.kept.Len()+c.spent.Len() > keptTiles {
		oldest := c.spent.Front()
		if c.kept.bytes+c.spent.bytes <= keptBytes && c.spent.bytes <= spentBytes {
			break
		} else if oldest == nil {
			oldest = c.kept.Front()
		}
		t := oldest.Value.(*tile)
		if c.drop(t); len(t.data) == size {
			data = t.data
		}
	}
	return data
}

func (c *tileCache) give(t *tile) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if t.readers--; t.readers > 0 {
		return
	}
	if t.err != nil {
		c.drop(t)
		return
	}
	if t.queue = &c.kept; t.served.Load() >= t.useful {
		t.queue = &c.spent
	}
	t.entry = t.queue.PushBack(t)
	t.queue.bytes += len(t.data)
	if c.expiry == nil {
		c.expiry = time.AfterFunc(idleTime, c.empty)
	}
	c.expiry.Reset(idleTime)
}

func (c *tileCache) empty() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, t := range c.tiles {
		if t.readers == 0 {
			c.drop(t)
		}
	}
}

func (c *tileCache) drop(t *tile) {
	t.leaveQueue()
	delete(c.tiles, t.tileKey)
}

func (t *tile) leaveQueue() {
	if t.queue != nil {
		t.queue.Remove(t.entry)
		t.queue.bytes -= len(t.data)
		t.queue = nil
	}
}
