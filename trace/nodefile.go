package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sort"
)

// A nodeFile is what has been read of one file of a recording.
type nodeFile struct {
	id       fileID
	path     string
	info     fs.FileInfo
	header   nodeHeader
	version1 *streamHeader // of the only stream, if the file is of that version
	host     string
	image    *image
	bytes    []byte // the part of the image that the file still has

	firstEntry int      // of the ranks that are read
	streams    []Stream // the first lane of each of those

	trouble  string // which leaves nothing of the file; it follows "the file" in a sentence
	blank    bool   // as a recorder leaves it between making it and writing its header
	replaced bool   // by another run's
	gone     bool   // since the folder was listed, as when a new recording clears it
}

// A runID tells the files of one recording from those of another.
type runID struct {
	version, ranks uint32
	run            uint64
}

func (f *nodeFile) run() runID {
	if f.trouble != "" {
		return runID{}
	}
	return runID{f.header.Version, f.header.Ranks, f.header.Run}
}

// refresh catches up with the file's header and size.
func (f *nodeFile) refresh(mayMap bool) {
	before, info, wasRead := f.run(), f.info, f.image != nil
	f.trouble = f.load(mayMap)
	f.replaced = wasRead && (f.run() != before || !os.SameFile(info, f.info))
	if f.replaced {
		f.image, f.streams = nil, nil
		f.trouble = f.load(mayMap)
	}
}

func (f *nodeFile) load(mayMap bool) (trouble string) {
	f.blank = false
	file, err := os.Open(f.path)
	if err != nil {
		_, notLink := os.Readlink(f.path)
		f.gone = errors.Is(err, fs.ErrNotExist) && notLink != nil
		return cannotRead(err)
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, nodeHeaderSize)
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return cannotRead(err)
	}
	// After the header, so that a file that it calls finished has its final size.
	if f.info, err = file.Stat(); err != nil {
		return cannotRead(err)
	}
	if trouble := f.decodeHeader(head[:n]); trouble != "" {
		return trouble
	}
	size := int(f.info.Size())
	if !f.image.isMapped() || size > len(f.image.bytes) {
		if f.image, err = loadImage(file, size, mayMap); err != nil {
			return cannotRead(err)
		}
	}
	if f.bytes = f.image.bytes[:min(size, len(f.image.bytes))]; f.version1 == nil && len(f.bytes) < nodeHeaderSize+entrySize*int(f.header.Entries) {
		return cutBeforeCalls
	}
	return ""
}

const (
	cutBeforeCalls = "is cut short before its first call"
	invalidHeader  = "has no valid header"
)

func cannotRead(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return "cannot be read (" + err.Error() + ")"
}

func (f *nodeFile) decodeHeader(head []byte) (trouble string) {
	f.blank = len(head) == 0 || len(head) >= version1HeaderSize && [8]byte(head) == [8]byte{}
	var old version1Header
	_, err := binary.Decode(head, binary.LittleEndian, &old)
	if f.version1 = nil; old.Version == 1 {
		f.header, f.version1 = old.upgrade(f.info.Size())
	} else {
		_, err = binary.Decode(head, binary.LittleEndian, &f.header)
	}
	switch {
	case err != nil:
		return cutBeforeCalls
	case !f.header.plausible() || f.id.last >= int(f.header.Ranks) || int(f.header.Entries) > f.id.last-f.id.first+1,
		f.version1 != nil && (f.id.first != f.id.last || int(f.version1.rank) != f.id.first || int(f.version1.lane) != f.id.lane),
		f.version1 == nil && f.id.lane > 0:
		return invalidHeader
	}
	f.host = string(bytes.TrimRight(f.header.Host[:], "\x00"))
	return ""
}

func (f *nodeFile) entry(i int) entry {
	if f.version1 != nil {
		return entry{rank: f.version1.rank}
	}
	return decodeEntry(f.bytes[nodeHeaderSize+entrySize*i:])
}

// openStreams makes the streams of the ranks [first, end), which go on from those of the last snapshot.
func (f *nodeFile) openStreams(first, end int) {
	if f.streams != nil {
		f.streams = slices.Clone(f.streams)
		return
	}
	lo, hi := 0, int(f.header.Entries)
	if first > f.id.first || end <= f.id.last {
		find := func(rank int) int {
			return sort.Search(int(f.header.Entries), func(i int) bool { return int(f.entry(i).rank) >= rank })
		}
		lo, hi = find(first), find(end)
	}
	f.firstEntry, f.streams = lo, make([]Stream, max(hi-lo, 0))
	for i := range f.streams {
		f.streams[i] = newStream(int(f.entry(lo+i).rank), f.id.lane, f.host)
	}
}

// streamAt returns the header at an offset and where its records begin, or false if the file ends before that.
func (f *nodeFile) streamAt(offset uint64) (h streamHeader, begin uint64, ok bool) {
	if f.version1 != nil {
		return *f.version1, version1HeaderSize, len(f.bytes) >= version1HeaderSize
	}
	if offset > uint64(len(f.bytes)-streamHeaderSize) {
		return h, 0, false
	}
	return decodeStreamHeader(f.bytes[offset:]), offset + streamHeaderSize, true
}

// readRank brings all lanes of the i-th of f.streams up to date.
func (f *nodeFile) readRank(scanner *scanner, i int) {
	s, e := &f.streams[i], f.entry(f.firstEntry+i)
	if e.stream == 0 && f.version1 == nil {
		if e.flags&flagFailed != 0 {
			s.setUnread(failed)
		} else {
			s.setUnread(notBegun)
		}
		return
	}
	// Lanes only lead on through the file, so that damage cannot make a circle of them.
	for offset := e.stream; ; s = s.nextLane {
		next := f.readStream(scanner, s, offset)
		if next <= offset {
			if s.nextLane != nil {
				s.state, s.nextLane = overwritten, nil
			}
			return
		}
		lane := newStream(s.Rank, s.Lane+1, s.Host)
		if s.nextLane != nil {
			lane = *s.nextLane
		}
		s.nextLane, offset = &lane, next
	}
}

func (f *nodeFile) readStream(scanner *scanner, s *Stream, offset uint64) (nextLane uint64) {
	h, begin, ok := f.streamAt(offset)
	switch {
	case !ok:
		s.setUnread(f.beyondEnd())
		return 0
	case !h.plausible() || int(h.rank) != s.Rank || int(h.lane) != s.Lane || h.end < begin:
		s.setUnread(damaged)
		return 0
	}
	end := min(h.end, uint64(len(f.bytes)))
	if len(s.data) > 0 && (h.base != s.base || int(end-begin) < len(s.data)) {
		s.state = overwritten
		return 0
	}
	whole := scanner.scan(s, f.bytes[begin:end])
	s.image, s.base, s.clock, s.open, s.alive = f.image, h.base, f.header.clock(h.base), nil, 0
	switch {
	case end < h.end:
		s.state = f.beyondEnd()
	case !whole || h.flags&flagFinished != 0 && h.seal != h.end:
		s.state = damaged
	case h.flags&flagFailed != 0:
		s.state = failed
	case h.flags&flagFinished != 0:
		s.state = finished
	default:
		s.state = running
		if since := f.header.Alive - h.base; f.header.Alive != 0 && s.Lane == 0 && since > 0 && since < maxTime {
			s.alive = since
		}
	}
	isSound := end == h.end && (s.state == running || s.state == finished)
	if isSound && h.openFunction > 0 && int(h.openFunction) <= len(s.functions.definitions) && h.openStart >= s.last {
		s.open = &openCall{h.openStart, h.openFunction - 1}
	}
	return h.nextLane
}

// setUnread gives the reason why a stream has no header. If it had one before, the file has changed.
func (s *Stream) setUnread(reason streamState) {
	if s.state = reason; s.image != nil {
		s.state = overwritten
	}
}

// latestInfo has the file's final time, even if its ranks finished while they were being read.
func (f *nodeFile) latestInfo() fs.FileInfo {
	if now, err := os.Stat(f.path); err == nil && os.SameFile(now, f.info) {
		return now
	}
	return f.info
}

// beyondEnd is the state of a stream that goes on past the bytes at hand.
func (f *nodeFile) beyondEnd() streamState {
	if now, err := os.Stat(f.path); err == nil && now.Size() > int64(len(f.bytes)) {
		return running
	}
	return cutShort
}
