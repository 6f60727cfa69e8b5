package slurm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Status describes a job, or one task of an array.
type Status struct {
	ID       string `json:"job_id"` // 12, or 12_3 for a task
	Name     string `json:"name"`
	State    string `json:"state"` // Slurm's word, such as PENDING, RUNNING or COMPLETED
	Reason   string `json:"reason,omitempty"`
	ExitCode int    `json:"exit_code"` // once it has ended; 0 only if it is COMPLETED
	Restarts int    `json:"restarts"`
	Nodes    string `json:"nodes,omitempty"`
	Elapsed  string `json:"elapsed,omitempty"`
	Limit    string `json:"time_limit,omitempty"`
	Log      string `json:"log,omitempty"`

	cluster, rawID, user string // as the job's own environment has them
}

// Ended reports whether the job is over for good.
func (s Status) Ended() bool {
	return slices.Contains([]string{
		"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY",
	}, s.State)
}

// Describe gives the state in a few words, with what the user most wants to know in it.
func (s Status) Describe() string {
	switch {
	case s.State == "RUNNING":
		return "RUNNING on " + s.Nodes
	case s.State == "FAILED" && s.Reason == "JobLaunchFailure" && s.ExitCode == 1:
		return "FAILED to start; the nodes must be able to write its log, " + s.Log
	case s.State == "FAILED":
		return fmt.Sprintf("FAILED with exit status %d", s.ExitCode)
	case s.State != "PENDING" || s.Reason == "":
		return s.State
	case s.Restarts > 0 && s.Reason == "BeginTime":
		return "PENDING (requeued)"
	case strings.HasPrefix(s.Reason, "Partition") && s.Reason != "PartitionDown" || strings.Contains(s.Reason, "PerJob"):
		return "PENDING (" + s.Reason + "); it asks for more than is allowed, and will not start as it is"
	}
	return "PENDING (" + s.Reason + ")"
}

var errUnknownJob = errors.New("Slurm does not know it, or forgot it some minutes after it ended") //nolint:staticcheck // a proper noun

var idPattern = regexp.MustCompile(`^\d+(_\d+)?$`)

// Query returns the job's status, or that of each of an array's tasks.
func Query(ctx context.Context, id string) ([]Status, error) {
	if !idPattern.MatchString(id) {
		return nil, fault.Inputf("%q is not a job id, such as 1234 or 1234_5; `oriel status` lists yours", id)
	}
	tasks, err := squeue(ctx, "--jobs="+id)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") {
		return nil, err
	}
	if len(tasks) > 0 && tasks[0].ID == id {
		return tasks, nil
	}
	// The queue forgets an array's tasks one by one.
	for _, past := range history(ctx, id) {
		if !slices.ContainsFunc(tasks, func(s Status) bool { return s.ID == past.ID || s.rawID == past.ID }) {
			tasks = append(tasks, past)
		}
	}
	if len(tasks) == 0 {
		return nil, fault.Inputf("job %s: %w", id, errUnknownJob)
	}
	slices.SortFunc(tasks, byID)
	return tasks, nil
}

// Overall picks the task that speaks for an array: the first that runs, else waits, else failed.
func Overall(tasks []Status) Status {
	weight := func(s Status) int {
		return slices.Index([]bool{s.State == "RUNNING", !s.Ended(), s.ExitCode != 0, true}, true)
	}
	return slices.MinFunc(tasks, func(a, b Status) int { return weight(a) - weight(b) })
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
		_, err = call(ctx, "", "scancel", id)
	}
	return before, err
}

// Names and paths may hold any printable character, so control characters part fields and rows.
const fieldEnd, rowEnd = "\x1f", "\x1e"

var queueFields = []string{
	"JobArrayID", "JobID", "Name", "State", "Reason", "exit_code", "RestartCnt",
	"NodeList", "TimeUsed", "TimeLimit", "Cluster", "UserName", "WorkDir", "STDOUT",
}

func squeue(ctx context.Context, filter string) ([]Status, error) {
	format := strings.Join(queueFields, ":"+fieldEnd+",") + ":" + rowEnd
	r, err := call(ctx, "", "squeue", "--noheader", "--array", "--states=all", "--Format="+format, filter)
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
	slices.SortFunc(jobs, byID)
	return jobs, nil
}

func parseQueueRow(fields []string) Status {
	get := func(name string) string { return fields[slices.Index(queueFields, name)] }
	s := Status{
		ID: get("JobArrayID"), Name: get("Name"), State: get("State"), Nodes: get("NodeList"),
		Elapsed: get("TimeUsed"), Limit: get("TimeLimit"), cluster: get("Cluster"), rawID: get("JobID"), user: get("UserName"),
	}
	if reason := get("Reason"); reason != "None" {
		s.Reason = reason
	}
	s.Restarts, _ = strconv.Atoi(get("RestartCnt"))
	s.setExitCode(get("exit_code"))
	array, task, _ := strings.Cut(s.ID, "_")
	s.Log = strings.NewReplacer("%%", "%", "%j", s.rawID, "%A", array, "%a", task, "%x", s.Name, "%u", s.user).Replace(get("STDOUT"))
	if s.Log != "" && !filepath.IsAbs(s.Log) {
		s.Log = filepath.Join(get("WorkDir"), s.Log)
	}
	return s
}

// setExitCode reads STATUS:SIGNAL, or the raw wait status that older releases of squeue print.
func (s *Status) setExitCode(text string) {
	var status, signal int
	if n, _ := fmt.Sscanf(text, "%d:%d", &status, &signal); n == 1 {
		status, signal = status>>8&0xff, status&0x7f
	}
	switch {
	case !s.Ended() || s.State == "COMPLETED":
		s.ExitCode = 0
	case s.State == "FAILED" && signal == 0 && status != 0:
		s.ExitCode = status
	case s.State == "FAILED" && signal > 0 && signal < 32: // Slurm's own errors pose as higher signals
		s.ExitCode = 128 + signal
	default:
		s.ExitCode = 1
	}
}

// history asks the accounting database, and then the completion log. A cluster may have neither.
func history(ctx context.Context, id string) []Status {
	for _, source := range []string{"--allocations", "--completion"} {
		r, _ := call(ctx, "", "sacct", source, "--noheader", "--parsable2", "--jobs="+id, "--format=JobID,State,ExitCode,Elapsed,NodeList,JobName")
		var tasks []Status
		for line := range strings.Lines(r.stdout) {
			f := strings.SplitN(strings.TrimSuffix(line, "\n"), "|", 6)
			if len(f) < 6 || f[0] != id && !strings.HasPrefix(f[0], id+"_") {
				continue
			}
			s := Status{ID: f[0], Elapsed: f[3], Nodes: f[4], Name: f[5]}
			s.State, _, _ = strings.Cut(f[1], " ") // "CANCELLED by 1000"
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

func byID(a, b Status) int { return slices.Compare(idNumbers(a.ID), idNumbers(b.ID)) }

func idNumbers(id string) []int {
	var job, task int
	_, _ = fmt.Sscanf(id, "%d_%d", &job, &task) // most jobs have no task
	return []int{job, task}
}
