package slurm

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/launcher"
)

// keyFor names the key to use for each option that the script relies on.
var keyFor = map[string]string{
	"output": "log", "error": "log", "open-mode": "log", "array": "array", "signal": "warn_seconds", "time": "time",
	"nodes": "nodes", "ntasks": "ranks", "ntasks-per-node": "ranks", "cpus-per-task": "cpus_per_rank",
	"requeue": "requeue", "no-requeue": "requeue", "wrap": "setup",
}

func (sub Submission) addOptions(s *Script, size size) error {
	set := sub.job.Slurm
	if err := s.setPlace(cmp.Or(set.Name, sub.job.Name), filepath.Dir(sub.job.Path), sub.logPattern()); err != nil {
		return err
	}
	s.add("open-mode", "append")
	s.add("partition", set.Partition)
	s.add("account", set.Account)
	s.add("qos", set.QOS)
	s.add("constraint", set.Constraint)
	sub.addResources(s, size)
	s.add("time", set.Time)
	if sub.isArray() {
		s.add("array", fmt.Sprintf("0-%d", set.Array-1))
	}
	if !sub.view {
		s.add("signal", fmt.Sprintf("B:USR1@%d", cmp.Or(set.WarnSeconds, defaultWarning(set.Time))))
	}
	if sub.requeues() {
		s.addSwitch("requeue")
	} else {
		s.addSwitch("no-requeue")
	}
	if set.Survive {
		s.addSwitch("no-kill")
	}
	if err := addUsersOptions(s, set.Options); err != nil {
		return err
	}
	return s.check()
}

func addUsersOptions(s *Script, written []string) error {
	own := len(s.options)
	err := s.addWritten(written)
	for _, o := range s.options[own:] {
		if key, taken := keyFor[o.name]; taken {
			return fault.Inputf("slurm.options cannot hold --%s; set slurm.%s instead", o.name, key)
		}
		if slices.Contains([]string{"wait", "clusters", "test-only"}, o.name) {
			return fault.Inputf("slurm.options cannot hold --%s; print the script with --dry-run, and give it to sbatch yourself", o.name)
		}
	}
	return err
}

func (sub Submission) addResources(s *Script, size size) {
	if sub.program.MPI.Family == launcher.None { // one process holds all the ranks
		size.nodes, size.ranks, size.cpus = 1, 1, size.ranks*max(size.cpus, 1)
	}
	s.add("nodes", size.nodes)
	s.add("ntasks", size.ranks)
	if size.nodes > 1 && size.ranks%size.nodes == 0 {
		s.add("ntasks-per-node", size.ranks/size.nodes)
	}
	s.add("cpus-per-task", size.cpus)
	s.add("gpus-per-node", sub.job.Slurm.GPUsPerNode)
	s.add("mem", strings.NewReplacer("iB", "", " ", "").Replace(sub.job.Slurm.Memory)) // Slurm's G is GiB
}

// logPattern honours Slurm's patterns, such as %j, in slurm.log and nowhere else.
func (sub Submission) logPattern() string {
	pattern := sub.job.Slurm.Log
	switch {
	case filepath.IsAbs(pattern):
		return pattern
	case pattern == "" && sub.isArray():
		pattern = literal(sub.job.Name) + "-%A_%a.log"
	case pattern == "":
		pattern = literal(sub.job.Name) + "-%j.log"
	}
	return filepath.Join(literal(filepath.Dir(sub.job.Path)), pattern)
}

// logDir is the folder of the log, as far as it is known beforehand.
func (sub Submission) logDir() string {
	fixed, _, _ := strings.Cut(sub.job.Slurm.Log, "%")
	if filepath.IsAbs(fixed) {
		return filepath.Dir(fixed)
	}
	return filepath.Join(filepath.Dir(sub.job.Path), filepath.Dir(fixed))
}

// Prepare makes the log's folder and tries it. Slurm does neither: its job just fails, with no log to say why.
func (sub Submission) Prepare() error {
	if err := atomicfile.Check(filepath.Join(sub.logDir(), "log")); err != nil {
		return fault.Inputf("the job cannot write its log in %s; set slurm.log: %w", sub.logDir(), err)
	}
	return nil
}

// defaultWarning is the seconds between the warning and the time limit. Slurm may warn half a minute
// earlier still, so a job of a few minutes gets less.
func defaultWarning(limit string) int {
	const usual, least = 60, 10
	var hours, minutes int
	switch parts := strings.Split(limit, ":"); {
	case strings.Contains(limit, "-"): // days
		return usual
	case len(parts) == 3:
		hours, _ = strconv.Atoi(parts[0])
		minutes, _ = strconv.Atoi(parts[1])
	default:
		minutes, _ = strconv.Atoi(parts[0])
	}
	if minutes += 60 * hours; minutes == 0 && !strings.Contains(limit, ":") { // none, or UNLIMITED
		return usual
	}
	return min(max(10*minutes, least), usual)
}
