package insitu

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oriel-hpc/oriel/internal/fault"
)

const (
	logMagic   = "oriel-steering"
	logVersion = "1"
	// maxChanges is also the most that the simulation remembers.
	maxChanges = 1 << 20
)

// Log is the record of how a run was steered. docs/insitu.md describes its file.
type Log struct {
	// Run is the [Status.ID] of the run that it records, if oriel wrote it.
	Run     string
	Changes []Change
}

// Change gives a parameter a value at the end of a step.
type Change struct {
	Step      int64
	Parameter string
	Value     float64
}

// ReadLog reads a steering log. All its errors are bad input.
func ReadLog(path string) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("cannot read the steering log: %w", err)
	}
	defer file.Close()
	var log *Log
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		switch line := strings.TrimSpace(lines.Text()); {
		case line == "" || line[0] == '#':
		case log == nil:
			log, err = new(Log), checkLogHeader(strings.Fields(line))
		default:
			err = log.add(line)
		}
		if err != nil {
			return nil, fault.Inputf("%s, line %d: %w", path, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fault.Inputf("cannot read the steering log %s: %w", path, err)
	}
	if log == nil {
		return nil, fault.Inputf("%s: %w", path, checkLogHeader(nil))
	}
	return log, nil
}

func checkLogHeader(words []string) error {
	if len(words) != 2 || words[0] != logMagic {
		return fmt.Errorf("a steering log starts with the line \"%s %s\", and its lines end in LF or CRLF", logMagic, logVersion)
	}
	if words[1] != logVersion {
		return fmt.Errorf("this log has version %.20s, and needs a newer oriel", words[1])
	}
	return nil
}

// add takes a line. A parameter's name may hold spaces, so it is all that lies between the first word and the last.
func (l *Log) add(line string) error {
	words := strings.Fields(line)
	if len(words) == 2 && words[0] == "run" {
		l.Run = words[1]
		return nil
	}
	first, last := words[0], words[len(words)-1]
	step, stepErr := strconv.ParseInt(first, 10, 64)
	value, valueErr := strconv.ParseFloat(last, 64)
	if len(words) < 3 || stepErr != nil || valueErr != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("write a step, a parameter and a value, as in \"200 feed 0.04\", not %.80q", line)
	}
	parameter := strings.TrimSpace(line[len(first) : len(line)-len(last)])
	switch n := len(l.Changes); {
	case len(parameter) >= len(name{}):
		return fmt.Errorf("a parameter's name has at most %d bytes", len(name{})-1)
	case n > 0 && step < l.Changes[n-1].Step:
		return fmt.Errorf("step %d comes after step %d; put the lines in order", step, l.Changes[n-1].Step)
	case n == maxChanges:
		return fmt.Errorf("a log has at most %d changes", maxChanges)
	}
	l.Changes = append(l.Changes, Change{step, parameter, value})
	return nil
}

// logWriter writes a log from its first change on. The simulation tells each oriel that attaches of all changes
// since it started, so the log is whole even if an earlier oriel died before it could write one.
type logWriter struct {
	path, run string // path is empty if no log is wanted, or none can be written
	note      func(string, ...any)
	file      *os.File
	skip      int // changes that an earlier oriel has written
}

func (w *logWriter) add(c Change) (err error) {
	if w.path == "" {
		return nil
	}
	if w.file == nil {
		err = w.open()
	}
	if w.skip--; err == nil && w.skip < 0 {
		_, err = fmt.Fprintf(w.file, "%d %s %s\n", c.Step, c.Parameter, strconv.FormatFloat(c.Value, 'g', -1, 64))
	}
	if err != nil {
		w.path = ""
		return fmt.Errorf("cannot write the steering log: %w", err)
	}
	return nil
}

// open continues this run's log, or starts one under a name that is free. Another run's is never replaced.
func (w *logWriter) open() (err error) {
	if err := os.MkdirAll(filepath.Dir(w.path), 0o777); err != nil {
		return err
	}
	ext := filepath.Ext(w.path)
	for n, path := 2, w.path; ; n++ {
		w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
		if err == nil {
			w.note("steering is logged in %s", path)
			_, err = fmt.Fprintf(w.file, "%s %s\nrun %s\n# step parameter value\n", logMagic, logVersion, w.run)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if earlier, unread := ReadLog(path); unread == nil && earlier.Run == w.run {
			w.skip = len(earlier.Changes)
			w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
			return err
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(w.path, ext), n, ext)
	}
}

func (w *logWriter) close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}
