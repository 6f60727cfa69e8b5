package trace

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
)

// A NodeWriter writes the file of some consecutive ranks. Between flushes it holds no file open.
type NodeWriter struct {
	path   string
	names  *Names
	header nodeHeader
	first  int
	ranks  []rankWriter
	size   uint64
}

type rankWriter struct {
	lanes
	placed []placedStream // by lane
}

// A placedStream is one that has its place in the file. There is room for a gap record after its end.
type placedStream struct {
	offset uint64
	header streamHeader
}

// NodeInfo describes what a NodeWriter writes: Count ranks from First, of a run that has Ranks.
type NodeInfo struct {
	First, Count, Ranks int
	Host                string
	Synthetic           bool
}

// NewNodeWriter starts a file in a folder made by PrepareFolder. Calls refer to names, which may grow.
func NewNodeWriter(dir string, names *Names, info NodeInfo) *NodeWriter {
	w := &NodeWriter{
		path:  filepath.Join(dir, fileID{first: info.First, last: info.First + info.Count - 1}.name()),
		names: names, first: info.First, ranks: make([]rankWriter, info.Count), size: uint64(nodeHeaderSize + entrySize*info.Count),
		header: nodeHeader{Magic: magic, Version: Version, Ranks: uint32(info.Ranks), Entries: uint32(info.Count)},
	}
	for i := range w.ranks {
		w.ranks[i].lanes = lanes{rank: info.First + i, all: []*encoder{newEncoder(info.First + i)}}
	}
	copy(w.header.Host[:], info.Host)
	if info.Synthetic {
		w.header.Flags = flagSynthetic
	}
	return w
}

// Add buffers a call, by the rules of Builder.Add.
func (w *NodeWriter) Add(rank int, c Call, ops []Op) { w.ranks[rank-w.first].add(w.names, c, ops) }

// Flush makes the calls so far visible to readers.
func (w *NodeWriter) Flush() error { return w.flush(0) }

// Close flushes, and marks the ranks as finished.
func (w *NodeWriter) Close() error { return w.flush(flagFinished) }

// An update is one flush's writes: what is new at the end of the file, and then the changes that lead readers to it.
type update struct {
	offset  uint64
	tail    []byte
	patches []patch
}

type patch struct {
	offset uint64
	data   []byte
}

func (u *update) end() uint64 { return u.offset + uint64(len(u.tail)) }

func (w *NodeWriter) flush(flags uint32) error {
	u, isNew, size := update{offset: w.size}, w.ranks[0].placed == nil, 0
	for i := range w.ranks {
		size += streamHeaderSize + len(w.ranks[i].all[0].data) + gapHeadSize
	}
	u.tail = make([]byte, 0, size)
	for i := range w.ranks {
		w.ranks[i].flush(&u, flags)
	}
	if isNew {
		head, _ := binary.Append(nil, binary.LittleEndian, &w.header) // its size is fixed
		for i := range w.ranks {
			head = entry{rank: uint32(w.first + i), stream: w.ranks[i].placed[0].offset}.appendTo(head)
		}
		u.patches = append(u.patches, patch{0, head})
	}
	if w.size = u.end(); len(u.patches) == 0 {
		return nil
	}
	file, err := os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	for _, p := range append([]patch{{u.offset, u.tail}}, u.patches...) {
		if err == nil {
			_, err = file.WriteAt(p.data, int64(p.offset))
		}
	}
	return errors.Join(err, file.Close())
}

func (r *rankWriter) flush(u *update, flags uint32) {
	before := append([]placedStream(nil), r.placed...)
	for lane, e := range r.all {
		switch {
		case lane == len(r.placed):
			if lane > 0 {
				r.placed[lane-1].header.nextLane = u.end()
			}
			r.placed = append(r.placed, placedStream{u.end(), streamHeader{rank: uint32(r.rank), lane: uint32(lane)}})
			u.tail = append(u.tail, make([]byte, streamHeaderSize)...)
		case len(e.data) > 0:
			end := r.placed[lane].header.end
			u.patches = append(u.patches, patch{end, encodeGap(u.end() - end)})
		default:
			continue
		}
		u.tail, e.data = append(u.tail, e.data...), nil
		if r.placed[lane].header.end = u.end(); flags&flagFinished == 0 {
			u.tail = append(u.tail, make([]byte, gapHeadSize)...)
		}
	}
	for lane := range r.placed {
		s := &r.placed[lane]
		if s.header.flags, s.header.base = flags, r.all[lane].base; flags&flagFinished != 0 {
			s.header.seal = s.header.end
		}
		if lane >= len(before) {
			s.header.appendTo(u.tail[s.offset-u.offset:][:0])
		} else if *s != before[lane] {
			u.patches = append(u.patches, patch{s.offset, s.header.appendTo(nil)})
		}
	}
}
