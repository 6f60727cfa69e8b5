package insitu

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/sst"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Step is a step of the simulation that the executors hold, until everyone who was given it has released it.
type Step struct {
	Number int64
	Time   float64
	// Sets are in the order in which they were first published.
	Sets []Set
	// Scalars holds the value of each published scalar at this step.
	Scalars map[string]float64
	// Incomplete, unless nil, names a rank that failed to publish its part of the step.
	Incomplete error
	// WithinGPU counts the bytes that the executors took from the simulation's GPU memory, without passing through the host.
	WithinGPU int64

	free    func()   // may be nil
	serial  int64    // by which the simulation knows it
	fields  []string // those that were fetched, or nil for all
	holders atomic.Int32

	unreadable []sst.Named // the meshes that a stream has spoiled
}

// CheckSet refuses a data set that the step should have, but that cannot be read. Without a name, it refuses to pass
// over any such for another.
func (s *Step) CheckSet(name string) error {
	for _, set := range s.unreadable {
		switch name {
		case set.Name:
			return fault.Input(set.Problem)
		case "":
			return fault.Inputf("%w, or choose the set %q", set.Problem, s.Sets[0].Name)
		}
	}
	return nil
}

// Set is one data set of a step.
type Set struct {
	Name   string
	Source data.Source
	Header *dataset.Header
}

func (s *Step) hold() *Step {
	s.holders.Add(1)
	return s
}

// Release gives the step up. Close the render.Step that was opened on it first.
func (s *Step) Release() {
	if s.holders.Add(-1) == 0 && s.free != nil {
		s.free()
	}
}

var lastKey atomic.Int64

// has reports whether the step was fetched with some fields. None stands for all.
func (s *Step) has(fields []string) bool {
	return s.fields == nil || len(fields) > 0 && !slices.ContainsFunc(fields, func(name string) bool { return !slices.Contains(s.fields, name) })
}

// narrow leaves the other fields out of the manifests, and returns those that are left. If one of the names is not that
// of a field, it may be an expression of any, so all stay and it returns nil.
func narrow(manifests [][]published, fields []string) []string {
	unseen := slices.Clone(fields)
	for _, manifest := range manifests {
		for _, p := range manifest {
			unseen = slices.DeleteFunc(unseen, func(name string) bool { return p.isField() && p.Name.String() == name })
		}
	}
	if len(fields) == 0 || len(unseen) > 0 {
		return nil
	}
	for rank, manifest := range manifests {
		unwanted := false
		manifests[rank] = slices.DeleteFunc(manifest, func(p published) bool {
			if p.Role != roleAxis { // an axis goes with the block before it
				unwanted = p.isField() && !slices.Contains(fields, p.Name.String()) && (p.Role != roleField || !isDescriptive(p.Name.String()))
			}
			return unwanted
		})
	}
	return fields
}

func (e *entry) isField() bool {
	return e.Role == roleField || e.Role == roleBlock || e.Role >= roleFirstLevel
}

// isDescriptive reports whether a field of particles or of a mesh says how to read the others.
func isDescriptive(field string) bool { return field == "id" || field == "vtkGhostType" }

// load has the executors get their parts of a step: of some fields, or of all if none is named.
func (s *session) load(ctx context.Context, o offer, fields []string) (*Step, error) {
	manifests, err := s.manifests(ctx, o.serial)
	if err != nil {
		return nil, err
	}
	fields = narrow(manifests, fields)
	sets, refusals, err := survey(manifests)
	if err != nil {
		return nil, err
	}
	executors := s.rt.Executors()
	shares := make([][]share, len(executors))
	for i := range executors {
		for _, set := range sets {
			set.header.Time, set.header.HasTime = o.time, true
			sh, err := set.share(data.Part{Index: i, Of: len(executors)}, s.options.NoDerivatives)
			if err != nil {
				return nil, fmt.Errorf("the data set %s: %w", set.name, err)
			}
			shares[i] = append(shares[i], sh)
		}
	}
	key, rt := lastKey.Add(1), s.rt
	free := func() {
		for _, rank := range rt.Executors() {
			rt.Release(promise.Exec(rt, forget, key, promise.On(rank)))
		}
	}
	step := (&Step{Number: o.step, Time: o.time, Scalars: o.scalars, free: free, serial: o.serial, fields: fields}).hold()
	for i, set := range sets {
		step.Sets = append(step.Sets, Set{set.name, data.Source{Provider: provider, Key: setKey(key, i)}, &set.header})
	}
	direct, err := onEach(ctx, s.rt, executors, store, func(part data.Part) order { return s.order(o.serial, key, part, shares[part.Index]) })
	if err != nil {
		step.Release()
		return nil, err
	}
	for _, bytes := range direct {
		step.WithinGPU += bytes
	}
	if fields == nil {
		s.checkAttendance(step, o.due, sets, refusals)
	} else if len(refusals) > 0 {
		step.Incomplete = refusedData(sets, refusals)
	}
	return step, nil
}

// order adds to shares where the ranks that they draw on listen.
func (s *session) order(serial, key int64, part data.Part, shares []share) order {
	o := order{Serial: serial, Key: key, Part: part, Shares: shares, Ranks: map[int]endpoint{}}
	for _, share := range shares {
		for _, t := range share.Transfers {
			o.Ranks[t.From.Rank] = s.ranks[t.From.Rank]
		}
	}
	return o
}

// onEach runs an action on every executor. It lets all finish even if one fails, so that none stores anything later.
func onEach[A, R any](ctx context.Context, rt *promise.Runtime, executors []int, action promise.Action[A, R], orderOf func(data.Part) A) ([]R, error) {
	tasks := make([]promise.Promise[R], len(executors))
	for i, rank := range executors {
		tasks[i] = promise.Exec(rt, action, orderOf(data.Part{Index: i, Of: len(executors)}), promise.On(rank))
	}
	results := make([]R, len(tasks))
	var first error
	for i, task := range tasks {
		var err error
		if results[i], err = promise.Get(ctx, rt, task); err != nil && first == nil {
			first = err
		}
		rt.Cancel(task)
		rt.Release(task)
	}
	return results, first
}

// manifests reads what each rank has published.
func (s *session) manifests(ctx context.Context, serial int64) ([][]published, error) {
	const atOnce = 64
	all := make([][]published, len(s.ranks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for rank, e := range s.ranks {
		group.Go(func() (err error) {
			all[rank], err = e.manifest(ctx, serial)
			return err
		})
	}
	return all, group.Wait()
}

func (e endpoint) manifest(ctx context.Context, serial int64) ([]published, error) {
	l, err := e.dial(ctx, forData)
	if err != nil {
		return nil, err
	}
	defer l.close()
	entries, err := askList[entry](l, request{Serial: serial, Entry: entryManifest})
	manifest := make([]published, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		manifest[i] = published{entry: entries[i], rank: e.Rank, index: i}
		whole := request{Serial: serial, Entry: int64(i), Run: entries[i].Size[1], Count: [3]int64{1, 1, 1}}
		switch entries[i].Role {
		case roleAxis, roleCell:
			whole.Run *= 8
			manifest[i].coordinates, err = askList[float64](l, whole)
		case roleRefused:
			manifest[i].why, err = askList[byte](l, whole)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("rank %d: %w", e.Rank, err)
	}
	return manifest, nil
}
