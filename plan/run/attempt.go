package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/plan"
)

// outcome is the result of trying an operation. It travels as a promise's value.
type outcome struct {
	Where, Log string
	Elapsed    time.Duration
	Failure    string // empty after success
	Remarks    []string
	Kept       []string
	// Stranded says that a failure's outputs are not gone, or may yet be written.
	Stranded bool
}

func (o *outcome) remark(text string) { o.Remarks = append(o.Remarks, text) }

// attempt runs one operation, and leaves either all its new outputs and their record, or the previous ones.
func (s *session) attempt(ctx context.Context, op *plan.Operation) (result outcome) {
	started := time.Now()
	if err := s.tryOperation(ctx, op, &result); err != nil {
		result.Failure = err.Error()
		if strings.ContainsRune(op.Command, '\u00a0') { // It comes with text pasted from a web page, and cannot be seen.
			result.Failure += "; the command has a no-break space (U+00A0), which the shell does not take for a space"
		}
	}
	result.Elapsed = time.Since(started)
	return result
}

func (s *session) tryOperation(ctx context.Context, op *plan.Operation, result *outcome) error {
	before := s.survey()
	if reason := before.refusal(op); reason != "" {
		return errors.New(reason)
	}
	r := &record{Operation: op.Fingerprint()}
	var err error
	if r.Inputs, err = before.readings(op); err != nil {
		return err
	}

	log, err := s.createLog(op)
	if err != nil {
		return err
	}
	defer log.Close()
	result.Log = log.Name()

	c := before.claim(op)
	if err := s.journal.append(entry{Started: c}); err != nil {
		return err
	}
	if len(c.Previous) > 0 || c.Job != "" {
		s.journal.sync() // After a power cut, only the claim leads to the shelved outputs and the job.
	}
	if err = s.prepare(op, c); err == nil {
		result.Where, err = s.execute(ctx, op, c, log)
	}
	if err == nil {
		r.ID, r.Keep = c.ID, s.tookUsersData(op, r.Inputs)
		r.Outputs, err = s.products(op)
	}
	if err != nil {
		stranding := s.abandon(ctx, c, result)
		result.Stranded = stranding != nil
		return errors.Join(err, stranding)
	}
	if err := s.journal.append(entry{Finished: r}); err != nil {
		return err
	}
	s.dropPrevious(c, result.remark)
	return nil
}

// claim describes an attempt that is about to start.
func (s *survey) claim(op *plan.Operation) *claim {
	c := &claim{Outputs: op.Outputs, Tag: newTag(), Keep: slices.ContainsFunc(op.Outputs, s.journal.mustKeep)}
	if op.Exec == plan.Slurm {
		c.Job = "oriel-" + fileName(op.Outputs[0]) + "-" + c.Tag
	}
	for name := range s.outermostFirst(op.Outputs) {
		c.Previous = append(c.Previous, name)
		if o, _ := s.journal.origin(name); s.whyStale(name) != "" && !slices.Contains(c.Stale, o.ID) {
			c.Stale = append(c.Stale, o.ID)
		}
	}
	return c
}

// readings identifies the inputs before the command starts, so that a change while it runs makes its outputs stale.
func (s *survey) readings(op *plan.Operation) ([]reading, error) {
	readings := make([]reading, len(op.Inputs))
	for i, name := range op.Inputs {
		sum, err := s.sum(name)
		if err != nil {
			return nil, fmt.Errorf("cannot read the input %s: %w", name, err)
		}
		readings[i] = reading{Name: name, Sum: sum}
		if o, _ := s.journal.origin(name); o.record != nil {
			readings[i].From = o.ID
		}
	}
	return readings, nil
}

// prepare takes the old outputs away, and makes the folders for the new.
func (s *session) prepare(op *plan.Operation, c *claim) error {
	if err := s.shelve(c, op.Inputs); err != nil {
		return err
	}
	for _, parent := range parentsOf(op.Outputs) {
		if err := s.makeParent(s.Path(parent)); err != nil {
			return err
		}
	}
	return nil
}

// makeParent refuses to make a folder that is some operation's output, since it would then pass for given.
func (f folder) makeParent(parent string) error {
	for above := parent; !f.occupied(above); above = path.Dir(above) {
		if name, isOutput := f.outputs[above]; isOutput {
			return fmt.Errorf("it writes inside %s, which another operation makes; add that to its inputs", name)
		}
	}
	return os.MkdirAll(parent, 0o777)
}

// outermost drops the names that lie inside another.
func outermost(names []string) []string {
	listed := map[string]bool{}
	for _, name := range names {
		listed[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		for ; name != path.Dir(name); name = path.Dir(name) {
			if listed[path.Dir(name)] {
				return true
			}
		}
		return false
	})
}

// parentsOf lists the folders that hold the outputs, apart from those that are, or lie in, an output.
func parentsOf(outputs []string) (parents []string) {
	for _, name := range outermost(outputs) {
		if parent := path.Dir(name); parent != "." {
			parents = append(parents, parent)
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}

// checkOutputs fails a command that has not made all its outputs.
func (f folder) checkOutputs(op *plan.Operation) error {
	if missing := slices.DeleteFunc(slices.Clone(op.Outputs), f.usable); len(missing) > 0 {
		return notProduced(missing)
	}
	return nil
}

func notProduced(names []string) error {
	list, hint := strings.Join(names, ", "), ""
	if strings.Contains(names[0], " ") {
		hint = "; if these are several names, put commas between them"
	}
	return fmt.Errorf("the command exited with 0 but did not produce its output %s%s", list, hint)
}

func (f folder) products(op *plan.Operation) ([]product, error) {
	products := make([]product, len(op.Outputs))
	for i, name := range op.Outputs {
		c, _, err := f.identify(f.Path(name), false)
		if err != nil {
			return nil, fmt.Errorf("cannot read the output %s: %w", name, err)
		}
		products[i] = product{name, c, f.via(op, name)}
	}
	return products, nil
}

// via gives the output that is, or holds, a link on the way to another, or "".
func (f folder) via(op *plan.Operation, name string) string {
	linked := false
	for above := path.Dir(name); len(op.Outputs) > 1 && above != path.Dir(above); above = path.Dir(above) {
		linked = linked || isLink(f.Path(above))
		if linked && slices.Contains(op.Outputs, above) {
			return above
		}
	}
	return ""
}

// abandon undoes what a command that did not succeed has written. If it cannot,
// or a job may still be writing, the claim stays for the next run to deal with.
func (s *session) abandon(ctx context.Context, c *claim, result *outcome) error {
	if c.Job != "" {
		// Even an sbatch that failed may have queued the job, if only the controller's answer was lost.
		maybeQueued := result.Where != "" || ctx.Err() != nil
		if err := s.Queue.Cancel(context.WithoutCancel(ctx), c.Job); err != nil && maybeQueued {
			return fmt.Errorf("cannot make sure that the job has ended: %w", err)
		}
	}
	s.refresh(c.Outputs)
	return s.putBack(c, func(name, moved string) {
		result.Kept = append(result.Kept, moved)
		result.remark(fmt.Sprintf("the unfinished %s is kept as %s", name, moved))
	})
}
