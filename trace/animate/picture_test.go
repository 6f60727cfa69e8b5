package animate

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/synth"
)

const (
	µs = int64(1e3)
	ms = int64(1e6)
	s  = int64(1e9)
)

type call struct {
	rank            int
	function        string
	start, duration int64
}

// build makes a trace of 10 s whose axis goes from 1 µs to 1 s, as set by two calls on its last rank.
func build(ranks int, calls ...call) *trace.Trace {
	var b trace.Builder
	for _, c := range append(calls, call{ranks - 1, "MPI_Init", 0, µs}, call{ranks - 1, "MPI_Init", 9 * s, s}) {
		comm := b.Comm(trace.Comm{Name: c.function, Members: trace.AllRanks(ranks)})
		b.Add(c.rank, trace.Call{Start: c.start, End: c.start + c.duration, Function: b.Function(c.function), Comm: comm},
			[]trace.Op{{Kind: trace.Send, Peer: 0, Comm: comm, Bytes: 2048, Tag: 9}})
	}
	return b.Finish("test", ranks, nil)
}

func repeat(n int, c call) (calls []call) {
	for range n {
		calls, c.start = append(calls, c), c.start+c.duration
	}
	return calls
}

func play(t testing.TB, tr *trace.Trace, v View) *Player {
	if v.Width == 0 {
		v.Width, v.Height = 800, 600
	}
	p, err := NewPlayer(tr, v)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func middle(p *Player, rank int) int { return int((p.xOf(rank) + p.xOf(rank+1)) / 2) }

// marked returns the middle of what a frame draws down a rank's column, as a share of the plot's height, and its colour.
func marked(p *Player, picture *image.NRGBA, rank int) (height float64, colour color.NRGBA) {
	var ys []int
	for x, y := middle(p, rank), p.plot.Min.Y; y < p.plot.Max.Y; y++ {
		if picture.NRGBAAt(x, y) != p.backdrop.picture.NRGBAAt(x, y) {
			ys = append(ys, y)
		}
	}
	if ys == nil {
		return -1, field
	}
	y := float64(ys[0]+ys[len(ys)-1]+1) / 2
	return (float64(p.plot.Max.Y) - y) / float64(p.plot.Dy()), picture.NRGBAAt(middle(p, rank), int(y))
}

// opacity reads back how opaque an MPI_Send is, from its full red channel.
func opacity(c color.NRGBA) float64 { return float64(c.R-field.R) / float64(255-field.R) }

func TestAParticleRisesWithTheLogOfItsAgeThenStopsAndFades(t *testing.T) {
	p := play(t, build(8, call{2, "MPI_Send", s, 100 * ms}), View{})
	if height, _ := marked(p, p.Draw(s-1, s), 2); height != -1 {
		t.Error("the particle is there before its call")
	}
	for decades, age := range []int64{10 * µs, 100 * µs, ms, 10 * ms, 100*ms - 1} {
		if height, _ := marked(p, p.Draw(s+age, s), 2); math.Abs(height-float64(decades+1)/6) > 0.006 {
			t.Errorf("at the age of %d ns it is %.3f of the way up", age, height)
		}
	}
	brightness := 2.0
	for after := int64(0); after <= s; after += s / 4 {
		height, colour := marked(p, p.Draw(s+100*ms+after, s), 2)
		if math.Abs(height-5.0/6) > 0.006 || opacity(colour) >= brightness {
			t.Errorf("%d ns after its end it is at %.3f, with opacity %.2f after %.2f", after, height, opacity(colour), brightness)
		}
		brightness = opacity(colour)
	}
	if _, colour := marked(p, p.Draw(8*s, s), 2); opacity(colour) != brightness || math.Abs(brightness-minOpacity) > 0.005 {
		t.Errorf("it fades to %.3f and stays at %.3f", brightness, opacity(colour))
	}
}

func TestHistoryIsLogarithmicAndOnlyTheDensestIsOpaque(t *testing.T) {
	densities := []int{1, 10, 100, 5000, 10_000}
	var calls []call
	for rank, density := range densities {
		calls = append(calls, repeat(density, call{rank, "MPI_Send", 0, 30 * µs})...)
	}
	p := play(t, build(8, calls...), View{})
	picture := p.Draw(10*s, 0)
	for rank, density := range densities {
		_, colour := marked(p, picture, rank)
		want := minOpacity + (1-minOpacity)*math.Log(float64(density))/math.Log(10_000)
		if got := opacity(colour); math.Abs(got-want) > 0.005 || (got == 1) != (density == 10_000) {
			t.Errorf("density %d has opacity %.3f, want %.3f", density, got, want)
		}
	}
}

func TestOneCallShowsAmongManyRanks(t *testing.T) {
	p := play(t, build(16384, append(repeat(50_000, call{100, "MPI_Send", 0, 2 * µs}), call{9000, "MPI_Send", 0, 3 * ms})...), View{})
	picture := p.Draw(10*s, 0)
	x := p.left(9000 / p.group)
	y := p.bottom(p.row(3*ms, 3*ms)) - 1
	if got := picture.NRGBAAt(x, y); p.group < 2 || math.Abs(float64(x)-p.xOf(9000)) > 2 || got.R < field.R+50 {
		t.Errorf("%d ranks to a column; the call has the colour %v", p.group, got)
	}
}

func TestFiltersAndZoom(t *testing.T) {
	tr := build(8, call{0, "MPI_Send", s, 5 * µs}, call{1, "MPI_Recv", 2 * s, 5 * ms}, call{2, "MPI_Wait", 3 * s, 50 * ms})
	for _, test := range []struct {
		view View
		want []int
	}{
		{View{}, []int{0, 1, 2}},
		{View{Hidden: []string{"MPI_Recv"}}, []int{0, 2}},
		{View{Comms: []int32{1}}, []int{1}},
		{View{Shortest: ms}, []int{1, 2}},
		{View{Longest: 10 * ms}, []int{0, 1}},
		{View{From: 2*s + ms}, []int{1, 2}},
		{View{FirstRank: 2, EndRank: 4}, []int{2}},
	} {
		p := play(t, tr, test.view)
		picture := p.Draw(10*s, 0)
		var shown []int
		for rank := p.firstRank; rank < min(p.endRank, 7); rank++ {
			if height, _ := marked(p, picture, rank); height >= 0 {
				shown = append(shown, rank)
			}
		}
		if !slices.Equal(shown, test.want) {
			t.Errorf("%+v shows the calls of ranks %v", test.view, shown)
		}
	}
}

func TestShortAndLongCallsApart(t *testing.T) {
	calls := slices.Concat(repeat(1000, call{0, "MPI_Send", 0, 5 * µs}), repeat(3, call{1, "MPI_Send", 0, 50 * ms}), []call{{2, "MPI_Send", s, 50 * ms}})
	p := play(t, build(8, calls...), View{Split: 100 * µs})
	picture := p.Draw(s+2*µs, 0)
	short, shortColour := marked(p, picture, 0)
	long, longColour := marked(p, picture, 1)
	young, _ := marked(p, picture, 2)
	if short > 0.5 || long < 0.5 || young < 0.5 || opacity(shortColour) != 1 || opacity(longColour) != 1 {
		t.Errorf("short at %.2f %v, long at %.2f %v, long but young at %.2f", short, shortColour, long, longColour, young)
	}
}

func TestRelatedFunctionsShareAHue(t *testing.T) {
	hue := func(c color.NRGBA) float64 {
		r, g, b := float64(c.R), float64(c.G), float64(c.B)
		return math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b) * 180 / math.Pi
	}
	var calls []call
	for i, name := range strings.Fields("Send Isend Ssend Recv Irecv Wait Waitall Bcast Allreduce Barrier Put Get File_read") {
		calls = append(calls, call{0, "MPI_" + name, int64(i) * ms, µs})
	}
	keys := Legend(build(2, calls...))
	for i, a := range keys {
		for _, b := range keys[:i] {
			apart := math.Abs(math.Remainder(hue(a.Colour)-hue(b.Colour), 360))
			if a.Colour == b.Colour || a.Family == b.Family && apart > 2 || a.Family != b.Family && apart < 25 {
				t.Errorf("%s and %s are %.0f° apart", a.Function, b.Function, apart)
			}
		}
	}
}

// Each label is drawn alone, and no two may have ink on one pixel, nor any on the plot or off the picture.
func TestLabelsNeverOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var calls []call
	for i := range 60 {
		calls = append(calls, call{0, fmt.Sprint("MPI_A_function_with_a_rather_long_name_", i), int64(i) * ms, 200})
	}
	sizes := []image.Point{{MinSide, MinSide}, {MinSide, 2000}, {3000, MinSide}, {1920, 1080}}
	for range 25 {
		sizes = append(sizes, image.Pt(MinSide+random.IntN(900), MinSide+random.IntN(600)))
	}
	for i, size := range sizes {
		tr := build([]int{1, 3, 16, 1000, 16384, 1 << 20}[i%6], calls...)
		tr.Path, tr.Synthetic = strings.Repeat("a-long-name", 9), true
		p := play(t, tr, View{Width: size.X, Height: size.Y, FirstRank: i % 2 * tr.Ranks / 3, Split: int64(i%3) * 70 * µs})
		owners, texts := map[image.Point]string{}, ""
		for _, l := range p.backdrop.labels {
			texts += l.text + "|"
			for _, pixel := range inkOf(l, p.fontSize) {
				if other, taken := owners[pixel]; taken || !pixel.In(p.backdrop.picture.Rect) || p.backdrop.picture.NRGBAAt(pixel.X, pixel.Y) == field {
					t.Fatalf("at %v, %q has ink on %v, with %q", size, l.text, pixel, other)
				}
				owners[pixel] = l.text
			}
		}
		if !strings.Contains(texts, "synthetic|") || !strings.Contains(texts, "|1 s|") || !strings.Contains(texts, "|100 ns|") {
			t.Errorf("at %v the labels are only %s", size, texts)
		}
	}
}

func inkOf(l label, size float64) (pixels []image.Point) {
	area := l.box.Inset(-int(size))
	alone := image.NewNRGBA(area)
	annotate.NewCanvas(alone).Text(l.text, size, l.at, l.anchor, white)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if alone.NRGBAAt(x, y).A > 0 {
				pixels = append(pixels, image.Pt(x, y))
			}
		}
	}
	return pixels
}

func synthetic(t testing.TB, ranks int, events int64) *trace.Trace {
	dir := t.TempDir()
	if err := synth.Write(t.Context(), dir, synth.Spec{Patterns: synth.Patterns, Ranks: ranks, Events: events}); err != nil {
		t.Fatal(err)
	}
	tr, err := trace.ReadRecording(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tr.Close() })
	return tr
}

func TestAFrameDoesNotDependOnThoseBefore(t *testing.T) {
	tr, random := synthetic(t, 150, 30_000), rand.New(rand.NewPCG(5, 6))
	view := View{Width: 160, Height: 200, From: tr.Duration / 10}
	scrubbed := play(t, tr, view)
	scrubbed.mostCheckpoints = 5
	for range 20 {
		now := random.Int64N(tr.Duration)
		if !bytes.Equal(scrubbed.Draw(now, ms).Pix, play(t, tr, view).Draw(now, ms).Pix) {
			t.Fatalf("the frame at %d differs", now)
		}
	}
	if len(scrubbed.checkpoints) == 0 {
		t.Error("no checkpoint was used")
	}
}

func TestTheMovingRegionsRebuildAFrame(t *testing.T) {
	for _, ranks := range []int{8, 100} {
		tr := synthetic(t, ranks, 6000)
		p := play(t, tr, View{Width: 300, Height: 1000, Split: 70 * µs})
		rebuilt := image.NRGBA{Pix: slices.Clone(p.Draw(0, ms).Pix), Stride: p.frame.picture.Stride, Rect: p.frame.picture.Rect}
		frame := p.Draw(tr.Duration*2/3, ms)
		for _, r := range p.Moving() {
			for y := r.Area.Min.Y; y < r.Area.Max.Y; y++ {
				copy(rebuilt.Pix[rebuilt.PixOffset(r.Area.Min.X, y):], frame.Pix[frame.PixOffset(r.Area.Min.X, y-(y-r.Area.Min.Y)%r.Repeat):][:4*r.Area.Dx()])
			}
		}
		if !bytes.Equal(rebuilt.Pix, frame.Pix) {
			t.Errorf("on %d ranks the frame differs", ranks)
		}
	}
}

func TestFollowingAGrowingRecording(t *testing.T) {
	dir, names := t.TempDir(), &trace.Names{Functions: []string{"MPI_Send"}}
	w, follower := trace.NewNodeWriter(dir, names, trace.NodeInfo{Count: 1, Ranks: 1}), trace.Follow(dir)
	var p *Player
	for i := range int64(6) {
		w.Add(0, trace.Call{Start: i * ms, End: i*ms + (i+2)*µs, Comm: trace.None}, nil)
		err := w.Flush()
		tr, _ := follower.Snapshot()
		fresh := play(t, tr, View{Width: 200, Height: 200})
		if p == nil {
			p = fresh
			continue
		}
		if next, _ := p.Follow(tr); err != nil || next != p || !bytes.Equal(p.Draw(tr.Duration-µs, ms).Pix, fresh.Draw(tr.Duration-µs, ms).Pix) {
			t.Fatalf("after %d calls: %v", i+1, err)
		}
	}
}

func TestInspect(t *testing.T) {
	p := play(t, build(8, repeat(3, call{5, "MPI_Send", s, 2 * ms})...), View{})
	height, _ := marked(p, p.Draw(2*s, 0), 5)
	got := strings.Join(p.Inspect(image.Pt(middle(p, 5), p.plot.Max.Y-int(height*float64(p.plot.Dy()))+4)), "\n")
	for _, want := range []string{"rank 5\n", "history: 3 of", "MPI_Send on rank 5, from 1.004000 s for 2 ms", "send 2.0 KiB to rank 0 with tag 9"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}
