package bulk

import "unsafe"

// Prefetch starts bringing the beginnings of some rows into the cache, and does not wait for them. Each row has width
// values. Rows that lie outside the values do no harm.
//
// Plain loads would block the processor once a few were waiting, while this keeps dozens on their way.
func Prefetch[T any](values []T, width int, rows []int32) {
	if vectors && len(rows) > 0 && len(values) > 0 {
		prefetchRows((*byte)(unsafe.Pointer(&values[0])), width*int(unsafe.Sizeof(values[0])), &rows[0], len(rows))
	}
}
