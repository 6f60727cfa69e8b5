package h5

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

var (
	plainChunk = []byte("aaaaaaaaaaaaaaaaaaaaaaaabbbbbbbb")
	// Debian has no plugins to write these with. The LZ4 filter's has a packed block of 24 bytes, and one that is stored.
	packedChunks = map[int][]byte{
		32000: []byte("\x00a\xe0\x0e\x00\x00b\xa0\x00"),
		32004: []byte("\x00\x00\x00\x00\x00\x00\x00\x20\x00\x00\x00\x18" + "\x00\x00\x00\x0a\x1ea\x01\x00\x50aaaaa" + "\x00\x00\x00\x08bbbbbbbb"),
		32015: zstd.EncodeTo(nil, plainChunk),
	}
)

func TestPluginsChunks(t *testing.T) {
	for number, packed := range packedChunks {
		got, filters := make([]byte, len(plainChunk)), []filter{{Number: number}}
		if err := decodeChunk(got, packed, filters, 0); err != nil || !bytes.Equal(got, plainChunk) {
			t.Errorf("filter %d gives %q, %v", number, got, err)
		}
		if decodeChunk(got, packed[:len(packed)-1], filters, 0) == nil || decodeChunk(got[1:], packed, filters, 0) == nil {
			t.Errorf("filter %d accepts a wrong length", number)
		}
	}
}

// FuzzChunk checks that a chunk which is accepted leaves no byte as it was.
func FuzzChunk(f *testing.F) {
	numbers := slices.Sorted(maps.Keys(compressors))
	for number, packed := range packedChunks {
		f.Add(packed, uint8(slices.Index(numbers, number)), uint8(0b1001))
	}
	f.Fuzz(func(t *testing.T, packed []byte, which, skipped uint8) {
		filters := []filter{{Number: fletcher32}, {Number: shuffle, Settings: []uint32{4}}, {Number: numbers[int(which)%len(numbers)]}, {Number: fletcher32}}
		a, b := make([]byte, len(plainChunk)), bytes.Repeat([]byte{1}, len(plainChunk))
		if decodeChunk(a, packed, filters, uint32(skipped)) == nil && (decodeChunk(b, packed, filters, uint32(skipped)) != nil || !bytes.Equal(a, b)) {
			t.Errorf("it gives %q, and then %q", a, b)
		}
	})
}
