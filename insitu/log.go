package insitu

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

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
	return parseLog(file, path)
}

func parseLog(file io.Reader, path string) (log *Log, err error) {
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

// LogBeside returns where the steering of a simulation is logged by default, given its address file or a job file.
func LogBeside(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".steering" }

// logWriter writes a log from its first change on. The simulation tells each client of all changes since it started,
// so the log is whole even if an earlier one died before it could write it. Clients that share a log all write the same
// bytes to the same places, so they need no lock, and one that stalls holds up no other.
type logWriter struct {
	path, run string // path is empty if no log is wanted, or none can be written
	note      func(string, ...any)
	file      *os.File
	end       int64 // of the lines that are known to be there
	written   int   // changes among them
	told      int   // changes so far
}

func (w *logWriter) add(c Change) (err error) {
	if w.path == "" {
		return nil
	}
	if w.file == nil {
		err = w.open()
	}
	if w.told++; err == nil && w.told > w.written {
		err = w.write(fmt.Appendf(nil, "%d %s %s\n", c.Step, c.Parameter, strconv.FormatFloat(c.Value, 'g', -1, 64)))
	}
	if err != nil {
		w.path = ""
		return fmt.Errorf("cannot write the steering log: %w", err)
	}
	return nil
}

func (w *logWriter) write(line []byte) error {
	there := make([]byte, len(line))
	if n, _ := w.file.ReadAt(there, w.end); !bytes.HasPrefix(line, there[:n]) { // the user has added something
		if err := w.catchUp(); err != nil || w.told <= w.written {
			return err
		}
	}
	_, err := w.file.WriteAt(line, w.end)
	w.end, w.written = w.end+int64(len(line)), w.told
	return err
}

var errOtherRun = errors.New("it is no longer the log of this run")

// catchUp finds out how much of the log is there.
func (w *logWriter) catchUp() error {
	text, err := io.ReadAll(io.NewSectionReader(w.file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1] // another client may be in the middle of a line
	log, err := parseLog(bytes.NewReader(text), w.file.Name())
	if err != nil || log.Run != w.run {
		return errOtherRun
	}
	w.end, w.written = int64(len(text)), len(log.Changes)
	return nil
}

// open continues this run's log, or starts one under a name that is free. Another run's is never replaced.
func (w *logWriter) open() (err error) {
	if err := os.MkdirAll(filepath.Dir(w.path), 0o777); err != nil {
		return err
	}
	ext := filepath.Ext(w.path)
	for n, path := 2, w.path; ; n++ {
		w.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			size, err := fmt.Fprintf(w.file, "%s %s\nrun %s\n# step parameter value\n", logMagic, logVersion, w.run)
			w.note("steering is logged in %s", path)
			w.end = int64(size)
			return err
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if w.join(path) {
			return nil
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(w.path, ext), n, ext)
	}
}

// join opens a file if it is this run's log. One that is empty may be about to get its header from another client.
func (w *logWriter) join(path string) bool {
	for range 100 {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return false
		}
		if info.Size() > 0 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	var err error
	if w.file, err = os.OpenFile(path, os.O_RDWR, 0); err == nil && w.catchUp() != nil {
		_ = w.file.Close() // nothing was written
		w.file = nil
	}
	return w.file != nil
}

func (w *logWriter) close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}
