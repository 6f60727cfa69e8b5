package bulk

import "unsafe"

// Strip is the most columns that [Transpose] takes.
const Strip = 8

// Transpose copies some columns of src, whose rows lie srcPitch apart, to rows of dst that lie dstPitch apart.
func Transpose[T any](dst []T, dstPitch int, src []T, srcPitch, rows, columns int) {
	done, size := 0, int(unsafe.Sizeof(*new(T)))
	if vectors && size == 4 && columns == Strip && rows >= Strip {
		done = rows - rows%Strip
		_, _ = dst[(Strip-1)*dstPitch+done-1], src[(done-1)*srcPitch+Strip-1]
		transposeFloat32((*float32)(unsafe.Pointer(&dst[0])), size*dstPitch, (*float32)(unsafe.Pointer(&src[0])), size*srcPitch, done)
	}
	for column := 0; column < columns && done < rows; column++ {
		to, from := dst[column*dstPitch:][done:rows], done*srcPitch+column
		for i := range to {
			to[i], from = src[from], from+srcPitch
		}
	}
}
