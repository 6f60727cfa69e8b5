// Package spread makes the report of a recording on the executors, each of which reads only its share of the ranks.
package spread

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/tracefile"
	"github.com/oriel-hpc/oriel/trace/waits"
	"github.com/oriel-hpc/oriel/trace/work"
)

// mostShares bounds the promises that carry letters, of which there is one for each pair of shares.
const mostShares = 128

// Analyze reports on the trace at path. The report is that of [report.Analyze], byte for byte.
//
// Rank 0 reads the trace by itself if there is one executor, if the trace is no recording, or if it is damaged or
// growing, since the shares would then not agree on what it holds.
func Analyze(ctx context.Context, rt *promise.Runtime, path string) (report.Report, error) {
	if len(rt.Executors()) > 1 {
		if r, done, err := onExecutors(ctx, rt, path); done {
			return r, err
		}
	}
	t, err := tracefile.Open(path)
	if err != nil {
		return report.Report{}, err
	}
	defer t.Close()
	return report.AnalyzeContext(ctx, t)
}

func onExecutors(ctx context.Context, rt *promise.Runtime, path string) (r report.Report, done bool, err error) {
	ranks, isRecording := countRanks(path)
	if path, err = filepath.Abs(path); err != nil || !isRecording {
		return r, false, nil
	}
	t := newTeam(rt, path, ranks)
	defer t.dismiss()
	outlines, err := ask(ctx, t, outline, func(key shareKey) shareKey { return key })
	if err != nil {
		return r, true, err
	}
	whole := trace.JoinOutlines(outlines)
	if len(whole.Problems) > 0 || whole.Ranks != ranks {
		return r, false, nil
	}
	t.outline = promise.Put(rt, whole)
	defer rt.Release(t.outline)
	names := &trace.Trace{Ranks: ranks}
	names.Adopt(whole)
	r, err = report.Conduct(ctx, names, t)
	return r, true, err
}

func countRanks(path string) (ranks int, isRecording bool) {
	t, err := trace.ReadShare(path, 0, 0)
	if err != nil {
		return 0, false
	}
	defer t.Close()
	return t.Ranks, true
}

// A shareKey names some blocks of a recording.
type shareKey struct {
	Path       string
	Blocks     waits.Blocks
	First, End int
}

// An openShare is the streams of a share, on one executor.
type openShare struct {
	*trace.Trace
	adopted bool
}

var openShares = promise.NewNeed("trace.share", func(_ *promise.Context, key shareKey) (*openShare, error) {
	t, err := trace.ReadShare(key.Path, key.Blocks.First(key.First), key.Blocks.First(key.End))
	return &openShare{Trace: t}, err
})

var outline = promise.Register("trace.outline", func(ctx *promise.Context, key shareKey) (trace.Outline, error) {
	s, err := openShares.Get(ctx, key)
	if err != nil {
		return trace.Outline{}, err
	}
	return s.Outline(), nil
})

var closeShare = promise.Register("trace.closeShare", func(ctx *promise.Context, key shareKey) (struct{}, error) {
	openShares.Forget(ctx, key)
	return struct{}{}, nil
})

// A pass is the arguments of a task that goes through a share's calls.
type pass struct {
	Key       shareKey
	Outline   promise.Promise[trace.Outline]
	Deadlines work.Deadlines
	Ends      []int // where the blocks of each share end
	Plan      promise.Promise[report.Plan]
	Mail      []promise.Promise[delivery]
}

func (p *pass) share(ctx *promise.Context) (*report.Share, error) {
	s, err := openShares.Get(ctx, p.Key)
	if err != nil {
		return nil, err
	}
	if !s.adopted {
		s.Adopt(owned(p.Outline.Value()))
		s.adopted = true
	}
	return report.NewShare(s.Trace, p.Key.First, p.Key.End, ctx.Threads()), nil
}

// owned copies the arrays of an outline, which a task has only on loan.
func owned(o trace.Outline) trace.Outline {
	o.Comms = slices.Clone(o.Comms)
	for i := range o.Comms {
		o.Comms[i].Members = slices.Clone(o.Comms[i].Members)
	}
	return o
}

// A delivery is an output of the first pass: the letters for one share, or, after all those, the findings for rank 0.
type delivery struct {
	Letters []waits.Letter
	Posted  report.Posted
}

var post = promise.Register("trace.post", func(ctx *promise.Context, p pass) ([]delivery, error) {
	s, err := p.share(ctx)
	if err != nil {
		return nil, err
	}
	posted, letters, err := s.Post(ctx, p.Deadlines)
	deliveries := append(make([]delivery, len(p.Ends)), delivery{Posted: posted})
	for _, letter := range letters {
		to, _ := slices.BinarySearch(p.Ends, letter.To+1)
		deliveries[to].Letters = append(deliveries[to].Letters, letter)
	}
	return deliveries, err
})

var bursts = promise.Register("trace.bursts", func(ctx *promise.Context, p pass) ([][]work.Burst, error) {
	s, err := p.share(ctx)
	if err != nil {
		return nil, err
	}
	return s.Bursts(ctx)
})

var measure = promise.Register("trace.measure", func(ctx *promise.Context, p pass) (report.Measured, error) {
	s, err := p.share(ctx)
	if err != nil {
		return report.Measured{}, err
	}
	var letters []waits.Letter
	for _, from := range p.Mail {
		letters = append(letters, from.Value().Letters...)
	}
	plan := p.Plan.Value()
	return s.Measure(ctx, &plan, letters)
})

// A team is a [report.Team] of executors. Letters go from one to another, and never through rank 0.
type team struct {
	rt        *promise.Runtime
	keys      []shareKey
	executors []int // of each share
	outline   promise.Promise[trace.Outline]
	mail      map[shareKey][]promise.Promise[delivery]
}

func newTeam(rt *promise.Runtime, path string, ranks int) *team {
	t, blocks := &team{rt: rt, executors: rt.Executors()}, waits.BlocksOf(ranks)
	shares := min(len(t.executors), blocks.Len(), mostShares)
	for i := range shares {
		t.keys = append(t.keys, shareKey{path, blocks, blocks.Len() * i / shares, blocks.Len() * (i + 1) / shares})
	}
	return t
}

// on spreads the shares evenly, so that a few do not crowd the first node.
func (t *team) on(share int) promise.Option {
	return promise.On(t.executors[share*len(t.executors)/len(t.keys)])
}

// ask runs an action on every share, and returns the answers.
func ask[A, R any](ctx context.Context, t *team, action promise.Action[A, R], args func(shareKey) A) ([]R, error) {
	answers := make([]promise.Promise[R], len(t.keys))
	for i, key := range t.keys {
		answers[i] = promise.Exec(t.rt, action, args(key), t.on(i))
	}
	return collect(ctx, t.rt, answers)
}

// collect gets and releases one value after another, so that rank 0 never holds all of them twice.
func collect[R any](ctx context.Context, rt *promise.Runtime, answers []promise.Promise[R]) (values []R, err error) {
	values = make([]R, len(answers))
	for i, answer := range answers {
		if err == nil {
			values[i], err = promise.Get(ctx, rt, answer)
		}
		if err != nil {
			rt.Cancel(answer)
		}
		rt.Release(answer)
	}
	return values, err
}

func (t *team) Post(ctx context.Context, deadlines work.Deadlines) ([]report.Posted, error) {
	t.dropMail()
	var ends []int
	for _, key := range t.keys {
		ends = append(ends, key.End)
	}
	var findings []promise.Promise[delivery]
	for i, key := range t.keys {
		parts := promise.Parts(t.rt, post, pass{Key: key, Outline: t.outline, Deadlines: deadlines, Ends: ends}, len(ends)+1, t.on(i))
		for to, key := range t.keys {
			t.mail[key] = append(t.mail[key], parts[to])
		}
		findings = append(findings, parts[len(ends)])
	}
	deliveries, err := collect(ctx, t.rt, findings)
	posted := make([]report.Posted, len(deliveries))
	for i := range deliveries {
		posted[i] = deliveries[i].Posted
	}
	return posted, err
}

func (t *team) Bursts(ctx context.Context) ([][]work.Burst, error) {
	all, err := ask(ctx, t, bursts, func(key shareKey) pass { return pass{Key: key, Outline: t.outline} })
	return slices.Concat(all...), err
}

func (t *team) Measure(ctx context.Context, plan *report.Plan) ([]report.Measured, error) {
	shared := promise.Put(t.rt, *plan)
	defer t.rt.Release(shared)
	defer t.dropMail()
	return ask(ctx, t, measure, func(key shareKey) pass { return pass{Key: key, Outline: t.outline, Plan: shared, Mail: t.mail[key]} })
}

func (t *team) dropMail() {
	for _, mail := range t.mail {
		for _, delivery := range mail {
			t.rt.Release(delivery)
		}
	}
	t.mail = map[shareKey][]promise.Promise[delivery]{}
}

func (t *team) dismiss() {
	t.dropMail()
	for i, key := range t.keys {
		t.rt.Release(promise.Exec(t.rt, closeShare, key, t.on(i)))
	}
}
