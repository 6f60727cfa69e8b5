package tracefile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/synth"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *trace.Trace {
	t.Helper()
	tr, err := tracefile.Open(path)
	check(t, err)
	t.Cleanup(func() { _ = tr.Close() })
	return tr
}

// needOTF2 skips a test where the library cannot be loaded.
func needOTF2(t *testing.T) {
	if _, err := tracefile.Open(write(t, "a.otf2", "")); !errors.Is(err, fault.ErrInput) {
		testenv.Missing(t, "the OTF2 library")
	}
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func listCalls(tr *trace.Trace, rank int) (calls []string) {
	for _, s := range tr.StreamsOf(rank) {
		for c, ops := range s.Calls(0) {
			text := fmt.Sprint(tr.Functions[c.Function], " ", c.Start, c.End)
			if c.Site != trace.NoSite {
				text += fmt.Sprintf(" %#v", tr.Sites[c.Site])
			}
			for _, op := range ops {
				text += fmt.Sprint(" ", op.Kind, op.Peer, op.Bytes, op.Tag, tr.Comms[op.Comm].Members)
			}
			calls = append(calls, text)
		}
	}
	return calls
}

func TestPublicTraces(t *testing.T) {
	needOTF2(t)
	var expected struct{ Traces map[string]trace.Summary }
	check(t, json.Unmarshal(read(t, testenv.Data(t, "expected.json")), &expected))
	if len(expected.Traces) == 0 {
		t.Fatal("no traces are listed")
	}
	for name, want := range expected.Traces {
		got := open(t, testenv.Data(t, name)).Summary()
		same := got.Ranks == want.Ranks && maps.Equal(got.Calls, want.Calls) && got.Messages == want.Messages && got.Bytes == want.Bytes
		if want.Calls == nil {
			same = got.Events == want.Events
		}
		if !same || len(got.Problems) > 0 {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestEZTracesPeersAreWorldRanksAndItsClocksAreAligned(t *testing.T) {
	needOTF2(t)
	tr := open(t, testenv.Data(t, "traces", "cholesky-16"))
	times := map[trace.OpKind]map[[4]int32][]int64{trace.Send: {}, trace.Receive: {}}
	for _, s := range tr.Streams {
		for call, ops := range s.Calls(0) {
			for _, op := range ops {
				channel, time := [4]int32{int32(s.Rank), op.Peer, op.Comm, int32(op.Tag)}, call.Start
				if op.Kind == trace.Receive {
					channel[0], channel[1], time = channel[1], channel[0], call.End
				}
				if byChannel := times[op.Kind]; byChannel != nil {
					byChannel[channel] = append(byChannel[channel], time)
				}
			}
		}
	}
	matched := 0
	for channel, sent := range times[trace.Send] {
		for i, arrived := range times[trace.Receive][channel] {
			if arrived >= sent[i] {
				matched++
			}
		}
	}
	if matched != 557 || len(tr.Notes) != 1 {
		t.Errorf("%d of 557 messages arrive after they are sent; notes %q", matched, tr.Notes)
	}
}

func produce(t *testing.T, out string, events int64) string {
	path, _, err := tracefile.Produce(t.Context(), out, func(dir string) error {
		return synth.Write(t.Context(), dir, synth.Spec{Patterns: []string{"serial"}, Ranks: 3, Events: events})
	})
	check(t, err)
	return path
}

func TestExportsReadBackTheSame(t *testing.T) {
	needOTF2(t)
	dir := t.TempDir()
	original := open(t, produce(t, filepath.Join(dir, "run"), 90))
	// run.otf2 shares the recording's folder, and is written twice.
	for _, name := range []string{"run.otf2", "run.otf2", "run.json", "run.json.gz", "folder"} {
		path, err := tracefile.ExportPath(filepath.Join(dir, name))
		check(t, err)
		check(t, tracefile.Export(t.Context(), original, path))
		back := open(t, filepath.Join(dir, name))
		if !slices.Equal(listCalls(back, 1), listCalls(original, 1)) || !back.Synthetic || back.Ranks != 3 || back.Problems != nil {
			t.Errorf("%s: %+v\n%q", name, back, listCalls(back, 1))
		}
	}
	if again := open(t, filepath.Join(dir, "run")); again.Format != "oriel" || again.Problems != nil {
		t.Errorf("the exports harmed the recording: %+v", again)
	}
}

func TestAnEarlierRecordingStaysUntilThereIsANewOne(t *testing.T) {
	dir, failure := produce(t, filepath.Join(t.TempDir(), "run"), 90), errors.New("no such program")
	_, err := trace.SetAside(dir) // and is killed
	check(t, err)
	for _, want := range []error{failure, trace.ErrNotStarted} {
		path, _, err := tracefile.Produce(t.Context(), dir, func(string) error { return map[error]error{failure: failure}[want] })
		if path != "" || !errors.Is(err, want) || open(t, dir).Summary().Events != 90 {
			t.Errorf("%q, %v", path, err)
		}
	}
	if entries, _ := os.ReadDir(produce(t, dir, 9)); len(entries) != 3 || open(t, dir).Summary().Events != 9 {
		t.Errorf("a new recording left %v", entries)
	}
}

func TestPerfettoArrowsHaveBothEnds(t *testing.T) {
	var file struct{ TraceEvents []struct{ Ph, ID string } }
	check(t, json.Unmarshal(read(t, produce(t, filepath.Join(t.TempDir(), "run.json"), 90)), &file))
	arrows := map[string][]string{}
	for _, e := range file.TraceEvents {
		if e.ID != "" {
			arrows[e.ID] = append(arrows[e.ID], e.Ph)
		}
	}
	for id, ends := range arrows {
		if slices.Sort(ends); !slices.Equal(ends, []string{"f", "s"}) {
			t.Errorf("arrow %s has the ends %v", id, ends)
		}
	}
	if len(arrows) != 30 {
		t.Errorf("%d arrows", len(arrows))
	}
}

func TestAnExportThatAToolHasRewritten(t *testing.T) {
	var file map[string]json.RawMessage
	check(t, json.Unmarshal(read(t, produce(t, filepath.Join(t.TempDir(), "run.json"), 90)), &file))
	text := fmt.Sprintf(`{"traceEvents":%s,"otherData":%s}`, file["traceEvents"], file["otherData"])
	if s := open(t, write(t, "t.json", text)).Summary(); s.Messages != 30 || s.Ranks != 3 || len(s.Problems) > 0 {
		t.Errorf("with its keys in another order: %+v", s)
	}
	text = strings.Replace(text, `"ranks":3`, `"ranks":"3"`, 1)
	if s := open(t, write(t, "t.json", text)).Summary(); s.Events != 90 || len(s.Problems) != 1 {
		t.Errorf("with a number as text: %+v", s)
	}
}

func TestCutOTF2GivesWhatIsThere(t *testing.T) {
	needOTF2(t)
	anchor := produce(t, filepath.Join(t.TempDir(), "run.otf2"), 30_000) // several chunks
	path, all := filepath.Join(strings.TrimSuffix(anchor, ".otf2"), "1.evt"), listCalls(open(t, anchor), 1)
	data := read(t, path)
	for _, size := range []int{0, 5, 100, 101, 102, 103, 117, 256 << 10, 300_000, len(data) - 1} {
		check(t, os.WriteFile(path, data[:size], 0o666))
		tr := open(t, anchor)
		got := listCalls(tr, 1)
		whole := max(len(got)-1, 0) // the last may have lost its end
		if len(tr.Problems) != 1 || !strings.Contains(tr.Problems[0], "rank 1: the file of events is cut short") ||
			!slices.Equal(got[:whole], all[:whole]) || len(got) < len(all)*size/len(data)-3 || len(listCalls(tr, 2)) != len(all) {
			t.Errorf("cut at %d: %d calls, %q", size, len(got), tr.Problems)
		}
	}
	check(t, errors.Join(os.Remove(path), os.Remove(filepath.Join(filepath.Dir(path), "2.def"))))
	want := []string{"rank 2: the file of definitions is missing, so times and names may be wrong", "rank 1: the file of events is missing"}
	if tr := open(t, anchor); tr.Ranks != 3 || !slices.Equal(tr.Problems, want) {
		t.Errorf("%+v", tr)
	}
}

func TestCutOTF2DefinitionsGiveAMessage(t *testing.T) {
	needOTF2(t)
	anchor := produce(t, filepath.Join(t.TempDir(), "run.otf2"), 90)
	path := strings.TrimSuffix(anchor, ".otf2") + ".def"
	data := read(t, path)
	for size := 0; size < len(data); size += 7 {
		check(t, os.WriteFile(path, data[:size], 0o666))
		if tr, err := tracefile.Open(anchor); err == nil && !strings.Contains(fmt.Sprint(tr.Problems), "run.def") || err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("cut at %d: %v, %+v", size, err, tr)
		}
	}
}

func TestWhatIsNoOTF2Anchor(t *testing.T) {
	needOTF2(t)
	if _, err := tracefile.Open(write(t, "a.otf2", "hello")); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "a.otf2") {
		t.Error(err)
	}
}

func TestChromeForms(t *testing.T) {
	const events = `{"ph":"E","pid":1,"tid":"a","ts":14},{"ph":"B","name":"outer","pid":1,"tid":"a","ts":10},` +
		`{"ph":"X","name":"inner","pid":1,"tid":"a","ts":"11.5","dur":1},{"ph":"i","name":"mark","pid":2,"ts":3}`
	for name, text := range map[string]string{
		"list": "[" + events + "]", "open list": "[" + events, "open list with a comma": "[" + events + ",\r\n",
		"trailing comma": "[" + events + ",\n]", "trailing comma in an object": `{"traceEvents":[` + events + `, ],"a":1}`,
		"object": `{"a":{"traceEvents":1},"traceEvents":[` + events + `],"otherData":[]}`, "BOM": "\uFEFF[" + events + "]",
	} {
		tr := open(t, write(t, "t.json", text))
		if got := listCalls(tr, 0); !slices.Equal(got, []string{"outer 0 4000", "inner 1500 2500"}) || tr.Ranks != 1 || tr.Problems != nil {
			t.Errorf("%s: %q, %+v", name, got, tr)
		}
	}
	for text, want := range map[string]string{
		`[{"ph":"X","ts":"n/a"},` + events + "]":         "no usable time",
		`[{"ph":"X","ts":"NaN"},` + events + "]":         "no usable time",
		`[{"ph":"X","ts":1,"dur":"n/a"},` + events + "]": "no usable time",
		`{"traceEvents":[` + events:                      "cut short",
		"[" + events + `,{"ph":"X","na`:                  "cut short",
		"[" + events + `,{"ph":"E","ts":1}]`:             "lack their partner",
		"[" + events + `,{"ph":"X","ts":1e300}]`:         "no usable time",
		"[" + events + `,{"ph":"X","pid":[],"dur":1}]`:   "no usable time",
	} {
		if tr := open(t, write(t, "t.json", text)); tr.Summary().Events != 2 || len(tr.Problems) != 1 || !strings.Contains(tr.Problems[0], want) {
			t.Errorf("%s: %q", text, tr.Problems)
		}
	}
}

func TestWhatIsNoTrace(t *testing.T) {
	paths := []string{t.TempDir(), filepath.Join(t.TempDir(), "absent"), write(t, "rank-0.events", "hello")}
	for _, text := range []string{"", "hello", "\x00\x01\x02", "{}", "[]", "[1,2]", `[{"a":1}]`, `{"traceEvents":3}`, "\x1f\x8b", strings.Repeat("[", 100_000)} {
		paths = append(paths, write(t, "x.json", text))
	}
	for _, path := range paths {
		if _, err := tracefile.Open(path); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), filepath.Dir(path)) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
