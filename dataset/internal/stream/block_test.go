package stream

import (
	"bytes"
	"compress/zlib"
	standard "hash/adler32"
	"math/rand/v2"
	"testing"
)

const largestBlock = 1 << 20

func TestAdler32AgreesWithTheStandardOne(t *testing.T) {
	noise := make([]byte, largestBlock)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // cannot fail
	for _, data := range [][]byte{noise, bytes.Repeat([]byte{255}, largestBlock)} {
		for _, n := range []int{0, 1, 127, 128, 129, 1000, 32 << 10, largestBlock - 1, largestBlock} {
			if got, want := adlerSum(data[:n]), standard.Checksum(data[:n]); got != want {
				t.Errorf("%d bytes give %#x, want %#x", n, got, want)
			}
		}
	}
}

func TestInflateRefusesEveryDamagedBlock(t *testing.T) {
	want := bytes.Repeat([]byte("pressure and density "), 30)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	if _, err := w.Write(want); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	got := make([]byte, len(want))
	if err := UnpackZlib(got, packed.Bytes()); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("a whole block gives %q, %v", got, err)
	}
	for i := range packed.Len() {
		damaged := bytes.Clone(packed.Bytes())
		if UnpackZlib(got, damaged[:i]) == nil {
			t.Errorf("the first %d bytes are accepted", i)
		}
		if damaged[i] ^= 0xff; UnpackZlib(got, damaged) == nil {
			t.Errorf("a changed byte %d is accepted", i)
		}
	}
}
