package jobs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/table"
)

// tableFile is a CSV file that grows by a step at a time. Its first rows replace any earlier file atomically. Later steps
// are appended in one write each, which is taken back if it fails, so that a reader who follows the file finds whole steps.
type tableFile struct {
	path    string
	journal *journal // nil if there is nothing to resume

	header table.Table // without rows
	file   *os.File    // nil until it has any
	size   int64
	digest hash.Hash // of all its bytes
	steps  []stepRows
	rows   int
}

// stepRows says where a step's rows begin, and how many come before.
type stepRows struct {
	step, offset int64
	rows         int
}

// adopt goes on after some text, with which the file begins.
func (f *tableFile) adopt(text []byte) (err error) {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	if f.header, err = table.ReadCSV(first); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.size, f.steps, f.rows, f.digest = int64(len(first)+1), nil, 0, sha256.New()
	f.digest.Write(text[:f.size])
	f.note(text[f.size:])
	if f.file != nil {
		_ = f.file.Close() // it has been replaced, or is opened again
	}
	if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return err
	}
	if info, err := f.file.Stat(); err != nil || info.Size() <= f.size { // a pipe has no size
		return err
	}
	return f.file.Truncate(f.size)
}

// note takes account of some lines at the file's end.
func (f *tableFile) note(lines []byte) {
	f.digest.Write(lines)
	for line := range bytes.Lines(lines) {
		if step := stepOf(line); len(f.steps) == 0 || f.steps[len(f.steps)-1].step != step {
			f.steps = append(f.steps, stepRows{step, f.size, f.rows})
		}
		f.size, f.rows = f.size+int64(len(line)), f.rows+1
	}
}

func stepOf(line []byte) int64 {
	first, _, _ := bytes.Cut(line, []byte(","))
	step, _ := strconv.ParseFloat(string(first), 64) // the header's is none
	return int64(step)
}

// wholeLines returns a file's text up to its last line end. It is empty if there is no file.
func wholeLines(path string) []byte {
	if !holdsData(path) {
		return nil
	}
	text, _ := os.ReadFile(path) // what cannot be read is not gone on with
	return text[:bytes.LastIndexByte(text, '\n')+1]
}

// add appends the rows of a job's n-th step. A column that is new has the whole file written again.
func (f *tableFile) add(n int, rows table.Table) error {
	for i := range rows.Columns {
		rows.Columns[i].Name = table.AsWritten(rows.Columns[i].Name)
	}
	if rows = rows.Under(f.header.Names()); f.file == nil || len(rows.Columns) > len(f.header.Columns) {
		return f.rewrite(n, rows)
	}
	lines, before := rows.AppendRows(nil), f.size
	f.note(lines)
	err := f.enter(n, f.size, f.digest)
	if err == nil {
		_, err = f.file.Write(lines)
	}
	if err != nil {
		_ = f.file.Truncate(before) // a resumed run does so too
		return fmt.Errorf("cannot write %s: %w", f.path, rootCause(err))
	}
	return nil
}

func (f *tableFile) rewrite(n int, rows table.Table) error {
	text := rows.AppendHeader(nil)
	if f.file != nil {
		earlier, err := f.read()
		if err != nil {
			return err
		}
		text = earlier.Under(rows.Names()).AppendRows(text)
	}
	text, digest := rows.AppendRows(text), sha256.New()
	digest.Write(text)
	if err := f.enter(n, int64(len(text)), digest); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, rootCause(err))
	}
	if err := atomicfile.WriteBytes(f.path, text); err != nil {
		return err
	}
	return f.adopt(text)
}

func (f *tableFile) read() (table.Table, error) {
	all, err := table.ReadCSV(wholeLines(f.path))
	if err != nil {
		return all, fmt.Errorf("%s has been changed by another program: %w", f.path, err)
	}
	return all, nil
}

// enter records what the whole file is about to be, once it has the n-th step.
func (f *tableFile) enter(n int, size int64, digest hash.Hash) error {
	if f.journal == nil {
		return nil
	}
	return f.journal.enter(journalEntry{n, size, fmt.Sprintf("%x", digest.Sum(nil))})
}

// resume goes on after the latest step up to which the file is what some entries say, and returns the next step's number, or 0.
func (f *tableFile) resume(entries []journalEntry) (next int, err error) {
	slices.SortStableFunc(entries, func(a, b journalEntry) int { return cmp.Compare(a.Bytes, b.Bytes) })
	text, digest, latest := wholeLines(f.path), sha256.New(), journalEntry{Frame: -1}
	var hashed int64
	for _, entry := range entries {
		if entry.Bytes <= 0 || entry.Bytes > int64(len(text)) {
			continue
		}
		digest.Write(text[hashed:entry.Bytes])
		if hashed = entry.Bytes; entry.SHA256 == fmt.Sprintf("%x", digest.Sum(nil)) && entry.Frame > latest.Frame {
			latest = entry
		}
	}
	if latest.Frame < 0 {
		return 0, nil
	}
	f.journal.kept = map[int]journalEntry{latest.Frame: latest}
	return latest.Frame + 1, f.adopt(text[:latest.Bytes])
}

// dropFrom takes back the rows of a step and of those after it, as far as they are the last in the file.
func (f *tableFile) dropFrom(step int64) error {
	end := len(f.steps)
	for end > 0 && f.steps[end-1].step >= step {
		end--
	}
	if end == len(f.steps) {
		return nil
	}
	f.size, f.rows, f.steps = f.steps[end].offset, f.steps[end].rows, f.steps[:end]
	return f.file.Truncate(f.size)
}

func (f *tableFile) close() error {
	if f.file == nil {
		return nil
	}
	var err error
	if holdsData(f.path) { // network file systems report a full disk only here
		err = f.file.Sync()
	}
	if err, f.file = errors.Join(err, f.file.Close()), nil; err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, rootCause(err))
	}
	return nil
}
