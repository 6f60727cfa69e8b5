package field

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/viewer"
)

// serveSocket serves one browser. Whatever waits for that browser does so in a goroutine of its own, and holds no data.
func (f *Field) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := viewer.Accept(w, r)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }() // it may be closed already
	canvas, edition := &canvas{field: f}, 0
	if f.run != nil {
		canvas.oldStep = catchUp(r.Context(), f.run)
	} else {
		edition = f.Series.Refresh()
	}
	if f.tellSteps(r.Context(), socket, edition) != nil {
		return
	}

	id, scheduler, heard := f.viewers.Add(1), newScheduler(canvas), make(chan struct{}, 1)
	group, ctx := errgroup.WithContext(r.Context())
	defer Renders.React(f.Runtime, func(request Request) {
		if request.Viewer == id {
			scheduler.request(request)
		}
	})()
	// This runs in the viewer's own scheduler. Another goroutine would have to wait for a core while the next frame is drawn.
	defer Images.React(f.Runtime, func(picture Picture) {
		if picture.Viewer == id && deliver(ctx, socket, picture) != nil {
			_ = socket.CloseNow() // listen then fails, which ends the rest
		}
	})()

	group.Go(func() error { scheduler.run(ctx); return nil })
	group.Go(func() error { return f.listen(ctx, socket, id, scheduler, heard) })
	if f.run != nil {
		group.Go(func() error { follow(ctx, f.run, scheduler); return nil })
		group.Go(func() error { return report(ctx, socket, f.run, heard) })
	} else {
		group.Go(func() error { return f.followSeries(ctx, socket, edition) })
	}
	_ = group.Wait() // a browser may leave in any way
}

// tellSteps sends the length and edition of the series, or 0 for a running simulation.
func (f *Field) tellSteps(ctx context.Context, socket *websocket.Conn, edition int) error {
	steps := 0
	if f.Series != nil {
		steps = f.Series.Steps()
	}
	return wsjson.Write(ctx, socket, map[string]int{"steps": steps, "edition": edition})
}

// followSeries tells the page when the series' files have changed since the edition that it was told.
func (f *Field) followSeries(ctx context.Context, socket *websocket.Conn, told int) error {
	for {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
		if edition := f.Series.Refresh(); edition != told {
			if err := f.tellSteps(ctx, socket, edition); err != nil {
				return err
			}
			told = edition
		}
	}
}

// listen takes the page's messages: {"render": REQUEST}, {"shown": true} for each picture, and {"heard": true} for each report.
func (f *Field) listen(ctx context.Context, socket *websocket.Conn, id int64, scheduler *scheduler, heard chan struct{}) error {
	for {
		var message struct {
			Render *Request `json:"render"`
			Shown  bool     `json:"shown"`
			Heard  bool     `json:"heard"`
		}
		if err := wsjson.Read(ctx, socket, &message); err != nil {
			return err
		}
		if message.Shown {
			scheduler.acknowledge()
		}
		if message.Heard {
			raise(heard)
		}
		if message.Render != nil {
			message.Render.Viewer = id
			Renders.Publish(f.Runtime, *message.Render)
		}
	}
}

// deliver sends a picture as the length of its JSON in four bytes, the JSON, and the file.
func deliver(ctx context.Context, socket *websocket.Conn, picture Picture) error {
	about, err := json.Marshal(picture)
	if err != nil {
		return err
	}
	return socket.Write(ctx, websocket.MessageBinary, slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(about))), about, picture.File))
}
