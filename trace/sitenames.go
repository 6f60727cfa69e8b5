package trace

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/trace/symbols"
)

// The ranks record only addresses. Their names are kept in this file, for when the program has been rebuilt or is elsewhere.
const (
	siteNamesFile    = "sites.names"
	siteNamesVersion = 1
)

type storedNames struct {
	Version int          `json:"version"`
	Calls   []storedName `json:"calls"`
}

type storedName struct {
	symbols.Call
	symbols.Source
}

type siteNames map[symbols.Call]symbols.Source

// loadSiteNames takes a missing or damaged file for an empty one, since the modules may still be there to ask.
func loadSiteNames(dir string) siteNames {
	names := siteNames{}
	var stored storedNames
	if text, err := os.ReadFile(filepath.Join(dir, siteNamesFile)); err == nil && json.Unmarshal(text, &stored) == nil && stored.Version == siteNamesVersion {
		for _, name := range stored.Calls {
			names[name.Call] = name.Source
		}
	}
	return names
}

func (n siteNames) save(dir string) error {
	stored := storedNames{Version: siteNamesVersion}
	for call, source := range n {
		stored.Calls = append(stored.Calls, storedName{call, source})
	}
	slices.SortFunc(stored.Calls, func(a, b storedName) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Callee, b.Callee))
	})
	text, err := json.MarshalIndent(stored, "", "\t")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, siteNamesFile), text)
}

// nameAddresses gives the scanners' definitions their sites. Where no line was stored, it asks the module again,
// whose debug file may have been installed since.
func nameAddresses(dir string, scanners []*scanner) {
	waiting := map[symbols.Call][]*definition{}
	for _, s := range scanners {
		for _, d := range s.definitions {
			if d.address != nil {
				waiting[*d.address] = append(waiting[*d.address], d)
			}
		}
	}
	if len(waiting) == 0 {
		return
	}
	names := loadSiteNames(dir)
	var finder symbols.Finder
	defer finder.Close()
	maps.Copy(names, finder.Find(slices.DeleteFunc(slices.Collect(maps.Keys(waiting)), func(call symbols.Call) bool { return names[call].Line > 0 })))
	for call, definitions := range waiting {
		source := names[call]
		site := Site{Function: source.Function, File: source.File, Line: source.Line}
		if site.Line == 0 {
			site.Module, site.Offset = call.Path, call.Offset
		}
		for _, d := range definitions {
			d.site = site
		}
	}
}

// A SiteKeeper stores the names of a recording's call sites in its folder, while it is being made. It holds each module
// open from when it first sees it, so that a program may be rebuilt while it runs.
type SiteKeeper struct {
	dir     string
	finder  symbols.Finder
	names   siteNames
	seen    map[symbols.Call]bool
	links   map[[2]uint32]uint64 // each stream's lastAddress, by rank and lane, when it was last read
	unsaved bool
}

// KeepSites returns a SiteKeeper for a recording that may not have started yet.
func KeepSites(dir string) *SiteKeeper {
	return &SiteKeeper{dir: dir, names: siteNames{}, seen: map[symbols.Call]bool{}, links: map[[2]uint32]uint64{}}
}

// Update names the sites that the first and the last node have met so far. Those are nearly all, and reading the
// files of thousands of nodes would slow down their ranks.
func (k *SiteKeeper) Update() error {
	files, err := Follow(k.dir).list()
	if len(files) > 2 {
		files = []*nodeFile{files[0], files[len(files)-1]}
	}
	return cmp.Or(err, k.name(files, k.links))
}

// Close names the sites of all nodes, and lets go of the modules.
func (k *SiteKeeper) Close() error {
	defer k.finder.Close()
	files, err := Follow(k.dir).list()
	return cmp.Or(err, k.name(files, nil))
}

// name skips the streams that links shows to have nothing new, and updates it unless it is nil.
func (k *SiteKeeper) name(files []*nodeFile, links map[[2]uint32]uint64) error {
	var calls []symbols.Call
	for _, file := range files {
		file.refresh(true)
		known := newDictionary()
		for h := range file.streamHeaders {
			if id := [2]uint32{h.rank, h.lane}; links[id] != h.lastAddress && file.defineAddresses(&known, h.lastAddress) && links != nil {
				links[id] = h.lastAddress
			}
		}
		for _, d := range known.definitions {
			if d.address != nil && !k.seen[*d.address] {
				calls, k.seen[*d.address] = append(calls, *d.address), true
			}
		}
		_ = file.image.close() // nothing was written
	}
	found := k.finder.Find(calls)
	maps.Copy(k.names, found)
	if len(found) == 0 && !k.unsaved {
		return nil
	}
	err := k.names.save(k.dir)
	k.unsaved = err != nil
	return err
}

// streamHeaders yields the headers of all ranks and lanes.
func (f *nodeFile) streamHeaders(yield func(streamHeader) bool) {
	for i := 0; f.trouble == "" && f.version1 == nil && i < int(f.header.Entries); i++ {
		for before, offset := uint64(0), f.entry(i).stream; offset > before; {
			h, _, ok := f.streamAt(offset)
			if ok && !yield(h) {
				return
			}
			before, offset = offset, h.nextLane
		}
	}
}

// defineAddresses reads a stream's modules and addresses without its calls, by the links that lead back from the latest.
func (f *nodeFile) defineAddresses(known *dictionary, latest uint64) (whole bool) {
	var records [][]byte
	for at := latest; at != 0; {
		r := fields{f.bytes, int(min(at, uint64(len(f.bytes))))}
		head, record := r.next(), r.block()
		if head != definitionHead || len(record) == 0 {
			return false
		}
		before := (&fields{record, 1}).next()
		if before >= at {
			return false
		}
		records, at = append(records, record), before
	}
	var modules []*definition
	for _, record := range slices.Backward(records) {
		d := known.define(record, modules, int(f.header.Ranks))
		if d == nil {
			return false
		}
		if d.kind == defineModule {
			modules = append(modules, d)
		}
	}
	return true
}
