package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/plan"
)

// Options say how to run. Only Queue is required.
type Options struct {
	// Cores limits the cores of the local and MPI operations that run at once; 0 is all of this process's.
	Cores int
	// Jobs limits the jobs in the queue at once; 0 is DefaultJobs.
	Jobs int
	// Launcher and SSH are shell words that replace mpirun and ssh.
	Launcher, SSH string
	Queue         Queue
	// FailFast starts nothing more once a goal cannot be had. Otherwise the work that does not depend on a failure goes on.
	FailFast bool

	// Notify gets remarks for the user. Progress gets each attempt when it starts and when it ends,
	// with the count of operations done and expected. Both are called from Run's goroutine.
	Notify   func(remark string)
	Progress func(a Attempt, done, total int)
}

// State is how an attempt stands.
type State string

// The states of an attempt.
const (
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// Attempt is one running of an operation.
type Attempt struct {
	Operation *plan.Operation
	State     State
	Where     string // the host, or the job and its nodes
	Elapsed   time.Duration
	Log       string // the path of what the command printed
	Failure   string
	Kept      []string // the paths of the unfinished outputs that were set aside
}

// session is one call of Run.
type session struct {
	Options
	*workspace
	problem    plan.Problem
	operations []*plan.Operation // those that can lead to a goal
	warden     *warden
	env        []string
	host       string
	began      time.Time // by the file system's clock

	agenda   *agenda
	running  []*plan.Operation
	attempts []Attempt
	failures map[*plan.Operation]string
	done     int
	whole    *plan.Plan // the last plan that led to all the goals
	noPlan   error      // why there is none now
	stranded error      // why some outputs cannot be written in this run

	relied reliance
	// upsetters have each unsettled the plan once, which is all that they may, so that a run ends.
	// suspects were running at such a time, perhaps on inputs that went stale.
	upsetters, suspects map[*plan.Operation]bool

	// Since the last plan, a given variable has gone stale, or an operation has failed.
	unsettled, setBack bool
	nextPlan           time.Time
}

// Run makes the problem's goals in the model's folder, working out itself what is given. It returns
// the attempts in the order in which they ended, even with an error; none means that nothing was to do.
// When ctx ends, so do all commands and jobs.
func Run(ctx context.Context, problem plan.Problem, options Options) (attempts []Attempt, err error) {
	s := newSession(problem, options)
	f := newFolder(problem.Model)
	lock, err := f.lock(ctx, s.Notify)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if s.workspace, err = readWorkspace(f); err != nil {
		return nil, err
	}
	if err := s.journal.open(f.statePath(journalName)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.journal.close()) }()
	fresh, err := s.journal.file.Stat()
	if err != nil {
		return nil, err
	}
	s.began = fresh.ModTime()
	if err := s.recover(ctx, s.Queue, s.Notify); err != nil {
		return nil, err
	}

	findings, err := s.replan(ctx)
	s.report(findings)
	if err != nil || s.agenda.waiting == 0 {
		return nil, err
	}
	if s.warden, err = startWarden(f, lock); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = s.warden.dismiss() })() // the call below gets the same error
	err = errors.Join(s.work(ctx), s.warden.dismiss())
	return s.attempts, err
}

func newSession(problem plan.Problem, options Options) *session {
	s := &session{Options: options, problem: problem, operations: problem.Model.Toward(problem.Goals), failures: map[*plan.Operation]string{}}
	s.upsetters, s.suspects = map[*plan.Operation]bool{}, map[*plan.Operation]bool{}
	if s.Notify == nil {
		s.Notify = func(string) {}
	}
	if s.Progress == nil {
		s.Progress = func(Attempt, int, int) {}
	}
	s.agenda = &agenda{capacity: &capacity{cmp.Or(s.Cores, runtime.GOMAXPROCS(0)), cmp.Or(s.Jobs, DefaultJobs), map[pool]int{}}}
	s.env = append(os.Environ(), "PWD="+problem.Model.Folder, lockVariable+"="+problem.Model.Folder)
	s.host, _ = os.Hostname() // it only labels the report
	return s
}

func (s *session) report(findings []Finding) {
	const most = 10
	for _, f := range findings[:min(len(findings), most)] {
		s.Notify(f.Variable + " " + f.Note)
	}
	if len(findings) > most {
		s.Notify(fmt.Sprintf("and %d more such files; 'oriel plan show' lists them", len(findings)-most))
	}
}

// replan plans from what is on disk, without the operations that failed, and counting on those that run.
func (s *session) replan(ctx context.Context) ([]Finding, error) {
	started := time.Now()
	survey := s.survey()
	problem, findings := survey.pose(s.problem, s.operations)
	s.relied = survey.relied
	maps.Copy(problem.Barred, s.failures)
	for _, op := range s.running {
		for _, name := range op.Outputs {
			problem.Given[name] = true
		}
	}
	p, err := plan.Synthesize(ctx, problem)
	if s.noPlan = err; err == nil {
		s.whole = p
	} else if p, err = s.salvage(ctx, problem); err != nil {
		return findings, err
	}
	if !p.Optimal {
		s.Notify(fmt.Sprintf("the search ran out of time; a better plan could save at most %.1f%%", 100*p.Gap()))
	}
	s.agenda = newAgenda(s.agenda.capacity, s.running, p.Operations)
	s.unsettled, s.setBack, s.nextPlan = false, false, time.Now().Add(10*time.Since(started))
	return findings, nil
}

// salvage plans the work that does not depend on a failure, when some goal can no longer be had.
func (s *session) salvage(ctx context.Context, problem plan.Problem) (*plan.Plan, error) {
	switch {
	case s.whole == nil:
		return nil, s.noPlan
	case s.FailFast:
		return &plan.Plan{Optimal: true}, nil
	}
	problem.Goals = s.whole.Salvage(problem)
	return plan.Synthesize(ctx, problem)
}

// work runs the agenda to its end.
func (s *session) work(ctx context.Context) (err error) {
	crew, err := startCrew(s.agenda.mostAtOnce(s.operations))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, crew.runtime.Close()) }()
	var halt error // why nothing more may start
	for {
		if halt == nil && ctx.Err() == nil && s.mustReplan() {
			_, halt = s.replan(ctx)
		}
		if halt == nil && ctx.Err() == nil {
			s.startAll(ctx, crew)
		}
		if len(s.running) == 0 {
			return cmp.Or(ctx.Err(), s.explain(cmp.Or(halt, s.stranded, s.noPlan)))
		}
		s.finish(ctx, crew.await())
	}
}

// mustReplan reports whether it is time for a new plan. While there is plenty else to do, failures
// are gathered for a moment, so that thousands of them do not each cost a plan.
func (s *session) mustReplan() bool {
	const plenty = 100
	return s.unsettled || s.setBack && (s.agenda.readyCount() < plenty || time.Now().After(s.nextPlan))
}

func (s *session) startAll(ctx context.Context, crew *crew) {
	for op := s.agenda.next(); op != nil; op = s.agenda.next() {
		s.running = append(s.running, op)
		s.progress(Attempt{Operation: op, State: Running})
		crew.start(op, func() outcome { return s.attempt(ctx, op) })
	}
}

func (s *session) finish(ctx context.Context, e ending) {
	s.running = slices.DeleteFunc(s.running, func(op *plan.Operation) bool { return op == e.op })
	s.agenda.end(e.op, e.Failure == "")
	a := Attempt{e.op, Done, e.Where, e.Elapsed, e.Log, e.Failure, e.Kept}
	switch {
	case e.Failure == "":
		s.done++
		s.checkUpset(e.op)
	case ctx.Err() != nil:
		a.State = Interrupted
	default:
		a.State, s.failures[e.op] = Failed, "it failed: "+e.Failure
		s.setBack = true
	}
	if e.Stranded {
		s.strand(e)
	}
	s.attempts = append(s.attempts, a)
	s.progress(a)
	for _, remark := range e.Remarks {
		s.Notify(remark)
	}
}

// strand bars the operations that would write where a failed one still may.
func (s *session) strand(e ending) {
	s.stranded = fmt.Errorf("%s failed, and its outputs could not be cleared away; the next run tries again: %s", e.op.Name(), e.Failure)
	overlaps := func(name string) bool {
		return slices.ContainsFunc(e.op.Outputs, func(held string) bool { return isWithin(name, held) || isWithin(held, name) })
	}
	for _, op := range s.operations {
		if slices.ContainsFunc(op.Outputs, overlaps) {
			s.failures[op] = "its outputs are not free"
		}
	}
	s.unsettled = true
}

// checkUpset asks for a new plan if an operation has made a variable again, and differently
// from what results that the plan takes as given were made from.
func (s *session) checkUpset(op *plan.Operation) {
	o, _ := s.journal.origin(op.Outputs[0])
	if !s.upsetters[op] && s.relied.upsetBy(o.record) {
		s.upsetters[op], s.unsettled = true, true
		for _, running := range s.running {
			s.suspects[running] = true
		}
	}
	s.unsettled = s.unsettled || s.suspects[op]
	delete(s.suspects, op)
	s.relied.add(o.record)
}

func (s *session) progress(a Attempt) {
	total := s.done + len(s.running) + s.agenda.waiting
	if a.State == Failed || a.State == Interrupted {
		total++ // its outputs are still to be made
	}
	s.Progress(a, s.done, total)
}

// explain adds the logs of the last failures to the reason why no plan is left.
func (s *session) explain(noPlan error) error {
	if noPlan == nil {
		return nil
	}
	const most = 3
	failed := slices.DeleteFunc(slices.Clone(s.attempts), func(a Attempt) bool { return a.State != Failed || a.Log == "" })
	var logs strings.Builder
	for _, a := range failed[max(0, len(failed)-most):] {
		if lines := lastLines(a.Log); lines != "" {
			fmt.Fprintf(&logs, "\n%s ran %.200q, and its log is %s%s", a.Operation.At, a.Operation.Command, a.Log, lines)
		}
	}
	return errors.New(noPlan.Error() + logs.String()) // not wrapped: commands failed, the input was not bad
}
