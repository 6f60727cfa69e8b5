package slurm

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/internal/timelimit"
	"github.com/oriel-hpc/oriel/jobs"
)

// reserved has the options that the script or its submission relies on, and what to do in their place.
var reserved = []struct{ options, instead string }{
	{"output error open-mode", "set slurm.log instead"},
	{"array", "set slurm.array instead"},
	{"signal", "set slurm.warn_seconds instead"},
	{"time", "set slurm.time instead"},
	{"nodes", "set slurm.nodes instead"},
	{"ntasks ntasks-per-node tasks-per-node", "set slurm.ranks instead"},
	{"cpus-per-task", "set slurm.cpus_per_rank instead"},
	{"requeue no-requeue", "set slurm.requeue instead"},
	{"wrap", "set slurm.setup instead"},
	{"clusters", "export SLURM_CLUSTERS instead, so that 'oriel status' finds the job too"},
	{"wait test-only quiet", "print the script with --dry-run, and give it to sbatch yourself"},
}

func (sub Submission) addOptions(s *Script, size size) error {
	set := sub.job.Slurm
	warnSeconds, err := warning(set)
	if err != nil {
		return err
	}
	mem, err := memory(set.Memory)
	if err != nil {
		return err
	}
	if err := s.setPlace(cmp.Or(set.Name, sub.job.Name), filepath.Dir(sub.job.Path), sub.logPattern()); err != nil {
		return err
	}
	s.add("open-mode", "append")
	s.add("partition", set.Partition)
	s.add("account", set.Account)
	s.add("qos", set.QOS)
	s.add("constraint", set.Constraint)
	sub.addResources(s, size)
	s.add("mem", mem)
	s.add("time", timelimit.ForSlurm(set.Time))
	if sub.isArray() {
		s.add("array", fmt.Sprintf("0-%d", set.Array-1))
	}
	if !sub.view {
		s.add("signal", fmt.Sprintf("B:USR1@%d", warnSeconds))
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
		for _, r := range reserved {
			if strings.Contains(" "+r.options, " "+o.name) { // sbatch takes any start of a name
				return badKey("options", "--%s cannot be among them; %s", o.name, r.instead)
			}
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
}

// log is slurm.log with its variables expanded.
func (sub Submission) log() string {
	log, _ := jobs.ExpandOutput(sub.job.Slurm.Log, logVariables) // script refuses what does not expand
	return log
}

// logPattern honours Slurm's patterns, such as %j, in slurm.log and nowhere else.
func (sub Submission) logPattern() string {
	pattern := sub.log()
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
	fixed, _, _ := strings.Cut(strings.ReplaceAll(sub.log(), "%%", "\x00"), "%")
	fixed = strings.ReplaceAll(fixed, "\x00", "%")
	if filepath.IsAbs(fixed) {
		return filepath.Dir(fixed)
	}
	return filepath.Join(filepath.Dir(sub.job.Path), filepath.Dir(fixed))
}

// Prepare makes the log's folder and tries it. Slurm does neither: its job just fails, with no log to say why.
func (sub Submission) Prepare() error {
	err := atomicfile.Check(filepath.Join(sub.logDir(), "log"))
	if err == nil {
		err = os.MkdirAll(sub.logDir(), 0o777)
	}
	if err != nil {
		return fault.Inputf("the job cannot write its log in %s; set slurm.log: %w", sub.logDir(), err)
	}
	return nil
}

// warning is the seconds between Slurm's signal and the time limit.
func warning(set jobs.Slurm) (int, error) {
	const usual, most = 60, math.MaxUint16
	limit, err := timelimit.Parse(cmp.Or(set.Time, "0"))
	seconds := 60 * timelimit.Minutes(limit)
	switch {
	case err != nil:
		return 0, badKey("time", "cannot read %q; %w", set.Time, err)
	case set.WarnSeconds > most:
		return 0, badKey("warn_seconds", "%d is more than Slurm takes, which is %d", set.WarnSeconds, most)
	case limit == 0:
		return cmp.Or(set.WarnSeconds, usual), nil
	case set.WarnSeconds >= seconds:
		return 0, badKey("warn_seconds", "%d would stop the job as it starts; lower it, or raise slurm.time", set.WarnSeconds)
	}
	// Slurm may warn up to a minute earlier still, so a job of a few minutes gets less.
	return cmp.Or(set.WarnSeconds, min(seconds/6, usual)), nil
}

var memoryPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:([KMGT])(?:I?B)?)?$`)

// memory gives an amount as sbatch takes it: a whole number, of binary units however they are spelled.
func memory(written string) (string, error) {
	match := memoryPattern.FindStringSubmatch(strings.ToUpper(written))
	switch {
	case written == "":
		return "", nil
	case match == nil:
		return "", badKey("memory", `cannot read %q; write each node's memory as a number and a unit, such as "64G" or "500M"`, written)
	case !strings.Contains(match[1], "."):
		return match[1] + match[2], nil
	}
	amount, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
	mebibytes := amount * math.Pow(1024, float64(strings.Index("KMGT", cmp.Or(match[2], "M"))-1))
	return fmt.Sprintf("%.0fM", math.Ceil(mebibytes)), nil
}
