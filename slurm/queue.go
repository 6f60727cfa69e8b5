package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
)

var errUnknownJob = errors.New("Slurm does not know it, or forgot it some minutes after it ended") //nolint:staticcheck // a proper noun

var idPattern = regexp.MustCompile(`^\d+([_+]\d+)?$`)

// Query returns the job's status, or that of each of its tasks or components.
func Query(ctx context.Context, id string) ([]Status, error) {
	tasks, err := queued(ctx, id)
	if err != nil || len(tasks) > 0 && tasks[0].ID == id {
		return tasks, err
	}
	if tasks = withHistory(ctx, id, tasks); len(tasks) == 0 {
		return nil, fault.Inputf("job %s: %w", id, errUnknownJob)
	}
	return tasks, nil
}

// List returns the user's jobs that are queued, running or lately ended.
func List(ctx context.Context) ([]Status, error) { return squeue(ctx, "--me") }

// Cancel ends a job, unless it has ended already, and returns its status from before.
func Cancel(ctx context.Context, id string) (Status, error) {
	tasks, err := Query(ctx, id) // scancel is silent about a job that does not exist
	if err != nil {
		return Status{}, err
	}
	before := Overall(tasks)
	if !before.Ended() {
		_, err = callCluster(ctx, "", "scancel", id)
	}
	return before, err
}

// queued returns what the controller still holds of a job, which may be nothing.
func queued(ctx context.Context, id string) ([]Status, error) {
	if !idPattern.MatchString(id) {
		return nil, fault.Inputf("%q is not a job id, such as 1234 or 1234_5; 'oriel status' lists yours", id)
	}
	tasks, err := squeue(ctx, "--jobs="+id)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") {
		return nil, err
	}
	// Asked for one component, squeue may give them all.
	return slices.DeleteFunc(tasks, func(s Status) bool { return strings.Contains(id, "+") && s.ID != id }), nil
}

// Names and paths may hold any printable character, so control characters part fields and rows.
const fieldEnd, rowEnd = "\x1f", "\x1e"

var queueFields = []string{
	"JobArrayID", "JobID", "Name", "State", "Reason", "exit_code", "RestartCnt",
	"NodeList", "BatchHost", "TimeUsed", "TimeLimit", "Cluster", "UserName", "WorkDir", "STDOUT",
}

func squeue(ctx context.Context, filter string) ([]Status, error) {
	format := strings.Join(queueFields, ":0"+fieldEnd+",") + ":0" + rowEnd
	// By default it leaves out jobs in hidden partitions, and those that run on another cluster of a federation.
	r, err := callCluster(ctx, "", "squeue", "--noheader", "--array", "--all", "--federation", "--states=all", "--Format="+format, filter)
	if err != nil {
		return nil, err
	}
	jobs := []Status{}
	for row := range strings.SplitSeq(r.stdout, rowEnd+"\n") {
		if fields := strings.Split(row, fieldEnd); len(fields) == len(queueFields) {
			jobs = append(jobs, parseQueueRow(fields))
		} else if row != "" {
			return nil, fmt.Errorf("cannot read squeue's answer %q", row)
		}
	}
	jobs = slices.DeleteFunc(jobs, func(s Status) bool { return s.State == "REVOKED" }) // a copy of a job that runs elsewhere
	slices.SortFunc(jobs, byID)
	return jobs, nil
}

func parseQueueRow(fields []string) Status {
	get := func(name string) string { return fields[slices.Index(queueFields, name)] }
	s := Status{
		ID: get("JobArrayID"), Name: get("Name"), State: get("State"), Nodes: get("NodeList"),
		cluster: get("Cluster"), rawID: get("JobID"), user: get("UserName"), folder: get("WorkDir"),
	}
	if reason := get("Reason"); reason != "None" {
		s.Reason = reason
	}
	s.Restarts, _ = strconv.Atoi(get("RestartCnt"))
	s.setTimes(get("TimeUsed"), get("TimeLimit"))
	s.setExitCode(get("exit_code"))
	s.Log = s.logPath(get("STDOUT"), get("WorkDir"), get("BatchHost"))
	return s
}

// withHistory adds the ended tasks that the queue has forgotten, which it does one by one.
func withHistory(ctx context.Context, id string, tasks []Status) []Status {
	for _, past := range history(ctx, id) {
		if !slices.ContainsFunc(tasks, func(s Status) bool { return s.ID == past.ID || s.rawID == past.ID }) {
			tasks = append(tasks, past)
		}
	}
	slices.SortFunc(tasks, byID)
	return tasks
}

// history asks the accounting database, and then the completion log. A cluster may have neither.
func history(ctx context.Context, id string) []Status {
	for _, source := range []string{"--allocations", "--completion"} {
		r, _ := callCluster(ctx, "", "sacct", source, "--noheader", "--parsable2", "--jobs="+id, "--format=JobID,State,ExitCode,Elapsed,NodeList,JobName")
		var tasks []Status
		for line := range strings.Lines(r.stdout) {
			f := strings.SplitN(strings.TrimSuffix(line, "\n"), "|", 6)
			if len(f) < 6 || f[0] != id && !startsWithAny(f[0], id+"_", id+"+") {
				continue
			}
			s := Status{ID: f[0], Nodes: f[4], Name: f[5]}
			s.State, _, _ = strings.Cut(f[1], " ") // "CANCELLED by 1000"
			s.setTimes(f[3], "")
			s.setExitCode(f[2])
			if s.Ended() { // a requeued job has a line for each run
				tasks = append(slices.DeleteFunc(tasks, func(t Status) bool { return t.ID == s.ID }), s)
			}
		}
		if len(tasks) > 0 {
			return tasks
		}
	}
	return nil
}
