package jobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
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

// fingerprint hashes the settings, the state of every input file and the program's version.
// It leaves out what cannot change a picture: ranks, threads, memory and the [slurm] table.
func (p *Plan) fingerprint() (string, error) {
	job := *p.job
	job.Run.Threads, job.Run.Memory, job.Slurm = 0, 0, Slurm{}
	text, err := job.Marshal()
	if err != nil {
		return "", err
	}
	text = fmt.Appendln(text, p.Frames(), p.showcase)
	if build, ok := debug.ReadBuildInfo(); ok {
		text = fmt.Appendln(text, build.Main.Version)
	}
	for _, path := range p.inputs() {
		var stat unix.Stat_t
		if err := unix.Stat(path, &stat); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		// cp -p and rsync -t restore the time of modification, but nothing restores the time of change.
		text = fmt.Appendln(text, path, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	}
	return fmt.Sprintf("%x", sha256.Sum256(text)), nil
}

// read keeps the frames that an earlier run with this fingerprint left whole. If it finds a journal that it
// cannot use, it returns the reason.
func (j *journal) read(still func(frame int) string) (reason string) {
	text, err := os.ReadFile(j.path)
	if err != nil {
		return ""
	}
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	var header journalHeader
	switch err := json.Unmarshal(first, &header); {
	case err != nil:
		return "its record is damaged"
	case header.Version != journalVersion:
		return "a later version of oriel began it"
	case header != j.header:
		return "the settings, the data or the program have changed"
	}
	j.kept = map[int]journalEntry{}
	for line := range bytes.Lines(rest) {
		var entry journalEntry
		if json.Unmarshal(line, &entry) == nil && entry.matches(still(entry.Frame)) {
			j.kept[entry.Frame] = entry
		}
	}
	return ""
}

func (e journalEntry) matches(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != e.Bytes {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && newEntry(e.Frame, content) == e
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
