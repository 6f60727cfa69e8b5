package encode

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

const longestCode = 15

// code is some bits of a deflate stream, the lowest first.
type code struct{ bits, size uint32 }

func (c code) then(next code) code { return code{c.bits | next.bits<<c.size, c.size + next.size} }

// reversed returns a Huffman code, which is written from its highest bit.
func reversed(value, size uint32) code { return code{bits.Reverse32(value) >> (32 - size), size} }

// huffmanCodes returns the canonical codes of the symbols that occur, of which there must be two or more.
func huffmanCodes(counts *[symbols]uint32) (codes [symbols]code) {
	var used []int
	for symbol, n := range counts {
		if n > 0 {
			used = append(used, symbol)
		}
	}
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	weights := make([]uint32, len(used))
	// Raising the weights of the rarest symbols shortens the longest codes, and costs little.
	for least := uint32(1); ; least *= 2 {
		for i, symbol := range used {
			weights[i] = max(counts[symbol], least)
		}
		if depths := leafDepths(weights); slices.Max(depths) <= longestCode {
			for i, symbol := range used {
				codes[symbol].size = depths[i]
			}
			break
		}
	}
	for size, next := uint32(1), uint32(0); size <= longestCode; size, next = size+1, next<<1 {
		for symbol := range codes {
			if codes[symbol].size == size {
				codes[symbol] = reversed(next, size)
				next++
			}
		}
	}
	return codes
}

// leafDepths returns the depth of each of some ascending weights in their Huffman tree.
func leafDepths(weights []uint32) []uint32 {
	leaves := len(weights)
	nodes, parents := slices.Grow(slices.Clone(weights), leaves), make([]int, 2*leaves-1)
	// The branches are made in ascending order too, so the lightest node is the next leaf or the next branch.
	for leaf, branch := 0, leaves; len(nodes) < len(parents); {
		var sum uint32
		for range 2 {
			lightest := &branch
			if leaf < leaves && (branch == len(nodes) || nodes[leaf] <= nodes[branch]) {
				lightest = &leaf
			}
			sum, parents[*lightest] = sum+nodes[*lightest], len(nodes)
			*lightest++
		}
		nodes = append(nodes, sum)
	}
	depths := make([]uint32, len(nodes))
	for i := len(nodes) - 2; i >= 0; i-- {
		depths[i] = depths[parents[i]] + 1
	}
	return depths[:leaves]
}

// bitWriter holds the bits that belong at an offset of the output. It is passed by value to stay in registers.
type bitWriter struct {
	bits   uint64
	size   uint32
	offset int
}

// add has room for 56 bits between flushes.
func (w bitWriter) add(c code) bitWriter {
	return bitWriter{w.bits | uint64(c.bits)<<(w.size%64), w.size + c.size, w.offset}
}

// flush stores the whole bytes. It needs eight bytes of room.
func (w bitWriter) flush(out []byte) bitWriter {
	binary.LittleEndian.PutUint64(out[w.offset:], w.bits)
	return bitWriter{w.bits >> (w.size & 56), w.size % 8, w.offset + int(w.size/8)}
}
