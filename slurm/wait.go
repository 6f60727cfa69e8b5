package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

const (
	// Every user shares the controller, so questions slow from the first pace to the second.
	quickestPoll, slowestPoll = 200 * time.Millisecond, 10 * time.Second
	// A controller that is restarted, or fails over, is silent for a while.
	longestOutage = 15 * time.Minute
)

// Watcher receives what happens to a job while it is waited for.
type Watcher struct {
	Changed func(Status) // a job or task has a new state, or a new reason to wait
	Warn    func(string)
	Log     io.Writer
}

// Wait follows a job to its end, through requeues, and returns its last status; for an array,
// the Overall one. If ctx ends first, the job is left running.
func Wait(ctx context.Context, id string, w Watcher) (Status, error) {
	f := follower{Watcher: w, seen: map[string]Status{}, copied: map[string]int64{}}
	pause, answered := quickestPoll, time.Now()
	for failing := false; ; {
		tasks, err := Query(ctx, id)
		switch {
		case err == nil:
			answered = time.Now()
			if f.update(tasks) {
				pause = quickestPoll
			}
			if Overall(tasks).Ended() {
				return f.outcome()
			}
		case ctx.Err() != nil || errors.Is(err, fault.ErrInput) || errors.Is(err, exec.ErrNotFound) || time.Since(answered) > longestOutage:
			return Status{}, err
		case !failing:
			w.Warn(fmt.Sprintf("%v; still trying", err))
		}
		failing = err != nil
		if err := rest(ctx, &pause); err != nil {
			return Status{}, err
		}
	}
}

// rest waits for the pause, and lengthens it for next time.
func rest(ctx context.Context, pause *time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(*pause):
		*pause = min(*pause*9/8, slowestPoll)
		return nil
	}
}

type follower struct {
	Watcher
	seen   map[string]Status // by task
	copied map[string]int64  // bytes, by log
}

// update reports what is new, and whether any state changed.
func (f *follower) update(tasks []Status) (changed bool) {
	for _, now := range tasks {
		before := f.seen[now.ID]
		f.seen[now.ID] = now
		if before.Ended() {
			continue
		}
		news := now.State != before.State || now.Restarts != before.Restarts || now.State == "PENDING" && now.Reason != before.Reason
		changed = changed || news
		// A job's start is told before its output, and its end after.
		if now.State != "RUNNING" {
			f.copyLog(now)
		}
		if news {
			f.Changed(now)
		}
		if now.State == "RUNNING" {
			f.copyLog(now)
		}
	}
	return changed
}

// copyLog passes on what is new in the log. It opens the file each time, which makes NFS look again.
func (f *follower) copyLog(s Status) {
	if s.State == "PENDING" && s.Restarts == 0 {
		return
	}
	log, err := os.Open(s.Log)
	if err != nil {
		return // not made yet, or on a disk that only the node sees
	}
	defer log.Close()
	n, _ := io.Copy(f.Log, io.NewSectionReader(log, f.copied[s.Log], 1<<62)) // the next poll tries the rest
	f.copied[s.Log] += n
}

func (f *follower) outcome() (Status, error) {
	end := Overall(slices.SortedFunc(maps.Values(f.seen), byID))
	if !end.Ended() {
		return Status{}, fmt.Errorf("job %s: %w; see %s", end.ID, errUnknownJob, end.Log)
	}
	return end, nil
}
