package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// A streamFile is what has been read of one file.
type streamFile struct {
	id       streamID
	info     fs.FileInfo
	header   header
	scanner  *scanner // nil until the header is good
	mapping  []byte
	trouble  string // follows the file's name in a sentence
	replaced bool   // by another run's
	gone     bool   // since the folder was listed, as when a new recording clears it
}

// blank tells whether the file is as a rank leaves it between making it and writing its header.
func (s *streamFile) blank() bool {
	return s.info != nil && (s.info.Size() == 0 || s.info.Size() >= headerSize && s.header == header{})
}

func (s *streamFile) update(dir string, mayMap bool) {
	path := filepath.Join(dir, s.id.fileName())
	file, err := os.Open(path)
	if err != nil {
		_, notLink := os.Readlink(path)
		s.gone = errors.Is(err, fs.ErrNotExist) && notLink != nil
		s.info, s.replaced = nil, s.scanner != nil
		s.trouble = "cannot be read (" + errors.Unwrap(err).Error() + ")"
		return
	}
	defer func() { _ = file.Close() }()
	s.trouble = s.readHeader(file)
	// After the header, so that a file that it calls finished has its final size and time.
	if s.info, err = file.Stat(); s.trouble != "" || s.replaced {
		return
	}
	data, size := s.scanner.data, int64(0)
	if err == nil {
		size = s.info.Size()
		data, err = s.readRecords(file, size, mayMap)
	}
	whole := s.scanner.scan(data)
	switch {
	case err != nil:
		s.trouble = "cannot be read (" + err.Error() + ")"
	case uint64(len(data)) < s.header.Length:
		s.trouble = "is cut short, and the later calls are missing"
	case !whole || s.header.Flags&flagFinished != 0 && uint64(size-headerSize) > s.header.Length:
		s.trouble = "is damaged, and the calls after the damage are missing"
	case s.header.Flags&flagFailed != 0:
		s.trouble = "ends where the rank could write no more (was the disk full?)"
	}
	if s.mapping != nil {
		// Only a hint: the pages stay cached, and count against this process again when it uses them.
		_ = unix.Madvise(s.mapping, unix.MADV_DONTNEED)
	}
}

func (s *streamFile) readHeader(file *os.File) (trouble string) {
	var h header
	if binary.Read(file, binary.LittleEndian, &h) != nil {
		s.replaced = s.scanner != nil
		return "is cut short before its first call"
	}
	s.replaced = s.scanner != nil && (h.Ranks != s.header.Ranks || s.header.Length > 0 && h.Base != s.header.Base || h.Length < s.header.Length)
	s.header = h
	if !h.plausible() || h.Version > Version || (streamID{int(h.Rank), int(h.Lane)}) != s.id {
		return "has no valid header"
	}
	if s.scanner == nil {
		s.scanner = newScanner(s.id[0], s.id[1], int(h.Ranks))
		s.scanner.Host = string(bytes.TrimRight(h.Host[:], "\x00"))
	}
	return ""
}

// readRecords returns all records that the header counts and the file holds.
func (s *streamFile) readRecords(file *os.File, size int64, mayMap bool) (data []byte, err error) {
	data = s.scanner.data
	length := int(min(s.header.Length, uint64(max(size-headerSize, 0))))
	if mayMap && length >= leastMapped {
		if s.mapping, err = unix.Mmap(int(file.Fd()), 0, headerSize+length, unix.PROT_READ, unix.MAP_SHARED); err != nil {
			return data, err
		}
		return s.mapping[headerSize:], nil
	}
	have := len(data)
	if length <= have {
		return data, nil
	}
	data = slices.Grow(data, length-have)[:length]
	n, err := file.ReadAt(data[have:], int64(headerSize+have))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:have+n], err
}

func (s *streamFile) stream(catalog *Catalog) *Stream {
	stream, h := s.scanner.snapshot(catalog), &s.header
	stream.clock, stream.alive = h.clock(), h.heartbeat()
	if s.trouble == "" && h.OpenFunction > 0 && int(h.OpenFunction) <= len(stream.functions) && h.OpenStart >= stream.last {
		stream.open = &Call{Start: h.OpenStart, Function: stream.functions[h.OpenFunction-1]}
	}
	return stream
}
