package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/oriel-hpc/oriel/plan"
)

// outcome is the result of trying an operation. It travels as a promise's value.
type outcome struct {
	Where, Log string
	Elapsed    time.Duration
	Failure    string // empty after success
}

// attempt runs one operation, and leaves either all its outputs and their record, or none of them.
func (s *session) attempt(ctx context.Context, op *plan.Operation) (result outcome) {
	started := time.Now()
	if err := s.tryOperation(ctx, op, &result); err != nil {
		result.Failure = err.Error()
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

	title, variant := fileName(op.Outputs[0]), shortSum(fmt.Append(nil, r.Operation, op.Placement, op.Time, op.Memory))[:8]
	log, err := os.OpenFile(s.statePath("logs", title+"-"+variant+".log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	result.Log = log.Name()

	c := &claim{Outputs: op.Outputs}
	if op.Exec == plan.Slurm {
		c.Job = "oriel-" + title + "-" + strings.ToLower(rand.Text()[:10])
	}
	if err := s.journal.append(entry{Started: c}); err != nil {
		return err
	}
	if err = s.prepare(op, before); err == nil {
		result.Where, err = s.execute(ctx, op, c.Job, log)
	}
	if err == nil {
		r.ID = c.ID
		r.Outputs, err = s.products(op)
	}
	if err != nil {
		return errors.Join(err, s.abandon(ctx, c, result.Where))
	}
	return s.journal.append(entry{Finished: r})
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

// prepare removes the old outputs, since commands may append, and makes the folders for the new.
func (s *session) prepare(op *plan.Operation, before *survey) error {
	for _, name := range op.Outputs {
		if before.standing(name) != absent && !slices.Contains(op.Inputs, name) {
			if err := os.RemoveAll(s.Path(name)); err != nil {
				return err
			}
		}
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

// parentsOf lists the folders that hold the outputs, apart from those that are, or lie in, an output.
func parentsOf(outputs []string) (parents []string) {
	settled := map[string]bool{}
	for _, name := range outputs {
		settled[name] = true
	}
	for _, name := range outputs {
		parent := path.Dir(name)
		above := parent
		for !settled[above] && above != path.Dir(above) {
			above = path.Dir(above)
		}
		if parent != "." && !settled[above] {
			parents = append(parents, parent)
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}

func (f folder) missingOutputs(op *plan.Operation) []string {
	return slices.DeleteFunc(slices.Clone(op.Outputs), f.usable)
}

func notProduced(names []string) error {
	return fmt.Errorf("the command exited with 0 but did not produce its output %s", strings.Join(names, ", "))
}

func (f folder) products(op *plan.Operation) ([]product, error) {
	if missing := f.missingOutputs(op); len(missing) > 0 {
		return nil, notProduced(missing)
	}
	products := make([]product, len(op.Outputs))
	for i, name := range op.Outputs {
		c, _, err := f.identify(f.Path(name), false)
		if err != nil {
			return nil, fmt.Errorf("cannot read the output %s: %w", name, err)
		}
		products[i] = product{name, c}
	}
	return products, nil
}

// abandon removes what a command that did not succeed has written. If it cannot,
// or a job may still be writing, the claim stays for the next run to deal with.
func (s *session) abandon(ctx context.Context, c *claim, where string) error {
	maybeQueued := c.Job != "" && (where != "" || ctx.Err() != nil)
	if maybeQueued && s.Queue.Cancel(context.WithoutCancel(ctx), c.Job) != nil {
		return nil // the job's own error says what is wrong with the queue
	}
	for _, name := range c.Outputs {
		if err := os.RemoveAll(s.Path(name)); err != nil && !isAbsent(err) {
			return err
		}
	}
	return s.journal.append(entry{Abandoned: c.ID})
}

// fileName makes a variable's name fit for a log file or a job.
func fileName(variable string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, variable))
	return strings.TrimLeft(string(runes[max(0, len(runes)-50):]), ".-")
}

// lastLines gives the end of a log, indented, for an error message.
func lastLines(logPath string) string {
	const mostBytes, mostLines = 2000, 10
	file, err := os.Open(logPath)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-mostBytes, io.SeekEnd) // fails on a short log, which is then read whole
	data, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	lines := strings.FieldsFunc(strings.ToValidUTF8(string(data), "?"), func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
	var b strings.Builder
	for _, line := range lines[max(0, len(lines)-mostLines):] {
		b.WriteString("\n    | " + line)
	}
	return b.String()
}
