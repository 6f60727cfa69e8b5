package trace

import (
	"encoding/binary"
	"encoding/hex"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/trace/symbols"
)

// A definition is a record that later ones refer to by number. Streams that have the same one share it.
type definition struct {
	serial uint32
	kind   byte

	function string
	role     role
	site     Site
	address  *symbols.Call // from which site is yet to be named
	comm     Comm
	module   symbols.Module

	index    index
	numbered bool
}

// index is where a Catalog has a definition's function or communicator, and its site.
type index struct{ id, site int32 }

// A role marks the functions at which the body of a run begins and ends.
type role uint8

const (
	noRole role = iota
	initRole
	finalizeRole
)

func roleOf(function string) role {
	switch function {
	case "MPI_Init", "MPI_Init_thread":
		return initRole
	case "MPI_Finalize":
		return finalizeRole
	}
	return noRole
}

// A table is a stream's definitions of one sort, in order. Most ranks have the same, and share a table.
type table struct {
	indices     []index // by the stream's own number, from 1; the first stands for "none"
	definitions []*definition
}

var emptyTable = &table{indices: []index{{id: None}}}

// A dictionary lets one scanner's streams share definitions and tables.
type dictionary struct {
	definitions map[definitionKey]*definition
	tables      map[string]*table // by the serial numbers of their definitions
	key         []byte
}

type definitionKey struct {
	kind   byte
	module *definition
	body   string
}

var definitionSerials atomic.Uint32

func newDictionary() dictionary {
	return dictionary{definitions: map[definitionKey]*definition{}, tables: map[string]*table{}}
}

// define returns nil if the record is not valid. modules are those that the stream has defined before it.
func (d *dictionary) define(record []byte, modules []*definition, ranks int) *definition {
	kind, f := record[0], fields{record, 1}
	var module *definition
	if kind == defineModule || kind == defineAddress {
		f.next() // the link to the one before
	}
	if kind == defineAddress {
		number := f.next()
		if number == 0 || number > uint64(len(modules)) {
			return nil
		}
		module = modules[number-1]
	}
	if f.bad() {
		return nil
	}
	body := record[f.at:]
	if known := d.definitions[definitionKey{kind, module, string(body)}]; known != nil {
		return known
	}
	def := &definition{serial: definitionSerials.Add(1), kind: kind}
	if !def.decode(body, module, ranks) {
		return nil
	}
	d.definitions[definitionKey{kind, module, string(body)}] = def
	return def
}

func (d *definition) decode(body []byte, module *definition, ranks int) (ok bool) {
	f := fields{data: body}
	switch d.kind {
	case defineComm:
		d.comm, ok = decodeComm(body, ranks)
		return ok
	case defineModule:
		d.module = symbols.Module{Path: string(f.block()), BuildID: hex.EncodeToString(f.block()), Size: int64(f.next()), Modified: int64(f.next())}
		return !f.bad()
	case defineSite:
		d.site = Site{string(f.block()), string(f.block()), int(f.next()), string(f.block()), f.next()}
	case defineAddress:
		d.address = &symbols.Call{Module: module.module, Offset: f.next()}
	case defineFunction:
	default:
		return false
	}
	if f.bad() {
		return false
	}
	d.function = string(body[f.at:])
	if d.role = roleOf(d.function); d.address != nil {
		d.address.Callee = d.function
	}
	return true
}

// tableOf returns old if the list has not grown.
func (d *dictionary) tableOf(list []*definition, old *table) *table {
	if len(list) == len(old.definitions) {
		return old
	}
	d.key = d.key[:0]
	for _, def := range list {
		d.key = binary.LittleEndian.AppendUint32(d.key, def.serial)
	}
	t := d.tables[string(d.key)]
	if t == nil {
		t = &table{definitions: append([]*definition(nil), list...)}
		d.tables[string(d.key)] = t
	}
	return t
}

// number gives a table its indices, if it is new.
func (t *table) number(c *Catalog) {
	if t.indices != nil {
		return
	}
	t.indices = append(make([]index, 0, len(t.definitions)+1), index{id: None})
	for _, d := range t.definitions {
		switch {
		case d.numbered:
		case d.kind == defineComm:
			d.index = index{id: c.Comm(d.comm)}
		default:
			d.index = index{c.Function(d.function), c.Site(d.site)}
		}
		t.indices, d.numbered = append(t.indices, d.index), true
	}
}
