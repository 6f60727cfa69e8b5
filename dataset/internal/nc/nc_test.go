package nc

import (
	"bytes"
	"testing"
)

func TestHyperslabsCoverARun(t *testing.T) {
	shape := []int{3, 4, 5}
	for first := range 60 {
		for end := first + 1; end <= 60; end++ {
			start, count, values := hyperslab(shape, first, end-first)
			last := ((start[0]+count[0]-1)*4+start[1]+count[1]-1)*5 + start[2] + count[2] - 1
			if (start[0]*4+start[1])*5+start[2] != first || count[0]*count[1]*count[2] != values || last != first+values-1 || values < 1 || last >= end {
				t.Fatalf("the values from %d to %d start with %v from %v", first, end, count, start)
			}
		}
	}
}

func FuzzClassicHeader(f *testing.F) {
	const one, none, name = "\x00\x00\x00\x01", "\x00\x00\x00\x00", "\x00\x00\x00\x01x\x00\x00\x00"
	f.Add([]byte("CDF\x01" + one + "\x00\x00\x00\x0a" + one + name + none + none + none +
		"\x00\x00\x00\x0b" + one + name + one + none + none + none + one + "\x00\x00\x00\x04\x00\x00\x00\x50" + one))
	f.Fuzz(func(t *testing.T, content []byte) {
		size := int64(len(content))
		l, err := parseLayout(bytes.NewReader(content), size)
		if err != nil || l == nil || l.check(size) != nil {
			return
		}
		for _, e := range l.variables {
			if e.begin < 0 || e.bytes <= 0 || (!e.inRecords || l.records > 0) && e.begin+e.bytes > size {
				t.Errorf("%+v is accepted in %d bytes", e, size)
			}
		}
	})
}
