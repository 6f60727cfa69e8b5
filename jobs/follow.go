package jobs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/session"
)

// Following is a job's time steps, in files that may still be being written. It is safe for concurrent use.
type Following struct {
	job      *Job
	current  atomic.Pointer[timeline]
	rewrites atomic.Int64 // counts the times that Refresh has found a file changed

	mu      sync.Mutex
	listed  string            // the listing from which the current steps were found
	stamps  map[string]string // the size and time of each file
	edition int
	next    time.Time // before which the files are left alone
}

// Follow checks the job against the headers of its data, for a viewer, which calls [Following.Refresh] now and then.
// Unlike [Job.Plan], it leaves the output alone.
func (j *Job) Follow() (*Following, error) {
	if err := j.check(); err != nil {
		return nil, j.Locate(err)
	}
	timeline, err := j.openTimeline(growing(0))
	if err != nil {
		return nil, j.Locate(err)
	}
	f := &Following{job: j}
	f.current.Store(timeline)
	f.restamp()
	return f, nil
}

// Steps returns how many time steps there are now.
func (f *Following) Steps() int { return f.current.Load().steps() }

// Notes says what had to be guessed or left out in reading the files.
func (f *Following) Notes() []string {
	t := f.current.Load()
	if err := t.unfinished(); err != nil {
		return append(t.notes(), fmt.Sprint("the last step joins once it is whole: ", err))
	}
	return t.notes()
}

// Snapshot describes one of the time steps. Its key changes when the files do, so that they are read again.
func (f *Following) Snapshot(ctx context.Context, step int) (session.Snapshot, error) {
	rewrites := f.rewrites.Load()
	snapshot, err := f.current.Load().Snapshot(ctx, step)
	snapshot.Key = fmt.Sprintf("%p %v %v %v", f, step, rewrites, snapshot.Data)
	return snapshot, err
}

// Survey picks the steps that open choices should suit: evenly spread, and no more than most or run.survey.
func (f *Following) Survey(most int) []int {
	return auto.Spread(f.Steps(), min(most, setting.Or(f.job.Run.Survey, most)))
}

// JobFile returns a job that draws one time step as a viewer shows it, or all of them if step is negative.
func (f *Following) JobFile(view session.View, step int) ([]byte, error) {
	if len(f.job.Given) > 0 {
		return nil, fault.Inputf("a job file cannot name a script's arrays; save them to a file, and view that")
	}
	job, t := f.job.seenAs(view), f.current.Load()
	if step >= 0 {
		job.Data.Watch = nil
	}
	for i, table := range job.dataTables() {
		if step < 0 || len(t.series[i].all.Steps) == 1 {
			continue
		}
		index := t.series[i].index(step)
		table.First, table.Last, table.Stride = index, &index, nil
		if i == 0 {
			job.Data = table.Data
		} else {
			table.Path = f.job.Sources[table.name].Path // it may be left to [data]
			job.Sources[table.name] = table.Data
		}
	}
	return job.Marshal()
}

// Refresh lists the steps again if the files have changed, and returns a number that changes when the steps
// or their files do. It spends a twentieth of the time at most. Files that cannot be read are taken for half written,
// and tried again.
func (f *Following) Refresh() (edition int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	began := time.Now()
	if began.Before(f.next) {
		return f.edition
	}
	f.restamp()
	if listing := fmt.Sprint(f.rewrites.Load(), f.job.listing()); listing != f.listed && f.relist() {
		f.listed = listing
	}
	f.next = began.Add(20 * time.Since(began))
	return f.edition
}

// relist takes the steps that are whole now, and reports whether those are all there are.
func (f *Following) relist() bool {
	timeline, err := f.job.openTimeline(growing(settle))
	// A last step that is being written again stays.
	if err != nil || timeline.unfinished() != nil && timeline.steps() < f.Steps() {
		return false
	}
	if ends(f.current.Swap(timeline)) != ends(timeline) {
		f.edition++
	}
	f.restamp()
	return timeline.unfinished() == nil
}

// restamp notes the size and time of every file of the data, and counts a rewrite if one has changed.
func (f *Following) restamp() {
	stamps, changed := map[string]string{}, false
	for _, s := range f.current.Load().series {
		for _, path := range s.all.AllFiles {
			if info, err := os.Stat(path); err == nil {
				stamps[path] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
			}
			// A file that has gone may come back with other contents, so its stamp is kept.
			old, known := f.stamps[path]
			stamps[path] = cmp.Or(stamps[path], old)
			changed = changed || known && old != stamps[path]
		}
	}
	if f.stamps = stamps; changed {
		f.rewrites.Add(1)
		f.edition++
	}
}

// listing sums up, without opening any file, whatever could change the list of steps.
func (j *Job) listing() (listing string) {
	for _, table := range j.dataTables() {
		for _, pattern := range table.Path {
			listing += formats.Listing(pattern)
		}
	}
	return listing
}

func ends(t *timeline) string { return fmt.Sprint(t.steps(), t.files(0), t.files(t.steps()-1)) }
