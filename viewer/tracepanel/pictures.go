package tracepanel

import (
	"image"
	"reflect"
	"sync"

	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/animate"
)

// This file has the pictures that do not move: the traffic matrix and the timeline.

type matrix struct {
	trace.Traffic
	PNG   []byte          `json:"png"`
	Cells image.Rectangle `json:"cells"`
}

func traffic(t *trace.Trace, view animate.View) (any, error) {
	if err := view.Check(t); err != nil {
		return nil, err
	}
	drawn := animate.NewMatrix(t, view)
	return matrix{drawn.Traffic, encode.PNGOf(drawn.Picture), drawn.Cells}, nil
}

type timelineRequest struct {
	View    animate.View `json:"view"`
	Pointer image.Point  `json:"pointer"`
}

type drawnTimeline struct {
	PNG  []byte          `json:"png"`
	Plot image.Rectangle `json:"plot"`
	From int64           `json:"from"`
	To   int64           `json:"to"`
}

// A timelines keeps the last timeline, since the pointer asks about it many times.
type timelines struct {
	source *source

	mu       sync.Mutex
	view     animate.View
	timeline *animate.Timeline
}

func (l *timelines) draw(t *trace.Trace, asked timelineRequest) (any, error) {
	timeline, err := animate.NewTimeline(t, asked.View, l.source.analysis().findings)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	l.view, l.timeline = asked.View, timeline
	l.mu.Unlock()
	plot, from, to := timeline.Plot()
	return drawnTimeline{encode.PNGOf(timeline.Picture()), plot, from, to}, nil
}

func (l *timelines) inspect(t *trace.Trace, asked timelineRequest) (_ any, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timeline == nil || !reflect.DeepEqual(l.view, asked.View) { // another browser has drawn since
		if l.timeline, err = animate.NewTimeline(t, asked.View, l.source.analysis().findings); err != nil {
			return nil, err
		}
		l.view = asked.View
	}
	return l.timeline.Inspect(asked.Pointer), nil
}
