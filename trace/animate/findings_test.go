package animate

import (
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/waits"
)

// relay makes a trace in which each of some ranks in turn gets a message, works for a second, and passes it on.
// Then they meet in a barrier.
func relay(ranks int, runners ...int) (*trace.Trace, *Findings) {
	var b trace.Builder
	world := b.Comm(trace.Comm{Members: trace.ListRanks(runners)})
	for turn, rank := range runners {
		add := func(function string, line int, start, end int64, op trace.Op) {
			site := b.Site(trace.Site{Function: "pass_on", File: "/src/relay.c", Line: line})
			op.Comm = world
			b.Add(rank, trace.Call{Start: start, End: end, Function: b.Function(function), Comm: world, Site: site}, []trace.Op{op})
		}
		meet, begins := trace.Op{Kind: trace.Collective, Peer: trace.None}, int64(turn)*s
		add("MPI_Barrier", 10, 0, µs, meet)
		if turn > 0 {
			add("MPI_Recv", 11, 2*µs, begins+2*µs, trace.Op{Kind: trace.Receive, Peer: int32(runners[turn-1]), Bytes: 8})
		}
		if turn+1 < len(runners) {
			add("MPI_Send", 13, begins+s, begins+s+µs, trace.Op{Kind: trace.Send, Peer: int32(runners[turn+1]), Bytes: 8})
		}
		add("MPI_Barrier", 14, begins+s+2*µs, int64(len(runners))*s+3*µs, meet)
	}
	t := b.Finish("test", ranks, nil)
	r := report.Analyze(t)
	return t, NewFindings(t, &r)
}

func timelineOf(t *testing.T, tr *trace.Trace, v View, f *Findings) *Timeline {
	v.Width, v.Height = 800, 400
	l, err := NewTimeline(tr, v, f)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *Timeline) pixel(row int, time int64, down int) image.Point {
	return image.Pt(int(l.xOf(time)), int(l.middle(row))+down)
}

func TestATimelineShowsWorkWaitsAndThePath(t *testing.T) {
	tr, findings := relay(4, 0, 1, 2, 3)
	l := timelineOf(t, tr, View{}, findings)
	colourAt := func(row int, time int64, down int) color.NRGBA {
		at := l.pixel(row, time, down)
		return l.Picture().NRGBAAt(at.X, at.Y)
	}
	colourOf := func(function string) color.NRGBA { return l.colours[slices.Index(tr.Functions, function)] }
	for row := range 4 {
		for turn := range 4 {
			want := [2]color.NRGBA{white, work} // in the middle of the row, and off it
			if turn != row {
				want = [2]color.NRGBA{colourOf(map[bool]string{true: "MPI_Recv", false: "MPI_Barrier"}[turn < row]), field}
			}
			time := int64(turn)*s + 700*ms
			if got := [2]color.NRGBA{colourAt(row, time, 0), colourAt(row, time, 5)}; got != want {
				t.Errorf("rank %d in second %d has %v, want %v", row, turn, got, want)
			}
		}
	}

	// A message takes 2 µs, and its arrow slants when the timeline is of no more than that.
	l = timelineOf(t, tr, View{From: s - µs, To: s + 3*µs, Hidden: []string{"MPI_Barrier"}}, findings)
	bare := timelineOf(t, tr, View{From: s - µs, To: s + 3*µs}, nil)
	at := l.pixel(0, s+1300, int(0.65*l.rowHeight()))
	brightest := func(l *Timeline) (most uint8) {
		for y := at.Y - 2; y <= at.Y+2; y++ {
			most = max(most, l.Picture().NRGBAAt(at.X, y).R)
		}
		return most
	}
	if brightest(l) < 60 || brightest(bare) != field.R || colourAt(0, s+2700, 0).R > 80 {
		t.Errorf("the arrow has the red %d, and without findings %d; a hidden call has %v", brightest(l), brightest(bare), colourAt(0, s+2700, 0))
	}
}

func TestARowOfPollsIsOneThinBar(t *testing.T) {
	tr := build(2, repeat(400, call{0, "MPI_Test", s, 10 * ms})...)
	findings := NewFindings(tr, &report.Report{})
	findings.latest = &detail{ranks: []int{0, 1}, waits: map[int][]waits.Wait{0: {{From: s, To: 3 * s}}}}
	l := timelineOf(t, tr, View{To: 6 * s}, findings)
	for time, isThick := range map[int64]bool{2*s + 500*ms: false, 4*s + 500*ms: true} {
		if at := l.pixel(0, time, 5); (l.Picture().NRGBAAt(at.X, at.Y) != field) != isThick {
			t.Errorf("at %d ns the bar has %v", time, l.Picture().NRGBAAt(at.X, at.Y))
		}
	}
}

func TestPointingNamesTheSiteAndTheCause(t *testing.T) {
	tr, findings := relay(1000, 7, 500, 8, 999)
	l := timelineOf(t, tr, View{Marked: []int{8, 999, 5000}, Causes: []int{500}}, findings)
	p := play(t, tr, View{FirstRank: 4, EndRank: 12})
	p.Show(findings)
	p.Draw(s, 0)
	particle, _ := p.particleOf(8)
	waiting := []string{"rank 8", "MPI_Recv on rank 8", "called from pass_on (relay.c:11)", "waits 2 s for rank 500 (late sender) to reach MPI_Send at relay.c:13"}
	for i, test := range [][2][]string{
		{l.Inspect(l.pixel(0, s, 0)), waiting},
		{p.Inspect(image.Pt(int(particle.X), int(particle.Y))), waiting},
		{l.Inspect(l.pixel(1, s+s/2, 0)), {"rank 500", "before MPI_Send in pass_on (relay.c:13)", "on the critical path"}},
	} {
		for _, want := range test[1] {
			if !strings.Contains(strings.Join(test[0], "\n"), want) {
				t.Errorf("case %d: %q is not in %q", i, want, test[0])
			}
		}
	}
	if len(l.detail.messages) != 3 {
		t.Errorf("the messages are %v", l.detail.messages)
	}
	if _, err := NewTimeline(tr, View{Width: 800, Height: 400}, findings); err == nil {
		t.Error("a timeline of 1,000 ranks was drawn")
	}
}

func TestMarksOnTheParticles(t *testing.T) {
	tr, findings := relay(4, 0, 1, 2, 3)
	findings.report.Phases, findings.report.Delays = []report.Phase{{End: 2, LateRanks: []int{1}}, {Start: 2, End: 4, LateRanks: []int{3}}}, nil
	p := play(t, tr, View{})
	plain := slices.Clone(p.Draw(s+s/2, 0).Pix)
	p.Show(findings)
	picture := p.Draw(s+s/2, 0)
	for rank, want := range [][2]color.NRGBA{{paper, paper}, {alert, white}, {paper, paper}, {mix(paper, alert, 0.6), paper}} {
		x := middle(p, rank)
		if got := [2]color.NRGBA{picture.NRGBAAt(x, p.plot.Min.Y-int(0.8*p.fontSize)), picture.NRGBAAt(x, p.plot.Min.Y-1)}; got != want {
			t.Errorf("over rank %d are %v, want %v", rank, got, want)
		}
	}
	// Rank 3 waits for rank 2, which waits for rank 1, which works.
	for _, link := range [][2]int{{3, 2}, {2, 1}} {
		from, _ := p.particleOf(link[0])
		to, _ := p.particleOf(link[1])
		if at := picture.PixOffset(int(from.X+to.X)/2, int(from.Y+to.Y)/2); picture.Pix[at] <= plain[at] {
			t.Errorf("no arrow leads from rank %d to rank %d", link[0], link[1])
		}
	}
}

func TestChoosingSites(t *testing.T) {
	tr, _ := relay(4, 0, 1, 2, 3)
	for name, want := range map[string]int{"relay.c:11": 3, "/src/relay.c:14": 4, "relay.c": 14, "pass_on": 14, "relay.c:12": 0} {
		var v View
		err := v.ChooseSites(tr, []string{name})
		kept, filter := 0, v.Filter(tr)
		for _, stream := range tr.Streams {
			for call := range stream.Calls(0) {
				if err == nil && filter.Keeps(&call) {
					kept++
				}
			}
		}
		if kept != want || (err != nil) != (want == 0) {
			t.Errorf("%s keeps %d calls: %v", name, kept, err)
		}
	}
}

func TestTheMatrixHasItsCellsAndTotals(t *testing.T) {
	tr, _ := relay(4, 0, 2, 1, 3)
	m := NewMatrix(tr, View{Width: 400, Height: 400, FontSize: 12})
	if received := NewMatrix(tr, View{Width: 400, Height: 400, Function: "MPI_Recv"}); !slices.Equal(received.Traffic.Bytes, m.Traffic.Bytes) {
		t.Errorf("the receives got %v, and the sends gave %v", received.Traffic.Bytes, m.Traffic.Bytes)
	}
	centre := func(i int) int { return (2*i + 1) * m.Cells.Dx() / 8 }
	for from, to := range []int{2, 3, 1, -1} {
		for column := range 4 {
			if got := m.Picture.NRGBAAt(m.Cells.Min.X+centre(column), m.Cells.Min.Y+centre(from)); (got == busiest) != (column == to) {
				t.Errorf("%d → %d has %v", from, column, got)
			}
		}
		sent, received := m.Picture.NRGBAAt(m.Cells.Max.X+12, m.Cells.Min.Y+centre(from)), m.Picture.NRGBAAt(m.Cells.Min.X+centre(from), m.Cells.Max.Y+12)
		if (sent == faint) != (from != 3) || (received == faint) != (from != 0) {
			t.Errorf("the totals of rank %d have %v and %v", from, sent, received)
		}
	}
}

func TestPicturesOfAnySizeStayWithinThemselves(t *testing.T) {
	tr, findings := relay(300, 0, 299, 1, 150)
	for _, size := range []image.Point{{MinSide, MinSide}, {MinSide, 900}, {1500, MinSide}} {
		for _, font := range []float64{-1, 0, 11, 500} {
			for _, end := range []int{1, 64, 300} {
				v := View{Width: size.X, Height: size.Y, FontSize: font, EndRank: end, Marked: []int{299, 0, -4}, Causes: []int{299}}
				p := play(t, tr, v)
				p.Show(findings)
				l, err := NewTimeline(tr, v, findings)
				if err != nil || p.Draw(s, s).Rect.Size() != size || l.Draw(s, 0).Rect.Size() != size || p.plot.Empty() || l.plot.Empty() {
					t.Errorf("%+v: %v", v, err)
				}
				if m := NewMatrix(tr, v); !m.Cells.In(m.Picture.Rect) {
					t.Errorf("%+v: the matrix is at %v", v, m.Cells)
				}
			}
		}
	}
}
