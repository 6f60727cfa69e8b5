package codec

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

type padded struct {
	A byte
	B float64
}

type everything struct {
	Flag    bool
	Text    string
	Fixed   [3]padded
	Names   [2]string
	Bytes   []byte
	Points  []padded
	Rows    [][]float32
	Nothing []struct{}
	Index   map[string][]int16
	Maybe   *struct{ Inner []uint64 }
}

func compile[T any](t rapid.TB) *Codec {
	c, err := Compile(reflect.TypeFor[T](), func(reflect.Type) *Codec { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func encode[T any](c *Codec, value T, inline int) Encoder {
	e := Encoder{Inline: inline}
	c.Encode(&e, unsafe.Pointer(&value))
	return e
}

func TestValuesComeBackEqual(t *testing.T) {
	c, values := compile[everything](t), rapid.Make[everything]()
	for seed := range 300 {
		want, got := values.Example(seed), everything{}
		e := encode(c, want, []int{0, 16, 1 << 20}[seed%3])
		d := Decoder{Head: e.Head, Arrays: e.Arrays}
		if c.Decode(&d, unsafe.Pointer(&got)); !reflect.DeepEqual(got, want) || len(d.Rest())+len(d.Arrays) > 0 {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
		if again := encode(c, got, e.Inline); !bytes.Equal(again.Head, e.Head) {
			t.Fatalf("seed %d: equal values encode differently", seed)
		}
	}
}

func TestLargeSlicesAreLiftedWithoutACopy(t *testing.T) {
	value := everything{Bytes: make([]byte, 16), Rows: [][]float32{make([]float32, 5)}}
	e := encode(compile[everything](t), value, 16)
	if len(e.Arrays) != 1 || len(e.Arrays[0]) != 20 || unsafe.Pointer(&e.Arrays[0][0]) != unsafe.Pointer(&value.Rows[0][0]) {
		t.Errorf("the arrays are %v", e.Arrays)
	}
}

type link struct {
	Next  *link
	Local func() `promise:"-"`
}

func TestAValueThatContainsItselfIsRefused(t *testing.T) {
	c, ring := compile[link](t), link{Next: &link{}}
	if e := encode(c, ring, 0); e.Err != nil {
		t.Error(e.Err)
	}
	ring.Next.Next = &ring
	if e := encode(c, ring, 0); !errors.Is(e.Err, errTooDeep) {
		t.Errorf("the error is %v", e.Err)
	}
}
