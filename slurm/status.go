package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/timelimit"
)

// Status describes a job, one task of an array, or one component of a heterogeneous job.
type Status struct {
	ID       string `json:"job_id"` // 12; 12_3 for a task, 12+1 for a component
	Name     string `json:"name"`
	State    string `json:"state"` // Slurm's word, such as PENDING, RUNNING or COMPLETED
	Reason   string `json:"reason,omitempty"`
	ExitCode int    `json:"exit_code"` // once it has ended; 0 only if it is COMPLETED
	Restarts int    `json:"restarts"`
	Nodes    string `json:"nodes,omitempty"`
	Elapsed  string `json:"elapsed,omitempty"`
	Limit    string `json:"time_limit,omitempty"`
	Log      string `json:"log,omitempty"`

	// Elapsed and Limit as numbers.
	ElapsedSeconds float64 `json:"elapsed_s"`
	LimitSeconds   float64 `json:"time_limit_s,omitempty"`

	cluster, rawID, user string // as the job's own environment has them
	folder               string // where it was started
	neverStarted         bool   // Slurm could not start the script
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
	case s.neverStarted:
		return strings.TrimSuffix("FAILED to start; the nodes must be able to write its log, "+s.Log, ", ")
	case s.State == "FAILED":
		return fmt.Sprintf("FAILED with exit status %d", s.ExitCode)
	case s.State != "PENDING" || s.Reason == "":
		return s.State
	case s.Restarts > 0 && s.Reason == "BeginTime":
		return "PENDING (requeued)"
	case slices.Contains([]string{"PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit"}, s.Reason) || strings.Contains(s.Reason, "PerJob"):
		return "PENDING (" + s.Reason + "); it asks for more than is allowed, and will not start as it is"
	}
	return "PENDING (" + s.Reason + ")"
}

// setExitCode reads STATUS:SIGNAL, or the raw wait status that squeue prints before release 23.02.
func (s *Status) setExitCode(text string) {
	var status, signal int
	if n, _ := fmt.Sscanf(text, "%d:%d", &status, &signal); n == 1 {
		status, signal = status>>8&0xff, status&0x7f
	}
	const firstRealTimeSignal = 32 // Slurm's own errors pose as these
	switch {
	case !s.Ended() || s.State == "COMPLETED":
		s.ExitCode = 0
	case s.State != "FAILED":
		s.ExitCode = 1
	case signal >= firstRealTimeSignal:
		s.ExitCode, s.neverStarted = 1, true
	case signal > 0:
		s.ExitCode = 128 + signal
	default:
		s.ExitCode = max(status, 1)
	}
}

func (s *Status) setTimes(elapsed, limit string) {
	used, _ := timelimit.Parse(elapsed) // 0 for words such as INVALID and NOT_SET
	allowed, _ := timelimit.Parse(limit)
	s.Elapsed, s.Limit, s.ElapsedSeconds, s.LimitSeconds = elapsed, limit, used.Seconds(), allowed.Seconds()
}

// Overall picks the task that speaks for an array: the first that runs, else waits, else failed.
func Overall(tasks []Status) Status {
	for _, speaks := range []func(Status) bool{
		func(s Status) bool { return s.State == "RUNNING" },
		func(s Status) bool { return !s.Ended() },
		func(s Status) bool { return s.ExitCode != 0 },
	} {
		if i := slices.IndexFunc(tasks, speaks); i >= 0 {
			return tasks[i]
		}
	}
	return tasks[0]
}

func byID(a, b Status) int { return slices.Compare(idNumbers(a.ID), idNumbers(b.ID)) }

func idNumbers(id string) []int {
	var job, part int
	_, _ = fmt.Sscanf(id, "%d%c%d", &job, new(rune), &part) // most jobs have no parts
	return []int{job, part}
}
