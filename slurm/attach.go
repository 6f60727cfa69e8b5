package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/oriel-hpc/oriel/internal/viewerlink"
)

// ErrNoViewerYet matches Attach's error for a job that may still start a viewer.
var ErrNoViewerYet = errors.New("no viewer yet")

// Attachment is the way from the user's own computer to a job's viewer.
type Attachment struct {
	JobID string `json:"job_id"`
	Host  string `json:"host"`
	Port  int    `json:"port"`
	SSH   string `json:"ssh"` // to run on the user's computer
	URL   string `json:"url"` // to open there, once SSH runs
}

// Route is the user's end of an attachment.
type Route struct {
	Login string // [USER@]HOST of the login node, as the user's computer knows it; by default this one
	Port  uint16 // on the user's computer; 0 is the viewer's own
}

// HasViewer reports whether the job is serving a viewer.
func (s Status) HasViewer() bool {
	_, err := s.viewer()
	return err == nil
}

func (s Status) viewer() (viewerlink.Link, error) {
	switch {
	case s.Ended():
		return viewerlink.Link{}, fmt.Errorf("job %s has ended: %s", s.ID, s.State)
	case s.State != "RUNNING":
		return viewerlink.Link{}, fmt.Errorf("%w: job %s is %s", ErrNoViewerYet, s.ID, s.Describe())
	}
	link, err := viewerlink.Find(s.linkName())
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: job %s is running without one; 'oriel submit --view', or 'oriel view' in a batch script, starts one", ErrNoViewerYet, s.ID)
	}
	return link, err
}

// Attach finds a running job's viewer.
func Attach(ctx context.Context, id string, route Route) (Attachment, error) {
	tasks, err := Query(ctx, id)
	if err != nil {
		return Attachment{}, err
	}
	job := Overall(tasks)
	if i := slices.IndexFunc(tasks, Status.HasViewer); i >= 0 {
		job = tasks[i]
	}
	link, err := job.viewer()
	if err != nil {
		return Attachment{}, err
	}
	return route.to(job, link), nil
}

// AwaitViewer is Attach, repeated until the job serves a viewer or ends.
func AwaitViewer(ctx context.Context, id string, route Route) (Attachment, error) {
	for pause := quickestPoll; ; {
		a, err := Attach(ctx, id, route)
		if !errors.Is(err, ErrNoViewerYet) {
			return a, err
		}
		if err := rest(ctx, &pause); err != nil {
			return a, err
		}
	}
}

func (r Route) to(job Status, link viewerlink.Link) Attachment {
	local := strconv.Itoa(link.Port)
	if r.Port != 0 {
		local = strconv.Itoa(int(r.Port))
	}
	if ip := net.ParseIP(link.Address); ip == nil || ip.IsUnspecified() {
		link.Address = "127.0.0.1"
	}
	forward := local + ":" + net.JoinHostPort(link.Address, strconv.Itoa(link.Port))
	here, _ := os.Hostname() // without it, the user fills in the gap
	login := cmp.Or(r.Login, here)
	if !strings.Contains(login, "@") {
		login = job.user + "@" + login
	}
	ssh := []string{"ssh", "-J", login, "-L", forward, "-N", job.user + "@" + link.Host}
	if link.Host == here {
		ssh = []string{"ssh", "-L", forward, "-N", login}
	}
	return Attachment{job.ID, link.Host, link.Port, shellescape.QuoteCommand(ssh), "http://localhost:" + local + link.Path}
}
