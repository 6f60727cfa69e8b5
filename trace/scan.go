package trace

import "slices"

// maxTime bounds all times, at about 36 years, so that sums of them cannot overflow.
const maxTime = 1 << 60

// tally is what a scan counts, so that a summary costs nothing more.
type tally struct {
	calls, time       []int64 // by the stream's own function numbers
	shortest, longest int64
	count             [opKinds]int64
	bytes             [opKinds]uint64
}

// A scanner checks, indexes and counts a stream's records. After it, cursors need no checks.
type scanner struct {
	Stream
	ranks        int
	newFunctions []string // defined, but not yet numbered by a catalog
	newSites     []Site
	newComms     []Comm
}

func newScanner(rank, lane, ranks int) *scanner {
	return &scanner{Stream: Stream{Rank: rank, Lane: lane, comms: []int32{None}}, ranks: ranks}
}

// scan takes in the records of data that are new, and reports whether all were whole and valid.
func (s *scanner) scan(data []byte) bool {
	f := fields{data, len(s.data)}
	good := f.at
	for f.at < len(data) && s.record(&f) {
		good = f.at
	}
	s.data = data[:good]
	return good == len(data)
}

func (s *scanner) record(f *fields) bool {
	before := Position{f.at, s.last}
	head := f.next()
	if head == definitionHead {
		return s.definition(f.block())
	}
	gap, duration, comm := f.next(), f.next(), f.next()
	ops := f.block()
	if f.bad() || head > uint64(len(s.tally.calls)) || gap|duration|uint64(s.last) >= maxTime || !s.knowsComm(comm) || !s.countOps(ops, comm) {
		return false
	}
	if s.calls%markEvery == 0 {
		if s.marks = append(s.marks, before); s.calls == 0 {
			s.first, s.tally.shortest = int64(gap), int64(duration)
		}
	}
	s.calls++
	s.tally.shortest, s.tally.longest = min(s.tally.shortest, int64(duration)), max(s.tally.longest, int64(duration))
	s.last += int64(gap + duration)
	s.tally.calls[head-1]++
	s.tally.time[head-1] += int64(duration)
	return true
}

func (s *scanner) knowsComm(comm uint64) bool { return comm < uint64(len(s.comms)+len(s.newComms)) }

// countOps adds a call's ops to the tally if all are valid.
func (s *scanner) countOps(ops []byte, callComm uint64) bool {
	var op Op
	for f := (fields{data: ops}); f.at < len(ops); {
		before := f.at
		peer, comm := f.op(&op, s.Rank, callComm)
		if f.bad() || op.Kind >= opKinds || peer < None || peer >= int64(s.ranks) || !s.knowsComm(comm) {
			s.uncountOps(ops[:before])
			return false
		}
		s.tally.count[op.Kind]++
		s.tally.bytes[op.Kind] += op.Bytes
	}
	return true
}

func (s *scanner) uncountOps(ops []byte) {
	var op Op
	for f := (fields{data: ops}); f.at < len(ops); {
		f.op(&op, s.Rank, 0)
		s.tally.count[op.Kind]--
		s.tally.bytes[op.Kind] -= op.Bytes
	}
}

func (s *scanner) definition(body []byte) bool {
	if len(body) == 0 {
		return false
	}
	switch body[0] {
	case defineFunction, defineSite:
		f, site := fields{body, 1}, Site{}
		if body[0] == defineSite {
			site = Site{string(f.block()), string(f.block()), int(f.next()), string(f.block()), f.next()}
		}
		if f.bad() {
			return false
		}
		s.newFunctions, s.newSites = append(s.newFunctions, string(body[f.at:])), append(s.newSites, site)
		s.tally.calls, s.tally.time = append(s.tally.calls, 0), append(s.tally.time, 0)
		return true
	case defineComm:
		comm, ok := decodeComm(body[1:], s.ranks)
		if ok {
			s.newComms = append(s.newComms, comm)
		}
		return ok
	}
	return false
}

// snapshot numbers the new definitions, and returns the stream so far, which later scans leave alone.
func (s *scanner) snapshot(c *Catalog) *Stream {
	for i, name := range s.newFunctions {
		s.functions, s.sites = append(s.functions, c.Function(name)), append(s.sites, c.Site(s.newSites[i]))
	}
	for _, comm := range s.newComms {
		s.comms = append(s.comms, c.Comm(comm))
	}
	s.newFunctions, s.newSites, s.newComms = nil, nil, nil
	stream := s.Stream
	stream.tally.calls, stream.tally.time = slices.Clone(s.tally.calls), slices.Clone(s.tally.time)
	return &stream
}

// A Catalog numbers functions and communicators. The zero value is empty.
type Catalog struct {
	Names
	functions, comms map[string]int32
	sites            map[Site]int32
}

// Function returns the index of a function, adding it if it is new.
func (c *Catalog) Function(name string) int32 {
	return intern(&c.functions, name, &c.Functions, name)
}

// Comm returns the index of a communicator, adding it if it is new.
func (c *Catalog) Comm(comm Comm) int32 {
	return intern(&c.comms, string(encodeComm(comm)), &c.Comms, comm)
}

func intern[K comparable, T any](index *map[K]int32, key K, list *[]T, value T) int32 {
	id, known := (*index)[key]
	if !known {
		if *index == nil {
			*index = map[K]int32{}
		}
		id = int32(len(*list))
		(*index)[key], *list = id, append(*list, value)
	}
	return id
}
