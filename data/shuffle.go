package data

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// Shuffle is a [Post] for values of any type that a task could take. It sorts them into numbered bins, of which a part
// works through one at a time. Only one shuffle or post of a [Mail] may have letters waiting to be delivered.
type Shuffle[T any] struct {
	post  *Post[binLabel[T]]
	codec *codec.Codec
}

// Bin is where a value goes: a part, and a number that tells the bin from that part's others.
type Bin struct{ Part, Number int }

// binLabel has the value's type, so that shuffles of other types leave the letter alone.
type binLabel[T any] struct {
	Number int
	From   Bin
}

// NewShuffle registers a shuffle, and so belongs in a package variable.
func NewShuffle[T any](name string) *Shuffle[T] {
	c, err := codec.Compile(reflect.TypeFor[T](), func(reflect.Type) *codec.Codec { return nil })
	if err != nil {
		panic(err)
	}
	return &Shuffle[T]{NewPost[binLabel[T]](name), c}
}

// BinAmong deals numbered bins to so many parts in turn.
func BinAmong(parts, number int) Bin { return Bin{number % parts, number} }

// Send posts a copy of a value, which the receiver is told came from the part's bin of some number. It is safe for concurrent use.
func (s *Shuffle[T]) Send(ctx *promise.Context, m Mail, part Part, from int, to Bin, value *T) error {
	var e codec.Encoder
	if s.codec.Encode(&e, unsafe.Pointer(value)); e.Err != nil {
		return e.Err
	}
	return s.post.Send(ctx, m, part, to.Part, binLabel[T]{to.Number, Bin{part.Index, from}}, packArrays(append(e.Arrays, e.Head)))
}

// packArrays returns the number of arrays, their lengths, and then each from the start of a word.
func packArrays(arrays [][]byte) []byte {
	words := 1 + len(arrays)
	for _, a := range arrays {
		words += (len(a) + 7) / 8
	}
	packed := make([]int, words)
	packed[0], words = len(arrays), 1+len(arrays)
	for i, a := range arrays {
		packed[1+i] = copy(slicex.View[byte](packed[words:]), a)
		words += (len(a) + 7) / 8
	}
	return slicex.View[byte](packed)
}

func unpackArrays(packed []int) (arrays [][]byte) {
	rest := packed[1+packed[0]:]
	for _, length := range packed[1:][:packed[0]] {
		arrays, rest = append(arrays, slicex.View[byte](rest)[:length:length]), rest[(length+7)/8:]
	}
	return arrays
}

// Deliver takes all the values that have been sent to their parts.
func (s *Shuffle[T]) Deliver(ctx context.Context, c *Cluster, m Mail) error {
	return s.post.Deliver(ctx, c, m)
}

// Bins lists the numbers of a part's bins that have anything, in order.
func (s *Shuffle[T]) Bins(m Mail, part Part) (numbers []int) {
	s.post.Take(m, part, func(l binLabel[T]) bool {
		numbers = append(numbers, l.Number)
		return false
	})
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Empty passes the values of one of a part's bins to use, which may keep them, in the order of the senders' numbers.
func (s *Shuffle[T]) Empty(ctx *promise.Context, m Mail, part Part, number int, use func(from Bin, value T) error) error {
	letters := s.post.Take(m, part, func(l binLabel[T]) bool { return l.Number == number })
	defer func() { Free(letters) }()
	slices.SortStableFunc(letters, func(a, b Letter[binLabel[T]]) int { return cmp.Compare(a.Label.From.Number, b.Label.From.Number) })
	for CollectGarbage(ctx); len(letters) > 0; {
		letter := letters[0]
		packed := make([]int, letter.Size()/8)
		_, err := letter.ReadAt(slicex.View[byte](packed), 0)
		letter.Free()
		if letters, err = letters[1:], cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		var value T
		arrays := unpackArrays(packed)
		s.codec.Decode(&codec.Decoder{Head: arrays[len(arrays)-1], Arrays: arrays}, unsafe.Pointer(&value))
		if err := use(letter.Label.From, value); err != nil {
			return err
		}
	}
	return nil
}
