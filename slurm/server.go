package slurm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/internal/viewerlink"
	"github.com/oriel-hpc/oriel/jobs"
)

// This file starts the ranks that a script asks for, and finds those of a job that it joins.

// Server is 'oriel serve' with some flags, on the ranks that a [slurm] table describes.
type Server struct {
	Program Program
	Slurm   jobs.Slurm
	Folder  string
	Flags   []string
}

func (s Server) submission() Submission {
	job := &jobs.Job{Name: "oriel", Path: filepath.Join(s.Folder, "oriel"), Slurm: s.Slurm}
	return Submission{job: job, program: s.Program, view: true, serve: s.Flags}
}

// Command returns the words that start it under the table's launcher, without a job of its own.
func (s Server) Command(ctx context.Context) ([]string, error) {
	if s.Program.MPI.Family == launcher.None {
		return nil, fault.Inputf("a launcher needs MPI, which this oriel was built without; leave it out, or load an MPI and run 'make build'")
	}
	sub := s.submission()
	size, err := sub.size()
	if err != nil {
		return nil, err
	}
	var srunFlags []string
	if s.Slurm.Ranks > 0 {
		srunFlags = append(srunFlags, fmt.Sprint("--ntasks=", size.ranks))
	}
	launch, err := sub.launch(ctx, size, srunFlags...)
	if err != nil {
		return nil, err
	}
	words := slices.Concat(launch.words, []string{s.Program.Path, "serve"}, s.Flags)
	if launch.before != "" {
		words = append([]string{"/bin/sh", "-c", launch.before + `exec "$@"`, "sh"}, words...)
	}
	return words, nil
}

// Run submits it, calls started with its session file, and follows it to its end. If ctx ends first, the job is cancelled.
func (s Server) Run(ctx context.Context, w Watcher, started func(session string) error) error {
	sub := s.submission()
	script, err := sub.script(ctx)
	if err == nil {
		err = sub.Prepare()
	}
	if err != nil {
		return err
	}
	id, err := script.Submit(ctx, w.Warn)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	changed, isUp := w.Changed, make(chan struct{})
	w.Changed = func(now Status) {
		if changed(now); now.State == "RUNNING" {
			go now.awaitSession(ctx, isUp, func(path string) {
				if err := started(path); err != nil {
					stop(err)
				}
			})
		}
	}
	end, err := Wait(ctx, id, w)
	switch {
	case err != nil:
		return errors.Join(context.Cause(ctx), endServer(context.WithoutCancel(ctx), id, isUp))
	case end.ExitCode != 0:
		return fmt.Errorf("job %s: %s; see %s", id, end.Describe(), end.Log)
	}
	return nil
}

// awaitSession closes isUp, and calls found, once the running job has left its session file.
func (s Status) awaitSession(ctx context.Context, isUp chan struct{}, found func(path string)) {
	for pause := quickestPoll / 4; rest(ctx, &pause) == nil; {
		if path, ok := viewerlink.FindSession(s.linkName()); ok {
			close(isUp)
			found(path)
			return
		}
	}
}

// endServer first gives a server that has been up a moment to end with its client, so that its job completes.
func endServer(ctx context.Context, id string, isUp chan struct{}) error {
	select {
	case <-isUp:
		moment, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if _, err := Wait(moment, id, Watcher{}); err == nil {
			return nil
		}
	default:
	}
	return abandon(ctx, id)
}

func (s Status) linkName() viewerlink.Job {
	return viewerlink.Job{Cluster: s.cluster, ID: s.rawID, Restarts: s.Restarts}
}

// Entrance is the file by which a script joins a job: the session file of its oriel, or else the address file of its simulation.
type Entrance struct {
	Session    string `json:"session,omitempty"`
	Simulation string `json:"simulation,omitempty"`
}

// FindEntrance looks once, or until the job ends. It tells note why it waits.
func FindEntrance(ctx context.Context, id string, wait bool, note func(string)) (Entrance, error) {
	for pause, said := quickestPoll, ""; ; {
		tasks, err := Query(ctx, id)
		if err != nil {
			return Entrance{}, err
		}
		for _, task := range tasks {
			if task.State != "RUNNING" {
				continue
			}
			if path, found := viewerlink.FindSession(task.linkName()); found {
				return Entrance{Session: path}, nil
			}
			if path, found := insitu.AddressOfJob(task.folder, task.rawID); found {
				return Entrance{Simulation: path}, nil
			}
		}
		job := Overall(tasks)
		why := fmt.Sprintf("job %s is %s, and has no 'oriel serve', no viewer, and no simulation's NAME.oriel in its folder", id, job.Describe())
		switch {
		case job.Ended():
			return Entrance{}, fmt.Errorf("job %s has ended: %s", id, job.State)
		case !wait:
			return Entrance{}, errors.New(why)
		case why != said:
			said = why
			note("waiting: " + why)
		}
		if err := rest(ctx, &pause); err != nil {
			return Entrance{}, err
		}
	}
}
