package bulk

import "testing"

func TestTransposeTouchesOnlyItsRows(t *testing.T) {
	const dstPitch, srcPitch = 41, 11
	src := make([]int32, dstPitch*srcPitch)
	for i := range src {
		src[i] = int32(i + 1)
	}
	for rows := range dstPitch {
		for columns := range Strip + 1 {
			dst := make([]int32, (Strip+1)*dstPitch)
			Transpose(dst, dstPitch, src, srcPitch, rows, columns)
			for at, got := range dst {
				var want int32
				if column, row := at/dstPitch, at%dstPitch; column < columns && row < rows {
					want = src[row*srcPitch+column]
				}
				if got != want {
					t.Fatalf("of %d rows and %d columns, the place %d has %d and not %d", rows, columns, at, got, want)
				}
			}
		}
	}
}
