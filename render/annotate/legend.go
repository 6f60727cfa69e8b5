package annotate

import (
	"fmt"
	"image"
	"slices"

	"github.com/oriel-hpc/oriel/render"
)

// The layout of a legend, in ems. It has room for legendRows below its title.
const (
	swatchGap   = 0.35 // before its name
	legendGap   = 1.1  // after that
	legendPitch = 1.1
	legendRows  = 2
	longestName = 14.0
)

// legend names each category beside its colour, in rows that are centred on an area. It counts those that do not fit.
func (s sheet) legend(bar ColorBar, area image.Rectangle, width float64) {
	size, side := labelSize*s.em, area.Dy()
	names, lengths := make([]string, len(bar.Categories)), make([]float64, len(bar.Categories))
	for i, category := range bar.Categories {
		names[i] = s.Fit(category.Label, size, min(longestName*s.em, width-2*s.em))
		lengths[i] = float64(side) + (swatchGap+legendGap)*s.em + s.Width(names[i], size)
	}
	for row, first := 0, 0; first < len(names) && row < legendRows; row++ {
		room, rest := width+legendGap*s.em, ""
		count, length := fitting(lengths[first:], room)
		if row == legendRows-1 && first+count < len(names) {
			more := func() string { return fmt.Sprintf("and %d more", len(names)-first-count) }
			count, length = fitting(lengths[first:], room-s.Width(more(), size)-s.em)
			rest = more()
		} else if row == 0 && count < len(names) { // two rows look best if they are about as long
			all, total := fitting(lengths, 2*room)
			if even, evenLength := fitting(lengths, total/2+slices.Max(lengths)); all == len(names) && even < count {
				count, length = even, evenLength
			}
		}
		x := float64(area.Min.X+area.Max.X)/2 - (length-legendGap*s.em+s.Width(rest, size))/2
		top := area.Min.Y + int(float64(row)*legendPitch*s.em)
		middle := float64(top) + float64(side)/2
		for i := first; i < first+count; i, x = i+1, x+lengths[i] {
			swatch := image.Rect(int(x), top, int(x)+side, top+side)
			s.Fill(swatch.Inset(-s.rule), s.ink)
			s.Fill(swatch, Colour(render.ColorAt(bar.Colors, bar.Categories[i].Value, false)))
			s.Text(names[i], size, pt(x+float64(side)+swatchGap*s.em, middle), Left, s.ink)
		}
		if first += count; rest != "" {
			s.Text(rest, size, pt(x, middle), Left, s.ink)
		}
	}
}

// fitting returns how many of the first lengths fit in some room, which is at least one, and their sum.
func fitting(lengths []float64, room float64) (count int, sum float64) {
	for ; count < len(lengths) && (count == 0 || sum+lengths[count] <= room); count++ {
		sum += lengths[count]
	}
	return count, sum
}
