package stream

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/oriel-hpc/oriel/dataset"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// metered is stored bytes that count how many of them are read.
type metered struct {
	content []byte
	read    atomic.Int64
}

func (m *metered) ReadAt(p []byte, offset int64) (int, error) {
	n, err := bytes.NewReader(m.content).ReadAt(p, offset)
	m.read.Add(int64(n))
	return n, err
}

func (*metered) Close() error { return nil }

func (m *metered) source() Source {
	return Source{Path: "metered", Size: int64(len(m.content)), Open: func() (dataset.Bytes, error) { return m, nil }}
}

// passes returns how many times over the content has been read since the last call.
func (m *metered) passes() float64 { return float64(m.read.Swap(0)) / float64(len(m.content)) }

// plainBytes mixes noise, runs of one byte, and repeats from near and far, so that a codec uses all its means.
func plainBytes(size int) []byte {
	r := rand.New(rand.NewPCG(1, 2))
	out := make([]byte, 1, size+1000)
	for len(out) < size {
		noise, back := r.IntN(2) == 0, 1+r.IntN(min(len(out), 1<<r.IntN(17)))
		for range r.IntN(1 << r.IntN(10)) {
			if noise {
				out = append(out, byte(r.IntN(256)))
			} else {
				out = append(out, out[len(out)-back])
			}
		}
	}
	return out[:size]
}

func pack(plain []byte, writer func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := writer(&out)
	must(w.Write(plain))
	must(0, w.Close())
	return out.Bytes()
}

func gzipped(plain []byte) []byte {
	return pack(plain, func(w io.Writer) io.WriteCloser { return must(gzip.NewWriterLevel(w, gzip.BestSpeed)) })
}

func zlibbed(plain []byte) []byte {
	return pack(plain, func(w io.Writer) io.WriteCloser { return must(zlib.NewWriterLevel(w, zlib.BestSpeed)) })
}

func inLines(text string) []byte {
	return bytes.Join(slices.Collect(slices.Chunk([]byte(text), 75)), []byte("\r\n  "))
}

type encoding struct {
	// size is the bytes to test with, which are few where encoding them is slow.
	size   int
	encode func(plain []byte) []byte
	decode func(Source) Source
	// forwardOnly says that the decoder cannot be resumed at a place that it has passed.
	forwardOnly bool
}

func inflating(codec Codec) func(Source) Source {
	return func(s Source) Source { return s.Inflate(codec) }
}

var encodings = map[string]encoding{
	"gzip": {size: 24 << 20, encode: gzipped, decode: inflating(Gzip)},
	"zlib": {size: 24 << 20, encode: zlibbed, decode: inflating(Zlib)},
	"gzip in members, as bgzip writes": {size: 24 << 20, decode: inflating(Gzip), encode: func(plain []byte) (out []byte) {
		for member := range slices.Chunk(plain, 65280) {
			out = append(out, gzipped(member)...)
		}
		return append(out, gzipped(nil)...)
	}},
	"LZ4": {size: 24 << 20, forwardOnly: true, decode: inflating(LZ4), encode: func(plain []byte) []byte {
		out := make([]byte, lz4.CompressBlockBound(len(plain)))
		return out[:must(lz4.CompressBlock(plain, out, nil))]
	}},
	"LZMA": {size: 1 << 20, forwardOnly: true, decode: inflating(LZMA), encode: func(plain []byte) []byte {
		return pack(plain, func(w io.Writer) io.WriteCloser { return must(xz.WriterConfig{DictCap: 1 << 16}.NewWriter(w)) })
	}},
	"base64 in lines": {
		size:   4 << 20,
		encode: func(plain []byte) []byte { return inLines(base64.StdEncoding.EncodeToString(plain)) },
		decode: func(s Source) Source { return s.WithoutSpace(s.Size).Base64() },
	},
	"hex in lines": {
		size:   4 << 20,
		encode: func(plain []byte) []byte { return inLines(hex.EncodeToString(plain)) },
		decode: func(s Source) Source { return s.WithoutSpace(s.Size).Hex() },
	},
	"numbers": {
		size:   4 << 20,
		decode: func(s Source) Source { return must(s.AllNumbers(dataset.Int32)) },
		encode: func(plain []byte) []byte {
			out := []byte("\ufeff")
			for value := range slices.Chunk(plain, 4) {
				out = fmt.Appendf(out, "%d%s", int32(binary.LittleEndian.Uint32(value)), []string{" ", "\n", " \t"}[value[0]%3])
			}
			return out
		},
	},
}

// checkRange opens a source for one range, as each read of a data set does.
func checkRange(t *testing.T, s Source, plain []byte, from, to int) {
	got := make([]byte, to-from)
	if err := s.With(func(r io.ReaderAt) error { return ReadFull(r, got, int64(from)) }); err != nil || !bytes.Equal(got, plain[from:to]) {
		t.Errorf("the bytes from %d to %d differ: %v", from, to, err)
	}
}

func TestRangesAreRightAndCostTheirShare(t *testing.T) {
	const runs = 32
	all := plainBytes(24 << 20)
	for name, e := range encodings {
		t.Run(name, func(t *testing.T) {
			plain, run := all[:e.size], e.size/runs
			stored := &metered{content: e.encode(plain)}
			// Each run starts a little before the end of the last, as the offsets of cells do.
			// Starting over for each would take 16 passes. Goroutines that overtake each other need a few cursors.
			for goroutines, limit := range map[int]float64{1: 2, 3: 7} {
				s := e.decode(stored.source())
				stored.passes()
				var next atomic.Int64
				var group sync.WaitGroup
				for range goroutines {
					group.Go(func() {
						for i := int(next.Add(1)); i <= runs; i = int(next.Add(1)) {
							checkRange(t, s, plain, max(0, (i-1)*run-8), i*run)
						}
					})
				}
				group.Wait()
				if passes := stored.passes(); passes > limit {
					t.Errorf("%d goroutines read ascending runs in %.1f passes over the file", goroutines, passes)
				}
			}
			s, r := e.decode(stored.source()), rand.New(rand.NewPCG(3, 4))
			checkRange(t, s, plain, e.size-4, e.size)
			stored.passes()
			for i := runs; i > 0 && !e.forwardOnly; i-- {
				checkRange(t, s, plain, (i-1)*run, i*run)
			}
			if passes := stored.passes(); passes > 3 {
				t.Errorf("descending runs are read in %.1f passes over the file", passes)
			}
			must(0, s.With(func(open io.ReaderAt) error {
				s.Open = func() (dataset.Bytes, error) { return wrapped{struct{ io.ReaderAt }{open}, io.NopCloser(nil)}, nil }
				for range 20 {
					from := 4 * r.IntN(e.size/4)
					checkRange(t, s, plain, from, min(e.size, from+4*r.IntN(1<<r.IntN(18))))
				}
				return nil
			}))
		})
	}
}

func TestChecksumsAreVerifiedFromACheckpoint(t *testing.T) {
	plain := plainBytes(6 << 20)
	for _, name := range []string{"gzip", "zlib"} {
		stored := &metered{content: encodings[name].encode(plain)}
		stored.content[len(stored.content)-map[string]int{"gzip": 5, "zlib": 1}[name]]++
		s := encodings[name].decode(stored.source())
		// The first attempt leaves checkpoints, and the second starts at one.
		for _, limit := range []float64{1.1, 0.5} {
			_, err := s.From(int64(len(plain) - 1)).Head(1)
			if passes := stored.passes(); err == nil || !strings.Contains(err.Error(), name+" data is corrupt") || passes > limit {
				t.Errorf("%s gives %v in %.1f passes", name, err, passes)
			}
		}
	}
}

func TestDamagedStreamsAreRefused(t *testing.T) {
	plain := plainBytes(200 << 10)
	for _, name := range []string{"gzip", "zlib", "LZ4", "LZMA"} {
		whole, r := encodings[name].encode(plain), rand.New(rand.NewPCG(5, 6))
		for range 40 {
			cut := &metered{content: whole[:len(whole)/2+r.IntN(len(whole)/2)]}
			if _, err := encodings[name].decode(cut.source()).Head(int64(len(plain))); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%s cut to %d of %d bytes gives %v", name, len(cut.content), len(whole), err)
			}
		}
	}
	before := &metered{content: []byte{0x10, 'a', 2, 0, 0}}
	if _, err := before.source().Inflate(LZ4).Head(5); err == nil || !strings.Contains(err.Error(), "LZ4 data is corrupt") {
		t.Errorf("a match from before the block gives %v", err)
	}
}

func TestProgressStaysWithinItsLimits(t *testing.T) {
	var last identity
	for range 3 * maxStreams {
		last = newIdentity()
		for i := range 2000 {
			last.keep(&checkpoint{offset: int64(i) * firstSpacing})
		}
		for range 5 {
			last.leave(new(cursor))
		}
	}
	recent.Lock()
	idle, checkpoints := 0, 0
	for _, p := range recent.streams {
		idle, checkpoints = idle+len(p.idle), checkpoints+len(p.checkpoints)
	}
	own := last.progress().checkpoints
	if len(recent.streams) > maxStreams || idle > maxIdle || checkpoints > maxCheckpoints {
		t.Errorf("%d streams keep %d cursors and %d checkpoints", len(recent.streams), idle, checkpoints)
	}
	recent.streams = nil
	recent.Unlock()
	// Thinning must leave the checkpoints spread over the whole stream.
	previous := int64(0)
	for _, c := range append(own, &checkpoint{offset: 2000 * firstSpacing}) {
		if c.offset-previous > 16*firstSpacing {
			t.Fatalf("there is no checkpoint from %d to %d", previous, c.offset)
		}
		previous = c.offset
	}
}
