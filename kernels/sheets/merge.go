package sheets

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
)

// Stack is the sheets of one partial picture in pieces, each below the one before.
type Stack []List

// Len returns the number of sheets.
func (s Stack) Len() (n int) {
	for i := range s {
		n += len(s[i].Sheets)
	}
	return n
}

// rows returns the pieces that have any sheets in rows y0 up to y1, cut to those.
func (s Stack) rows(y0, y1 int) (cut Stack) {
	for i := range s {
		if l := s[i].Rows(y0, y1); len(l.Sheets) > 0 {
			cut = append(cut, l)
		}
	}
	return cut
}

// Cover returns a rectangle that holds all the sheets, given the picture's width.
func (s Stack) Cover(width int) (r kernels.Rect) {
	for i := range s {
		if all := s[i].Sheets; len(all) > 0 {
			_, top := all[0].pixel()
			_, bottom := all[len(all)-1].pixel()
			r = r.Union(kernels.Rect{Y0: top, X1: width, Y1: bottom + 1})
		}
	}
	return r
}

// rowsAtOnce is how many rows a thread takes at a time.
const rowsAtOnce = 16

// eachBand is [parallel.Do] over the rows of r.
func eachBand(ctx context.Context, threads int, r kernels.Rect, do func(band, y0, y1 int)) error {
	return parallel.Do(ctx, threads, (r.Height()+rowsAtOnce-1)/rowsAtOnce, func(_, i int) {
		do(i, r.Y0+i*rowsAtOnce, min(r.Y0+(i+1)*rowsAtOnce, r.Y1))
	})
}

// Join sorts the lists of some tiles into dst, which has room for just those. The tiles lie in r, in reading order.
func Join(ctx context.Context, threads int, dst []Sheet, r kernels.Rect, tiles Stack) error {
	return eachBand(ctx, threads, r, func(_, y0, y1 int) {
		band, rest := tiles.rows(y0, y1), dst[tiles.above(y0):]
		for y := y0; y < y1; y++ {
			for i := range band {
				n := copy(rest, band[i].Sheets[:find(band[i].Sheets, 0, y+1)])
				rest, band[i].Sheets = rest[n:], band[i].Sheets[n:]
			}
		}
	})
}

// above counts the sheets above a row.
func (s Stack) above(y int) (n int) {
	for i := range s {
		n += find(s[i].Sheets, 0, y)
	}
	return n
}

// Merge sorts any lists into the memory of dst, which has room for them all, and leaves out the sheets that others hide.
func Merge(ctx context.Context, threads int, dst []Sheet, lists Stack) (List, error) {
	r := lists.Cover(1)
	if r.Empty() {
		return List{}, ctx.Err()
	}
	bands := make([][]Sheet, r.Height()/rowsAtOnce+1)
	err := eachBand(ctx, threads, r, func(band, y0, y1 int) {
		at := lists.above(y0)
		bands[band] = lists.rows(y0, y1).mergeTo(dst[at:at])
	})
	used := 0
	for _, band := range bands {
		if len(band) > 0 && &band[0] != &dst[used] {
			copy(dst[used:], band)
		}
		used += len(band)
	}
	return List{dst[:used], lists.rows(r.Y0, r.Y1)[0].Opacities}, err
}

// mergeTo appends the sheets that show. It uses the lists up, and none may be blank.
func (s Stack) mergeTo(dst []Sheet) []Sheet {
	for len(s) > 0 {
		pixel, first, opacities := s[0].Sheets[0].Place>>32, len(dst), s[0].Opacities
		for i := range s {
			pixel = min(pixel, s[i].Sheets[0].Place>>32)
		}
		for i := len(s) - 1; i >= 0; i-- {
			if rest := s[i].Sheets; rest[0].Place>>32 == pixel {
				ray := firstRay(rest)
				dst = append(dst, ray...)
				mergeRay(dst[first:], ray)
				if s[i].Sheets = rest[len(ray):]; len(ray) == len(rest) {
					s = slices.Delete(s, i, i+1)
				}
			}
		}
		count, _ := opacities.shown(dst[first:])
		dst = dst[:first+count]
	}
	return dst
}

// mergeRay sorts a ray that is some sheets in order, followed by a copy of others in order.
func mergeRay(ray, others []Sheet) {
	for own := len(ray) - len(others); own > 0 && len(others) > 0; {
		if last := len(others) - 1; others[last].before(ray[own-1]) {
			ray[own+last] = ray[own-1]
			if own--; own == 0 {
				copy(ray, others)
			}
		} else {
			ray[own+last], others = others[last], others[:last]
		}
	}
}
