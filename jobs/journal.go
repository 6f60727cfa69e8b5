package jobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
)

// A journal lets an unfinished run resume. It is a hidden file beside the frames, and goes when the run is done.
// Each line is a JSON object: first a journalHeader, then a journalEntry per frame.
//
// A frame is entered before its file gets its name, and is kept only if the file has the entry's checksum.
// So no moment of a crash matters, nor a torn last line, nor what happened to the frames in between.
type journal struct {
	path   string
	header journalHeader
	kept   map[int]journalEntry

	mutex sync.Mutex
	file  *os.File // nil until the first frame is entered
}

const journalVersion = 1

type journalHeader struct {
	Version int `json:"version"`
	// Fingerprint stands for all that the pictures depend on.
	Fingerprint string `json:"fingerprint"`
}

type journalEntry struct {
	Frame  int    `json:"frame"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

func newEntry(frame int, content []byte) journalEntry {
	return journalEntry{frame, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content))}
}

func (p *Plan) journalPath() string { return p.output.recordPath(p.part, ".resume") }

// settingsText returns the job without what cannot change a result: ranks, threads, memory and the [slurm] table.
func (p *Plan) settingsText() ([]byte, error) {
	job := *p.job
	job.Run.Threads, job.Run.Memory, job.Slurm = 0, 0, Slurm{}
	return job.Marshal()
}

// fingerprint hashes the settings, the state of every input file and the program's version.
func (p *Plan) fingerprint() (string, error) {
	text, err := p.settingsText()
	if err != nil {
		return "", err
	}
	text = fmt.Appendln(text, p.Frames(), p.showcase)
	if build, ok := debug.ReadBuildInfo(); ok {
		text = fmt.Appendln(text, build.Main.Version)
	}
	for _, path := range p.job.inputs(p.data) {
		var stat unix.Stat_t
		if err := unix.Stat(path, &stat); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		// cp -p and rsync -t restore the time of modification, but nothing restores the time of change.
		text = fmt.Appendln(text, path, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	}
	return fmt.Sprintf("%x", sha256.Sum256(text)), nil
}

// entries returns what an earlier run with this fingerprint has entered, and removes the drafts of the journal. If it finds a
// journal that it cannot use, it returns the reason. With fresh, it removes any.
func (j *journal) entries(fresh bool) (entries []journalEntry, reason string) {
	if atomicfile.Sweep(j.path); fresh {
		_ = j.remove() // it is replaced at the first entry anyway
		return nil, ""
	}
	text, err := os.ReadFile(j.path)
	if err != nil {
		return nil, ""
	}
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	var header journalHeader
	switch err := json.Unmarshal(first, &header); {
	case err != nil:
		return nil, "its record is damaged"
	case header.Version != journalVersion:
		return nil, "a later version of oriel began it"
	case header != j.header:
		return nil, "the settings, the data or the program have changed"
	}
	for line := range bytes.Lines(rest) {
		var entry journalEntry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, ""
}

// read keeps the frames that an earlier run has left whole; see [journal.entries].
func (j *journal) read(still func(frame int) string, fresh bool) (reason string) {
	entries, reason := j.entries(fresh)
	j.kept = map[int]journalEntry{}
	for _, entry := range entries {
		if entry.matches(still(entry.Frame)) {
			j.kept[entry.Frame] = entry
		}
	}
	return reason
}

func entryOfFile(frame int, path string) (journalEntry, error) {
	file, err := os.Open(path)
	if err != nil {
		return journalEntry{}, err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return journalEntry{frame, size, fmt.Sprintf("%x", digest.Sum(nil))}, err
}

func (e journalEntry) matches(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != e.Bytes {
		return false
	}
	found, err := entryOfFile(e.Frame, path)
	return err == nil && found == e
}

func (j *journal) remove() error {
	if err := os.Remove(j.path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// enter records a frame. It is safe for concurrent use.
func (j *journal) enter(entry journalEntry) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.file == nil {
		if err := j.rewrite(); err != nil {
			return err
		}
	}
	return json.NewEncoder(j.file).Encode(entry)
}

// rewrite replaces an earlier run's journal with one of the frames kept, and opens it for more.
func (j *journal) rewrite() (err error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	_ = encoder.Encode(j.header) // plain values into memory
	for _, entry := range j.kept {
		_ = encoder.Encode(entry)
	}
	if err = atomicfile.WriteBytes(j.path, text.Bytes()); err == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close() // an entry that is lost costs only a frame rendered again
	}
}
