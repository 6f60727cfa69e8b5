package animate

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
)

// A Timeline is a picture of a few ranks, each a row along which time runs: its work, its calls and its waits,
// with the messages between the rows and the critical path through them.
type Timeline struct {
	trace    *trace.Trace
	window   trace.Window // only its times count
	ranks    []int
	filter   *Filter
	colours  []color.NRGBA // by function
	findings *Findings
	detail   *detail
	plot     image.Rectangle
	clock    label
	still    *sheet
	frame    *sheet
}

// NewTimeline draws the times that a view plays, with a row for each of its FewRanks. Without findings it has only work and calls.
func NewTimeline(t *trace.Trace, v View, findings *Findings) (*Timeline, error) {
	if err := v.checkTimeline(t); err != nil {
		return nil, err
	}
	l := &Timeline{trace: t, window: v.Played(t), ranks: v.FewRanks(t), filter: v.Filter(t), findings: findings.about(t)}
	l.window.To = max(l.window.To, l.window.From+1)
	keys := Legend(t)
	for i := range keys {
		keys[i].Colour = subdued(keys[i].Colour)
		if trace.StartsOrEndsMPI(keys[i].Function) {
			keys[i].Seconds = 0 // they are seldom in the picture, so they are the first to leave a short legend
		}
	}
	l.colours, l.detail = coloursOf(keys), l.findings.detailOf(l.ranks)
	l.still = newSheet(image.Pt(v.Width, v.Height), v.fontSize())
	em := int(l.still.em)
	l.plot = image.Rect(5*em, 2*em+em/2, v.Width-em, v.Height-3*em-em/2)
	legend := v.takeLegend(&l.plot)
	fill(l.still.picture, l.plot, field)

	l.clock = l.still.drawHeading(t, "timeline", l.plot.Max.X)
	l.drawTimes()
	isMPI := slices.ContainsFunc(keys, func(key Key) bool { return key.Family != trace.FamilyTask })
	parallel.Each(len(l.ranks), func(row int) { l.drawRow(row, isMPI) })
	note := l.drawMessages()
	l.drawPath()
	l.drawRanks(v.lateMarks(l.findings, t, l.window.From))
	l.drawKey(isMPI, note)
	l.still.drawLegend(legend, keys)
	return l, nil
}

// subdued is a function's colour in a bar, which the critical path and the arrows must stand out from.
func subdued(colour color.NRGBA) color.NRGBA { return mix(field, colour, 0.66) }

func (v View) checkTimeline(t *trace.Trace) error {
	err := v.Check(t)
	if err == nil && len(v.FewRanks(t)) == 0 {
		return fault.Inputf("a timeline has at most %d ranks; choose some, as with --show-ranks 0-15", mostDetailedRanks)
	}
	return err
}

// Picture is the timeline with no moment marked.
func (l *Timeline) Picture() *image.NRGBA { return l.still.picture }

// Plot is the part of the picture that holds the rows, and the times at its sides.
func (l *Timeline) Plot() (area image.Rectangle, from, to int64) {
	return l.plot, l.window.From, l.window.To
}

// Draw returns the picture with a line at a moment. It is reused by the next Draw.
func (l *Timeline) Draw(now, _ int64) *image.NRGBA {
	if l.frame == nil {
		l.frame = newSheet(l.still.picture.Rect.Size(), l.still.em)
	}
	l.frame.copyFrom(l.still)
	if now < l.window.To {
		x := int(l.xOf(now))
		fill(l.frame.picture, image.Rect(x, l.plot.Min.Y, x+max(1, int(l.still.em/8)), l.plot.Max.Y).Intersect(l.plot), chosen)
	}
	l.frame.writeClock(l.clock, min(now, l.window.To), l.window)
	return l.frame.picture
}

func (l *Timeline) xOf(time int64) float64 {
	return float64(l.plot.Min.X) + float64(time-l.window.From)*float64(l.plot.Dx())/float64(l.window.To-l.window.From)
}

func (l *Timeline) timeAt(x int) int64 {
	return l.window.From + int64(float64(x-l.plot.Min.X)*float64(l.window.To-l.window.From)/float64(l.plot.Dx()))
}

func (l *Timeline) rowHeight() float64 { return float64(l.plot.Dy()) / float64(len(l.ranks)) }

// middle is the y of a row's middle, which is that of a pixel too.
func (l *Timeline) middle(row int) float64 {
	return math.Floor(float64(l.plot.Min.Y)+(float64(row)+0.5)*l.rowHeight()) + 0.5
}

// lanesOf returns a rank's streams, with first the one that the report follows.
func (l *Timeline) lanesOf(rank int) []*trace.Stream {
	return slices.SortedStableFunc(slices.Values(l.trace.StreamsOf(rank)), func(a, b *trace.Stream) int { return cmp.Compare(b.Len(), a.Len()) })
}

func (l *Timeline) drawTimes() {
	s, units, unit := l.still, []string{"ns", "µs", "ms", "s"}, 1.0
	for ; len(units) > 1 && float64(l.window.To) >= 1000*unit; units = units[1:] {
		unit *= 1000
	}
	for _, tick := range annotate.LinearTicks(float64(l.window.From)/unit, float64(l.window.To)/unit, max(2, l.plot.Dx()/int(7*s.em))) {
		x := min(max(int(l.xOf(int64(tick.Value*unit))), l.plot.Min.X), l.plot.Max.X-1)
		fill(s.picture, image.Rect(x, l.plot.Min.Y, x+1, l.plot.Max.Y+int(s.em/4)), rule)
		s.write(tick.Label+" "+units[0], annotate.Point{X: float64(x), Y: float64(l.plot.Max.Y) + 0.9*s.em}, annotate.Centre, ink)
	}
}

// drawRanks numbers the late ranks, and then the others at a stride that leaves room.
func (l *Timeline) drawRanks(late []lateMark) {
	s := l.still
	at := func(row int) annotate.Point {
		return annotate.Point{X: float64(l.plot.Min.X) - s.em/2, Y: l.middle(row)}
	}
	for _, mark := range late {
		if row, ok := slices.BinarySearch(l.ranks, mark.rank); ok {
			_ = s.write(fmt.Sprint("late ", mark.rank), at(row), annotate.Right, alert) || s.write(fmt.Sprint(mark.rank), at(row), annotate.Right, alert)
		}
	}
	stride := 1
	for float64(stride)*l.rowHeight() < 1.2*s.em+2 {
		stride *= 2
	}
	for row := 0; row < len(l.ranks); row += stride {
		s.write(fmt.Sprint(l.ranks[row]), at(row), annotate.Right, ink)
	}
}

// drawRow draws a rank's main lane as a bar, which is thin where it waits, and its other lanes in a strip below.
func (l *Timeline) drawRow(row int, isMPI bool) {
	lanes := l.lanesOf(l.ranks[row])
	if len(lanes) == 0 {
		return
	}
	thick, thin, others := l.newStrip(), l.newStrip(), l.newStrip()
	waiting := l.detail.waitsFrom(l.ranks[row], l.window.From)
	workFrom := l.window.From
	if first, ok := firstCall(lanes[0], 0); ok {
		workFrom = first.Start
	}
	// A wait is part of a call, or spans a row of polls and the work between them.
	addUnlessWaiting := func(from, to int64, colour color.NRGBA) (hasWait bool) {
		for len(waiting) > 0 && waiting[0].To <= from {
			waiting = waiting[1:]
		}
		for i := 0; i < len(waiting) && waiting[i].From < to; i++ {
			thick.add(from, waiting[i].From, colour)
			from, hasWait = waiting[i].To, true
		}
		thick.add(from, to, colour)
		return hasWait
	}
	l.eachCall(lanes[0], func(c trace.Call, colour color.NRGBA) {
		if isMPI && addUnlessWaiting(workFrom, c.Start, work) {
			thin.add(workFrom, c.Start, colour)
		} else if isMPI {
			thin.add(workFrom, c.Start, work)
		}
		if !addUnlessWaiting(c.Start, c.End, colour) {
			thick.notice(c, colour)
		}
		thin.addCall(c, colour)
		workFrom = c.End
	})
	for _, lane := range lanes[1:] {
		l.eachCall(lane, others.addCall)
	}
	y, half := int(l.middle(row)), int(min(0.33*l.rowHeight(), l.still.em))
	thick.paint(y-half, y+half+1)
	thin.paint(y-half/8, y+half/8+1)
	others.paint(y+half+1, min(y+half+1+max(half/3, 1), int(float64(l.plot.Min.Y)+float64(row+1)*l.rowHeight())))
}

// eachCall visits the calls of the window and the next one. Those that the view leaves out are dim.
func (l *Timeline) eachCall(s *trace.Stream, visit func(trace.Call, color.NRGBA)) {
	show := func(c trace.Call) {
		if l.filter.Keeps(&c) {
			visit(c, l.colours[c.Function])
		} else {
			visit(c, mix(field, l.colours[c.Function], 0.3))
		}
	}
	for cursor := s.At(l.window.From); cursor.Next(); {
		if show(cursor.Call); cursor.Start > l.window.To {
			return
		}
	}
	if c, ok := s.Unfinished(); ok {
		show(c)
	}
}

// drawMessages draws an arrow for each message, unless they would hide the rows. It returns what is left out, if anything.
func (l *Timeline) drawMessages() (note string) {
	switch {
	case l.findings == nil:
		return ""
	case l.detail == nil:
		return "too many calls to show waits and messages; choose fewer ranks"
	}
	isShown := func(m waits.Message) bool { return m.Sent <= l.window.To && m.Received >= l.window.From }
	count, em := 0, l.still.em
	for _, m := range l.detail.messages {
		if isShown(m) {
			count++
		}
	}
	if float64(count) > float64(l.plot.Dx()*l.plot.Dy())/(5*em*em) {
		return humanize.Comma(int64(count)) + " messages, too many for arrows at this scale"
	}
	for _, m := range l.detail.messages {
		if !isShown(m) {
			continue
		}
		if from, to, ok := l.between(m.From, m.Sent, m.To, m.Received); ok {
			arrow(l.still.picture, l.plot, from, to, em/2, pen{ink, 0.55, em / 13})
		}
	}
	return ""
}

// between returns the ends of a line from one rank and time to another. If one rank has no row, it is a stub on that rank's side of the other.
func (l *Timeline) between(fromRank int, fromTime int64, toRank int, toTime int64) (from, to annotate.Point, ok bool) {
	fromRow, hasFrom := slices.BinarySearch(l.ranks, fromRank)
	toRow, hasTo := slices.BinarySearch(l.ranks, toRank)
	from, to = annotate.Point{X: l.xOf(fromTime), Y: l.middle(fromRow)}, annotate.Point{X: l.xOf(toTime), Y: l.middle(toRow)}
	stub := math.Copysign(min(l.rowHeight()/2, 2*l.still.em), float64(toRank-fromRank))
	switch {
	case !hasTo:
		to = annotate.Point{X: from.X, Y: from.Y + stub}
	case !hasFrom:
		from = annotate.Point{X: to.X, Y: to.Y - stub}
	}
	return from, to, hasFrom || hasTo
}

// drawPath draws the critical path along the rows and between them. Steps that crowd each other are faint, so that the rows still show.
func (l *Timeline) drawPath() {
	path, strips := l.findings.pathDuring(l.window.From, l.window.To), map[int]*strip{}
	half := int(min(l.still.em/9, l.rowHeight()/10))
	var last waits.Segment // of those that are joined up, which end at least a pixel apart
	for i, segment := range path {
		if row, ok := slices.BinarySearch(l.ranks, segment.Rank); ok {
			if strips[row] == nil {
				strips[row] = l.newStrip()
			}
			strips[row].add(segment.From, segment.To, white)
		}
		if i > 0 && l.xOf(segment.To) < l.xOf(last.To)+1 {
			continue
		}
		if from, to, ok := l.between(last.Rank, last.To, segment.Rank, segment.From); ok && i > 0 {
			room := float32(min((l.xOf(segment.To)-l.xOf(last.From))/l.still.em, 1))
			line(l.still.picture, l.plot, from, to, pen{white, max(room, 0.3), 1 + float64(room)*float64(half)})
		}
		last = segment
	}
	for row, s := range strips {
		s.paint(int(l.middle(row))-half, int(l.middle(row))+half+1)
	}
}

// drawKey says what the shapes mean, on the last line.
func (l *Timeline) drawKey(isMPI bool, note string) {
	s := l.still
	at := annotate.Point{X: float64(l.plot.Min.X), Y: float64(l.plot.Max.Y) + 2.45*s.em}
	entry := func(text string, height float64, colour color.NRGBA) {
		swatch := image.Rect(int(at.X), int(at.Y-height*s.em/2), int(at.X+1.3*s.em), int(at.Y+height*s.em/2)+1)
		next := annotate.Point{X: at.X + 1.7*s.em, Y: at.Y}
		if s.writeOn(&next, text, faint) {
			fill(s.picture, swatch, colour)
			at = next
		}
	}
	sample := subdued(fromHSV(familyHues[trace.FamilyReceive], 0.85, 1))
	if isMPI {
		entry("work", 0.8, work)
	}
	entry("call", 0.8, sample)
	if l.detail != nil {
		entry("waiting", 0.1, sample)
	}
	if l.findings != nil {
		entry("critical path", 0.15, white)
	}
	if note == "" && l.detail != nil {
		note = "→ message"
	}
	s.writeOn(&at, note, faint)
}
