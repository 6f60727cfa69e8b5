package run

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
)

const (
	journalName = "journal.jsonl"
	// Version 2 only adds fields, so a journal of version 1 is read as it is.
	journalVersion = 2
	// syncDelay is how long an entry may wait for the disk. Syncing each would triple the cost of a short operation.
	syncDelay = 200 * time.Millisecond
)

// entry is one line of the journal, with one of the first four fields set. The first line has the version.
type entry struct {
	Version   int     `json:"oriel_plan_journal,omitempty"`
	Started   *claim  `json:"started,omitempty"`
	Finished  *record `json:"finished,omitempty"`
	Abandoned int     `json:"abandoned,omitempty"`
	// Restored goes with Abandoned. It has the new sums of the large files that were put back, since a move changes those.
	Restored map[string]string `json:"restored,omitempty"`
}

// claim says that a command may be writing some outputs.
type claim struct {
	ID      int      `json:"id"`
	Outputs []string `json:"outputs"`
	Job     string   `json:"job,omitempty"` // its name in Slurm's queue
	// Tag is in the names of the attempt's own folders.
	Tag string `json:"tag,omitempty"`
	// Previous lists the outputs that were there before. They keep their records, and come back unless the command succeeds.
	Previous []string `json:"previous,omitempty"`
	// Stale has the IDs of those of their records that were stale, and Keep says that one of them had Keep set.
	Stale []int `json:"stale,omitempty"`
	Keep  bool  `json:"keep,omitempty"`
}

// record says what a command that succeeded read and made. It has its claim's ID.
type record struct {
	ID        int       `json:"id"`
	Operation string    `json:"operation"` // the fingerprint
	Inputs    []reading `json:"inputs,omitempty"`
	Outputs   []product `json:"outputs,omitempty"`
	// Keep says that the outputs may be the only copy of a user's data, so they are set aside, never deleted.
	Keep bool `json:"keep,omitempty"`
	// WasStale carries journal.wasStale from one run to the next.
	WasStale bool `json:"was_stale,omitempty"`
}

type reading struct {
	Name string `json:"name"`
	Sum  string `json:"sum"`
	From int    `json:"from,omitempty"` // the record that made it, always an earlier one
}

type product struct {
	Name string `json:"name"`
	content
	// Via is another output of the command, with a link that leads here. The file itself may be the user's.
	Via string `json:"via,omitempty"`
}

// origin is the record that last made a variable, and what it made.
type origin struct {
	*record
	made product
}

// journal is the history of a folder. It is safe for concurrent use.
type journal struct {
	mu      sync.Mutex
	records map[int]*record
	origins map[string]origin
	claims  map[int]*claim
	claimed map[string]bool
	lastID  int
	// wasStale marks the records that were stale when a command set out to replace them.
	wasStale map[int]bool
	// replacing has the claims that succeeded, whose previous outputs a killed run may not have dropped.
	replacing []*claim

	file    *os.File // nil unless it is open for writing
	syncing *time.Timer
	failure error // of a write, after which the file may end in half a line
}

// readJournal replays a journal. A folder without one has an empty history.
func readJournal(path string) (*journal, error) {
	j := &journal{records: map[int]*record{}, origins: map[string]origin{}, claims: map[int]*claim{}, claimed: map[string]bool{}, wasStale: map[int]bool{}}
	data, err := os.ReadFile(path)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	// A crash may leave the last line unfinished.
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	number := 0
	for line := range bytes.Lines(data) {
		var e entry
		if number++; json.Unmarshal(line, &e) != nil || (number == 1) != (e.Version > 0) {
			return nil, fault.Inputf("%s:%d: the journal is damaged; delete that line and the outputs it names, or the journal and all outputs", path, number)
		}
		if e.Version > journalVersion {
			return nil, fault.Inputf("%s has version %d, and this oriel reads up to %d; use a later release", path, e.Version, journalVersion)
		}
		j.apply(e)
	}
	return j, nil
}

func (j *journal) apply(e entry) {
	switch {
	case e.Started != nil:
		j.claims[e.Started.ID] = e.Started
		j.lastID = max(j.lastID, e.Started.ID)
		for _, name := range e.Started.Outputs {
			j.claimed[name] = true
			if !slices.Contains(e.Started.Previous, name) {
				delete(j.origins, name)
			}
		}
		for _, id := range e.Started.Stale {
			j.wasStale[id] = true
		}
	case e.Finished != nil:
		if c := j.claims[e.Finished.ID]; c != nil && len(c.Previous) > 0 {
			j.replacing = append(j.replacing, c)
		}
		j.wasStale[e.Finished.ID] = e.Finished.WasStale
		j.release(e.Finished.ID)
		j.records[e.Finished.ID] = e.Finished
		j.lastID = max(j.lastID, e.Finished.ID)
		for _, p := range e.Finished.Outputs {
			j.origins[p.Name] = origin{e.Finished, p}
		}
	default:
		j.release(e.Abandoned)
		for name, sum := range e.Restored {
			if o, known := j.origins[name]; known {
				o.made.Sum = sum
				j.origins[name] = o
			}
		}
	}
}

func (j *journal) release(id int) {
	if c := j.claims[id]; c != nil {
		for _, name := range c.Outputs {
			delete(j.claimed, name)
		}
		delete(j.claims, id)
	}
}

// origin tells who made a variable. The record is nil if oriel did not, or a command may be writing it.
func (j *journal) origin(name string) (o origin, claimed bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.claimed[name] {
		return origin{}, true
	}
	return j.origins[name], false
}

// lastMade gives what oriel last made under a name, even while that is claimed. Its Name is empty if there is nothing.
func (j *journal) lastMade(name string) product {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.origins[name].made
}

func (j *journal) wasFoundStale(r *record) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.wasStale[r.ID]
}

// mustKeep reports whether a variable that oriel made may be the only copy of a user's data.
func (j *journal) mustKeep(name string) bool {
	o, _ := j.origin(name)
	return o.record != nil && o.Keep
}

func (j *journal) record(id int) *record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.records[id]
}

// open rewrites the journal without what is superseded, ready for more entries.
func (j *journal) open(path string) error {
	err := atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, e := range j.essentials() {
			if err := encoder.Encode(e); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

// essentials are the records of present outputs, those that they were made from, and the open claims.
func (j *journal) essentials() []entry {
	var entries []entry
	referenced := map[int]bool{}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(j.records))) {
		r := *j.records[id]
		r.Outputs, r.WasStale = nil, j.wasStale[id]
		for _, p := range j.records[id].Outputs {
			if o := j.origins[p.Name]; o.record == j.records[id] {
				r.Outputs = append(r.Outputs, o.made)
			}
		}
		if len(r.Outputs) == 0 && !referenced[id] {
			continue
		}
		for _, input := range r.Inputs {
			referenced[input.From] = true
		}
		entries = append(entries, entry{Finished: &r})
	}
	entries = append(entries, entry{Version: journalVersion})
	slices.Reverse(entries)
	for _, c := range j.openClaims() {
		entries = append(entries, entry{Started: c})
	}
	return entries
}

func (j *journal) openClaims() []*claim {
	return slices.SortedFunc(maps.Values(j.claims), func(a, b *claim) int { return cmp.Compare(a.ID, b.ID) })
}

// append writes an entry, giving a claim its ID.
func (j *journal) append(e entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure != nil {
		return j.failure
	}
	if e.Started != nil {
		e.Started.ID = j.lastID + 1
	}
	if err := json.NewEncoder(j.file).Encode(e); err != nil {
		j.failure = fmt.Errorf("cannot write the journal: %w", err)
		return j.failure
	}
	j.apply(e)
	if j.syncing == nil {
		j.syncing = time.AfterFunc(syncDelay, j.sync)
	}
	return nil
}

func (j *journal) sync() {
	j.mu.Lock()
	j.syncing = nil
	j.mu.Unlock()
	_ = j.file.Sync() // close syncs again, and reports
}

func (j *journal) close() error { return errors.Join(j.file.Sync(), j.file.Close()) }
