package waits

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/trace"
)

// A shape says whom the members of a collective need.
type shape uint8

const (
	// loose is any other collective, such as one that MPI_Start starts. A member waited if the last arrived during its call.
	loose      shape = iota
	allToAll         // everyone
	fromRoot         // the root
	toRoot           // the root needs everyone
	neighborly       // some that the trace does not name. A member waited for the latest that arrived during its call.
	prefix           // the members before it
)

var shapes = map[string]shape{
	"barrier": allToAll, "allreduce": allToAll, "allgather": allToAll, "allgatherv": allToAll, "alltoall": allToAll,
	"reduce_scatter": allToAll, "reduce_scatter_block": allToAll, "finalize": allToAll,
	"bcast": fromRoot, "scatter": fromRoot, "scatterv": fromRoot,
	"reduce": toRoot, "gather": toRoot, "gatherv": toRoot,
	"scan": prefix, "exscan": prefix,
	"alltoallv": loose, "alltoallw": loose,
}

// makers are collective over the communicator that they are given, though they move none of the program's data.
var makers = []string{
	"comm_dup", "comm_dup_with_info", "comm_split", "comm_split_type", "comm_create", "cart_create", "cart_sub", "graph_create",
	"dist_graph_create", "dist_graph_create_adjacent", "intercomm_merge", "file_open",
	"win_create", "win_allocate", "win_allocate_shared", "win_create_dynamic", "win_free",
}

// isFileCollective knows those that block. No trace says on which communicator a file was opened.
func isFileCollective(name string) bool {
	blocking := strings.HasPrefix(name, "file_read") || strings.HasPrefix(name, "file_write")
	return name == "file_close" || name == "file_set_view" || blocking && (strings.HasSuffix(name, "_all") || strings.HasSuffix(name, "_ordered"))
}

// A function is what the analysis needs to know of one.
type function struct {
	isMPI, isInit, isFinalize bool
	isPoll                    bool // it may return at once without what it asks for
	isProbe                   bool // it finds a message, and leaves the receiving to a later call
	isImplied                 bool // a collective for which a recording has no op
	isBuffered                bool // a send that never waits for the receiver
	isBlockingCollective      bool
	shape                     shape
}

func describe(name string) function {
	name, isMPI := strings.CutPrefix(name, "MPI_")
	if !isMPI {
		return function{}
	}
	name = strings.TrimSuffix(strings.ToLower(name), "_c")
	is := func(names ...string) bool { return slices.Contains(names, name) }
	f := function{
		isMPI: true, isInit: is("init", "init_thread"), isFinalize: is("finalize"),
		isPoll:  is("test", "testall", "testany", "testsome", "iprobe", "improbe", "win_test", "request_get_status", "parrived"),
		isProbe: is("probe", "mprobe"), isImplied: is(makers...) || isFileCollective(name), isBuffered: is("bsend", "ibsend"),
	}
	if f.shape, f.isBlockingCollective = shapes[name]; !f.isBlockingCollective {
		f.shape = shapes[strings.TrimPrefix(name, "i")]
	}
	if strings.Contains(name, "neighbor_") {
		f.shape = neighborly
	}
	return f
}

// A Run is a trace, or a share of one, with its names made ready for the analysis. It is safe for concurrent use.
type Run struct {
	*trace.Trace
	functions []function
	sizes     []int // of the communicators, and then of the two that stand for all ranks
	// OfTasks tells that there is no MPI call. The spans are then the work, and nothing is matched.
	OfTasks bool
}

// NewRun prepares a trace.
func NewRun(t *trace.Trace) *Run {
	r := &Run{Trace: t, OfTasks: true}
	for _, name := range t.Functions {
		f := describe(name)
		r.functions, r.OfTasks = append(r.functions, f), r.OfTasks && !f.isMPI
	}
	for _, comm := range t.Comms {
		r.sizes = append(r.sizes, comm.Members.Len())
	}
	r.sizes = append(r.sizes, t.Ranks, t.Ranks)
	return r
}

// IsPoll tells whether a function may return at once without what it asks for.
func (r *Run) IsPoll(function int32) bool { return r.functions[function].isPoll }

// NamesOnly tells that the trace says which functions were called, but not with whom, as other tools' JSON does.
// Its collectives are taken to be of all ranks.
func (r *Run) NamesOnly() bool { return len(r.Comms) == 0 }

// finalComm stands for all ranks in MPI_Finalize.
func (r *Run) finalComm() int32 { return int32(len(r.Comms)) }

// guessedComm stands for all ranks in collectives whose communicator the trace leaves out.
func (r *Run) guessedComm() int32 { return int32(len(r.Comms) + 1) }

// Compare orders places by their names, since their indices depend on how the trace was read.
func (r *Run) Compare(a, b Place) int {
	x, y := &r.Sites[a.Site], &r.Sites[b.Site]
	return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Module, y.Module), cmp.Compare(x.Offset, y.Offset),
		cmp.Compare(x.Function, y.Function), cmp.Compare(r.Functions[a.Function], r.Functions[b.Function]))
}

// IsMatched tells whether all of the run's waiting for other ranks can be found. That in one-sided and file calls may not be.
func (r *Run) IsMatched() bool {
	return !r.OfTasks && !r.NamesOnly() && !slices.ContainsFunc(r.Functions, func(name string) bool {
		return trace.FamilyOf(name) == trace.FamilyOneSided || trace.FamilyOf(name) == trace.FamilyFile
	})
}
