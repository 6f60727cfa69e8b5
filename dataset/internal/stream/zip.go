package stream

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
)

// ZipMember returns the bytes of a file in the zip archive that s is. Its reader must still be open.
func (s Source) ZipMember(f *zip.File) (Source, error) {
	const encrypted = 1
	offset, err := f.DataOffset()
	packed, size := int64(f.CompressedSize64), int64(f.UncompressedSize64)
	switch {
	case err != nil || offset < 0 || packed < 0 || size < 0 || packed > s.Size-offset || size/Gzip.Ratio > packed:
		return s, fmt.Errorf("the archive is truncated or corrupt: %s does not lie within it", f.Name)
	case f.Flags&encrypted != 0 || f.Method != zip.Store && f.Method != zip.Deflate:
		return s, fmt.Errorf("%s is encrypted, or compressed by method %d; only stored and deflated members are supported", f.Name, f.Method)
	case f.Method == zip.Store:
		return s.Section(offset, packed), nil
	}
	// With a header and a trailer round it, a member is a gzip stream, which has checkpoints and is checked at its end.
	header := []byte{GzipMagic[0], GzipMagic[1], 8, 0, 0, 0, 0, 0, 0, 0}
	trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, f.CRC32), uint32(size))
	framed := s.Section(offset, packed).Wrap(int64(len(header)+len(trailer))+packed, func(r io.ReaderAt) io.ReaderAt {
		return joined{io.NewSectionReader(bytes.NewReader(header), 0, int64(len(header))), io.NewSectionReader(r, 0, packed), io.NewSectionReader(bytes.NewReader(trailer), 0, int64(len(trailer)))}
	})
	return framed.InflateTo(Gzip, size), nil
}

// joined reads some sections as one.
type joined []*io.SectionReader

func (j joined) ReadAt(p []byte, offset int64) (n int, err error) {
	for _, section := range j {
		if offset < section.Size() && n < len(p) {
			some := p[n:][:min(int64(len(p)-n), section.Size()-offset)]
			if err := ReadFull(section, some, offset); err != nil {
				return n, err
			}
			n += len(some)
		}
		offset = max(0, offset-section.Size())
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
