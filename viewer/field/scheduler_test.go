package field

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// timedDrawer takes 10 ms of simulated time for a draft and a second for a full picture, and lists what became of each.
type timedDrawer struct {
	scheduler *scheduler
	stalled   bool
	newData   bool
	log       []string
}

func (e *timedDrawer) slow() bool { return true }

func (e *timedDrawer) outdated() bool { return e.newData }

func (e *timedDrawer) draw(ctx context.Context, o frameRequest) bool {
	kind, takes := "full", time.Second
	if e.newData = false; o.draft {
		kind, takes = "draft", 10*time.Millisecond
	}
	select {
	case <-ctx.Done():
		e.log = append(e.log, fmt.Sprint("cancelled ", o.Serial))
		return false
	case <-time.After(takes):
	}
	if e.log = append(e.log, fmt.Sprint(kind, " ", o.Serial)); !e.stalled {
		e.scheduler.acknowledge()
	}
	return true
}

func TestScheduler(t *testing.T) {
	// ask makes a request, and lets some milliseconds pass.
	ask := func(e *timedDrawer, serial int64, cause Cause, ms int) {
		e.scheduler.request(Request{Serial: serial, Cause: cause})
		time.Sleep(time.Duration(ms) * time.Millisecond)
		synctest.Wait()
	}
	for name, c := range map[string]struct {
		play func(*timedDrawer)
		want []string
	}{
		"a drag faster than the drafts gets the newest each time, and the full picture at rest": {func(e *timedDrawer) {
			for serial := range int64(10) {
				ask(e, serial, Drag, 3)
			}
		}, []string{"draft 0", "draft 3", "draft 6", "draft 9", "full 9"}},

		"a new camera cancels the full frame": {func(e *timedDrawer) {
			ask(e, 1, Edit, 500)
			ask(e, 2, Drag, 0)
		}, []string{"draft 1", "cancelled 1", "draft 2", "full 2"}},

		"passing time cancels nothing and gets no draft": {func(e *timedDrawer) {
			ask(e, 1, Time, 300)
			ask(e, 2, Time, 300)
			ask(e, 3, Time, 0)
		}, []string{"full 1", "full 3"}},

		"new data is drawn once, and other news not at all": {func(e *timedDrawer) {
			ask(e, 1, Time, 2000)
			e.scheduler.refresh()
			synctest.Wait()
			e.newData = true
			e.scheduler.refresh()
			synctest.Wait()
			e.scheduler.refresh()
		}, []string{"full 1", "full 1"}},

		"a stalled browser costs two frames, and then gets the newest": {func(e *timedDrawer) {
			e.stalled = true
			for serial := range int64(50) {
				ask(e, serial, Drag, 20)
			}
			e.stalled = false
			e.scheduler.acknowledge()
		}, []string{"draft 0", "draft 1", "draft 49", "full 49"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := new(timedDrawer)
				e.scheduler = newScheduler(e)
				go e.scheduler.run(t.Context())
				c.play(e)
				time.Sleep(time.Minute)
				synctest.Wait()
				if !slices.Equal(e.log, c.want) {
					t.Errorf("drawn %q, want %q", e.log, c.want)
				}
			})
		})
	}
}
