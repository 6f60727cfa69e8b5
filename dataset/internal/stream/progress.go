package stream

import (
	"cmp"
	"os"
	"slices"
	"sync"
)

// Decoding a compressed stream from its start for every range, box or frame would take quadratic time. The process
// therefore remembers how far it has got in the streams that it read last, within these limits for all of them together.
const (
	maxStreams = 32
	// maxIdle cursors, of about 450 KiB for deflate, serve a few goroutines that each read several arrays.
	maxIdle = 32
	// maxCheckpoints take 12 MiB.
	maxCheckpoints = 384
	// firstSpacing is the decoded bytes between checkpoints, until there are too many.
	firstSpacing = 1 << 20
)

// identity tells streams apart: by a token of their own, or as all of a file that has not changed.
type identity struct {
	token *byte
	file  os.FileInfo
}

func newIdentity() identity { return identity{token: new(byte)} }

func (id identity) same(o identity) bool {
	if id.file == nil || o.file == nil {
		return id.token == o.token
	}
	return os.SameFile(id.file, o.file) && id.file.Name() == o.file.Name() && id.file.Size() == o.file.Size() && id.file.ModTime().Equal(o.file.ModTime())
}

// progress is the places in one stream from which decoding can go on.
type progress struct {
	id identity
	// idle holds the cursors that nobody is reading with, the oldest first.
	idle []*cursor
	// checkpoints are in the order of their offsets, and at least spacing apart.
	checkpoints []*checkpoint
	spacing     int64
}

var recent struct {
	sync.Mutex
	streams []*progress // the one that was used last comes last
}

// progress marks the stream as the one used last. The caller holds the lock of recent.
func (id identity) progress() *progress {
	p := &progress{id: id, spacing: firstSpacing}
	if at := slices.IndexFunc(recent.streams, func(p *progress) bool { return p.id.same(id) }); at >= 0 {
		p = recent.streams[at]
		recent.streams = slices.Delete(recent.streams, at, at+1)
	} else if len(recent.streams) == maxStreams {
		recent.streams = slices.Delete(recent.streams, 0, 1)
	}
	recent.streams = append(recent.streams, p)
	return p
}

// after returns the index of the first checkpoint that lies past an offset.
func (p *progress) after(offset int64) int {
	at, _ := slices.BinarySearchFunc(p.checkpoints, offset+1, func(c *checkpoint, offset int64) int { return cmp.Compare(c.offset, offset) })
	return at
}

// nearest returns the idle cursor or the checkpoint that leaves the least to decode before an offset, or neither.
// The cursor is then the caller's.
func (id identity) nearest(offset int64) (*cursor, *checkpoint) {
	recent.Lock()
	defer recent.Unlock()
	p := id.progress()
	var from *checkpoint
	reached, best := int64(0), -1
	if at := p.after(offset); at > 0 {
		from = p.checkpoints[at-1]
		reached = from.offset
	}
	for i, c := range p.idle {
		if c.reaches(offset) && c.end >= reached {
			reached, best = c.end, i
		}
	}
	if best < 0 {
		return nil, from
	}
	c := p.idle[best]
	p.idle = slices.Delete(p.idle, best, best+1)
	return c, nil
}

// leave keeps a cursor for later readers.
func (id identity) leave(c *cursor) {
	recent.Lock()
	defer recent.Unlock()
	p := id.progress()
	p.idle = append(p.idle, c)
	if p := oldestOver(maxIdle, func(p *progress) int { return len(p.idle) }); p != nil {
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// oldestOver returns the least recently used stream that has some of a thing, if all together have more than a limit.
func oldestOver(limit int, count func(*progress) int) (oldest *progress) {
	total := 0
	for _, p := range recent.streams {
		if total += count(p); oldest == nil && total > 0 {
			oldest = p
		}
	}
	if total <= limit {
		return nil
	}
	return oldest
}

// lacks reports whether no checkpoint, nor the stream's start, is near an offset.
func (p *progress) lacks(offset int64) bool {
	return offset >= p.spacing && p.after(offset-p.spacing) == p.after(offset+p.spacing-1)
}

func (id identity) lacks(offset int64) bool {
	recent.Lock()
	defer recent.Unlock()
	return id.progress().lacks(offset)
}

// keep adds a checkpoint, unless another cursor has added one nearby. To make room, a stream loses every other one.
func (id identity) keep(c *checkpoint) {
	recent.Lock()
	defer recent.Unlock()
	if p := id.progress(); p.lacks(c.offset) {
		p.checkpoints = slices.Insert(p.checkpoints, p.after(c.offset), c)
	}
	if p := oldestOver(maxCheckpoints, func(p *progress) int { return len(p.checkpoints) }); p != nil {
		var kept []*checkpoint
		for i := 1; i < len(p.checkpoints); i += 2 {
			kept = append(kept, p.checkpoints[i])
		}
		if p.checkpoints = kept; kept != nil {
			p.spacing *= 2
		}
	}
}
