// Package viewerlink is the file in which a Slurm job's viewer leaves its address and token, so
// that `oriel attach` on a login node can find it, and likewise the session file for scripts. Only their owner can read them.
//
// The files lie in $XDG_STATE_HOME/oriel/viewers, by default under ~/.local/state.
package viewerlink

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

const version = 1

// Link says where a viewer listens.
type Link struct {
	Host    string `json:"host"`    // the node's name; Publish fills it in
	Address string `json:"address"` // the IP address that it listens on, such as 127.0.0.1
	Port    int    `json:"port"`
	Token   string `json:"token"`
	Path    string `json:"path"` // what follows host and port in the browser's link, token included
}

// Job names one run of a Slurm job. A requeued job keeps its id, but not its viewer.
type Job struct {
	Cluster  string
	ID       string
	Restarts int
}

type file struct {
	Version int `json:"version"`
	Link
}

// Folder returns where links are left. It is under the home folder, which a login node sees too.
func Folder() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "oriel", "viewers"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "oriel", "viewers"), err
}

func (j Job) path(extension string) (string, error) {
	folder, err := Folder()
	return filepath.Join(folder, url.PathEscape(fmt.Sprintf("%s-%s-%d%s", j.Cluster, j.ID, j.Restarts, extension))), err
}

// Publish leaves the link for the Slurm job that this process is in, and does nothing outside one.
// Call withdraw when the viewer stops; it is never nil.
func Publish(link Link) (withdraw func(), err error) {
	if link.Host, err = os.Hostname(); err != nil {
		return func() {}, err
	}
	return publish(".json", file{version, link}, "'oriel attach' will not find this viewer")
}

// PublishSession is [Publish] for the session file of the job's server.
func PublishSession(address any) (withdraw func(), err error) {
	return publish(".session", address, "scripts will not find this job by its id")
}

// FindSession returns the path of the job's session file, if it has left one.
func FindSession(job Job) (path string, found bool) {
	path, err := job.path(".session")
	if err == nil {
		_, err = os.Stat(path)
	}
	return path, err == nil
}

func publish(extension string, content any, otherwise string) (withdraw func(), err error) {
	withdraw = func() {}
	job := Job{Cluster: os.Getenv("SLURM_CLUSTER_NAME"), ID: os.Getenv("SLURM_JOB_ID")}
	if job.ID == "" {
		return withdraw, nil
	}
	job.Restarts, _ = strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")) // unset in the first run
	path, err := job.path(extension)
	if err == nil {
		err = WritePrivate(path, content)
	}
	if err != nil {
		return withdraw, fmt.Errorf("%s: %w; set XDG_STATE_HOME to a shared folder", otherwise, err)
	}
	return func() { os.Remove(path) }, nil
}

// WritePrivate writes a file of JSON, and never lets it be seen by others, or in part.
func WritePrivate(path string, content any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(content), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Find returns the job's link. Its error matches fs.ErrNotExist if the job has left none.
func Find(job Job) (Link, error) {
	path, err := job.path(".json")
	if err != nil {
		return Link{}, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Link{}, err
	}
	var content file
	if err = json.Unmarshal(data, &content); err == nil && content.Version != version {
		err = fmt.Errorf("its version is %d, and this oriel reads %d; use the oriel that the job runs", content.Version, version)
	}
	if err != nil {
		return Link{}, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return content.Link, nil
}
