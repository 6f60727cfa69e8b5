package trace

import (
	"math"
	"sync"

	"github.com/oriel-hpc/oriel/internal/parallel"
)

// maxTime bounds all times, at about 36 years, so that sums of them cannot overflow.
const maxTime = 1 << 60

// A scanner checks, indexes and counts the records of one stream after another. After it, cursors need no checks.
type scanner struct {
	dictionary
	ranks    int
	totals   map[*definition]*functionTotal
	ops      opTotals
	extremes extremes

	resident      *image
	residentBytes int

	// Of the stream at hand, by its own numbers.
	functions, comms, modules []*definition
	tallies                   []tally
}

type tally struct {
	calls, time int64
	role        role
}

// scanInParallel calls scan for each i in [0, n), and returns the scanners that it gave them.
func scanInParallel(n, ranks int, scan func(s *scanner, i int)) (scanners []*scanner) {
	var mu sync.Mutex
	parallel.Ranges(n, func(lo, hi int) {
		s := &scanner{dictionary: newDictionary(), ranks: ranks, totals: map[*definition]*functionTotal{}}
		for i := lo; i < hi; i++ {
			scan(s, i)
		}
		s.limitResident(nil)
		mu.Lock()
		defer mu.Unlock()
		scanners = append(scanners, s)
	})
	return scanners
}

// limitResident drops what has been scanned from memory now and then, so that opening a trace needs little.
func (s *scanner) limitResident(scanning *image) {
	const mostBytes = 32 << 20
	if scanning != s.resident || s.residentBytes > mostBytes {
		s.resident.evict()
		s.resident, s.residentBytes = scanning, 0
	}
}

// scan takes in the records of data that are new to the stream, and reports whether all were whole and valid.
func (s *scanner) scan(stream *Stream, data []byte) bool {
	good := len(stream.data)
	if good < len(data) {
		s.begin(stream)
		s.residentBytes += len(data) - good
		for f := (fields{data, good}); f.at < len(data) && s.record(stream, &f); {
			good = f.at
		}
		s.end(stream)
	}
	stream.data = data[:good]
	return good == len(data)
}

func (s *scanner) begin(stream *Stream) {
	s.comms, s.modules = append(s.comms[:0], stream.comms.definitions...), append(s.modules[:0], stream.modules.definitions...)
	s.functions, s.tallies = s.functions[:0], s.tallies[:0]
	for _, d := range stream.functions.definitions {
		s.addFunction(d)
	}
}

func (s *scanner) addFunction(d *definition) {
	s.functions, s.tallies = append(s.functions, d), append(s.tallies, tally{role: d.role})
}

func (s *scanner) end(stream *Stream) {
	stream.functions = s.tableOf(s.functions, stream.functions)
	stream.comms, stream.modules = s.tableOf(s.comms, stream.comms), s.tableOf(s.modules, stream.modules)
	for i, tally := range s.tallies {
		total := s.totals[s.functions[i]]
		if total == nil {
			total = &functionTotal{}
			s.totals[s.functions[i]] = total
		}
		total.add(functionTotal{calls: tally.calls, timeLow: uint64(tally.time)})
	}
}

func (s *scanner) record(stream *Stream, f *fields) bool {
	before := Position{f.at, stream.last}
	head, at := varintAt(f.data, f.at)
	if f.at = at; head == definitionHead {
		return s.definition(f.block())
	}
	gap, at := varintAt(f.data, at)
	duration, at := varintAt(f.data, at)
	comm, at := varintAt(f.data, at)
	f.at = at
	ops := f.block()
	if f.bad() || head > uint64(len(s.tallies)) || gap|duration|uint64(stream.last) >= maxTime || comm > uint64(len(s.comms)) ||
		uint64(len(ops)) > math.MaxUint32 || !s.countOps(stream, ops, comm) {
		return false
	}
	start, length := stream.last+int64(gap), int64(duration)
	if stream.calls%markEvery == 0 {
		if stream.calls == 0 {
			stream.first = start
		} else {
			stream.marks = append(stream.marks, before)
		}
	}
	stream.calls, stream.last = stream.calls+1, start+length
	s.extremes.add(extremes{length, length, true})
	tally := &s.tallies[head-1]
	tally.calls, tally.time = tally.calls+1, tally.time+length
	if tally.role != noRole {
		stream.noteRole(tally.role, start)
	}
	return true
}

// countOps adds a call's ops to the totals if all are valid.
func (s *scanner) countOps(stream *Stream, ops []byte, callComm uint64) bool {
	var op Op
	for at := 0; at < len(ops); {
		peer, comm, next := op.decode(ops, at, stream.Rank, callComm)
		if next > len(ops) || op.Kind >= opKinds || peer < None || peer >= int64(s.ranks) || comm > uint64(len(s.comms)) {
			s.uncountOps(ops[:at])
			return false
		}
		stream.kinds |= 1 << op.Kind
		s.ops[op.Kind].count++
		s.ops[op.Kind].bytes += op.Bytes
		at = next
	}
	return true
}

func (s *scanner) uncountOps(ops []byte) {
	var op Op
	for at := 0; at < len(ops); {
		_, _, at = op.decode(ops, at, 0, 0)
		s.ops[op.Kind].count--
		s.ops[op.Kind].bytes -= op.Bytes
	}
}

func (s *scanner) definition(record []byte) bool {
	if len(record) == 0 || record[0] == defineGap {
		return len(record) > 0
	}
	switch d := s.define(record, s.modules, s.ranks); {
	case d == nil:
		return false
	case d.kind == defineComm:
		s.comms = append(s.comms, d)
	case d.kind == defineModule:
		s.modules = append(s.modules, d)
	default:
		s.addFunction(d)
	}
	return true
}
