// Package tracepanel is the viewer's panel for a communication trace. Its page is web/trace.js.
//
// Frames are drawn here and sent as pictures, so the browser's load does not grow with the trace.
// The page keeps the view and the time, and asks for each frame.
package tracepanel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/viewer"
)

// New opens the trace at path, for the life of the process. It follows a recording that grows or is recorded over,
// and with wait also one that has not started.
func New(path string, wait bool) (viewer.Panel, error) {
	s, err := openSource(path, wait)
	if err != nil {
		return viewer.Panel{}, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /socket", s.serveFrames)
	mux.Handle("GET /info", answer(s, func(t *trace.Trace, _ struct{}) (any, error) { return describe(t), nil }))
	mux.Handle("GET /report", answer(s, s.digest))
	mux.Handle("POST /ranks", answer(s, s.ranksAt))
	mux.Handle("POST /traffic", answer(s, traffic))
	timelines := &timelines{source: s}
	mux.Handle("POST /timeline", answer(s, timelines.draw))
	mux.Handle("POST /timeline/details", answer(s, timelines.inspect))
	return viewer.Panel{Name: "trace", Handler: mux}, nil
}

// answer serves JSON, which is null while the recording has not started. A POST's body is the question.
func answer[Question any](s *source, ask func(*trace.Trace, Question) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var (
			question Question
			value    any
			err      error
		)
		if r.Method == http.MethodPost {
			err = json.NewDecoder(http.MaxBytesReader(w, r.Body, viewer.MaxMessage)).Decode(&question)
		}
		if t := s.latest(); t != nil && err == nil {
			value, err = ask(t, question)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has left
	}
}

type info struct {
	Run       uint64              `json:"run"`
	ID        string              `json:"id"` // unlike Run, it is the same after oriel restarts
	Ranks     int                 `json:"ranks"`
	Duration  int64               `json:"duration"`
	PlayFrom  int64               `json:"playFrom"` // with PlayTo, the times that are played unless the page zooms on time
	PlayTo    int64               `json:"playTo"`
	Events    int64               `json:"events"`
	Growing   bool                `json:"growing"`
	Synthetic bool                `json:"synthetic"`
	Problems  []string            `json:"problems"`
	Functions []function          `json:"functions"`
	Comms     []trace.CommSummary `json:"comms"`
}

type function struct {
	Name   string `json:"name"`
	Family string `json:"family"`
	Colour string `json:"colour"`
	Calls  int64  `json:"calls"`
}

func describe(t *trace.Trace) info {
	const mostComms = 1000 // in a menu
	summary, played := t.Summary(), animate.View{}.Played(t)
	i := info{
		Run: t.Run, ID: fmt.Sprint(filepath.Base(t.Path), " ", t.Ranks, " ", t.Origin), Ranks: t.Ranks,
		Duration: t.Duration, PlayFrom: played.From, PlayTo: played.To, Events: summary.Events, Growing: t.Growing, Synthetic: t.Synthetic,
		Problems: summary.Problems, Functions: []function{}, Comms: summary.Comms[:min(len(summary.Comms), mostComms)],
	}
	for _, key := range animate.Legend(t) {
		i.Functions = append(i.Functions, function{key.Function, key.Family.String(), fmt.Sprintf("#%02x%02x%02x", key.Colour.R, key.Colour.G, key.Colour.B), key.Calls})
	}
	return i
}
