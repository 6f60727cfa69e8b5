package stream

import "encoding/binary"

// Unshuffle gathers values of a size from src, which holds the first bytes of them all, then the second, and so on.
func Unshuffle(dst, src []byte, size int) {
	count, done := len(src)/size, 0
	switch size {
	case 4:
		done = unshuffle4(dst, src, count)
	case 8:
		done = unshuffle8(dst, src, count)
	}
	for i := done; i < count; i++ {
		for k := range size {
			dst[i*size+k] = src[k*count+i]
		}
	}
	copy(dst[count*size:], src[count*size:])
}

// exchange swaps the odd fields of a with the even fields of b. Rounds of it transpose a square of bytes.
func exchange(a, b uint64, width uint, even uint64) (uint64, uint64) {
	change := (a>>width ^ b) & even
	return a ^ change<<width, b ^ change
}

const evenBytes, evenPairs, lowHalf = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0xffffffff

// transpose4 takes eight bytes of each of four planes, and returns values 0 and 4, 1 and 5, 2 and 6, and 3 and 7.
func transpose4(a, b, c, d uint64) (_, _, _, _ uint64) {
	a, b = exchange(a, b, 8, evenBytes)
	c, d = exchange(c, d, 8, evenBytes)
	a, c = exchange(a, c, 16, evenPairs)
	b, d = exchange(b, d, 16, evenPairs)
	return a, b, c, d
}

func wordAt(plane []byte, at int) uint64 { return binary.LittleEndian.Uint64(plane[at : at+8 : at+8]) }

func unshuffle4(dst, src []byte, count int) (done int) {
	for ; done+8 <= count; done += 8 {
		a, b, c, d := transpose4(wordAt(src, done), wordAt(src, count+done), wordAt(src, 2*count+done), wordAt(src, 3*count+done))
		a, b = exchange(a, b, 32, lowHalf)
		c, d = exchange(c, d, 32, lowHalf)
		out := (*[32]byte)(dst[4*done:])
		binary.LittleEndian.PutUint64(out[0:], a)
		binary.LittleEndian.PutUint64(out[8:], c)
		binary.LittleEndian.PutUint64(out[16:], b)
		binary.LittleEndian.PutUint64(out[24:], d)
	}
	return done
}

func unshuffle8(dst, src []byte, count int) (done int) {
	for ; done+8 <= count; done += 8 {
		a, b, c, d := transpose4(wordAt(src, done), wordAt(src, count+done), wordAt(src, 2*count+done), wordAt(src, 3*count+done))
		e, f, g, h := transpose4(wordAt(src, 4*count+done), wordAt(src, 5*count+done), wordAt(src, 6*count+done), wordAt(src, 7*count+done))
		out := (*[64]byte)(dst[8*done:])
		put := func(at int, low, high uint64) {
			low, high = exchange(low, high, 32, lowHalf)
			binary.LittleEndian.PutUint64(out[at:], low)
			binary.LittleEndian.PutUint64(out[at+32:], high)
		}
		put(0, a, e)
		put(8, b, f)
		put(16, c, g)
		put(24, d, h)
	}
	return done
}
