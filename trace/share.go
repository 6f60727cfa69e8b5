package trace

import "slices"

// An Outline is what the shares of a trace must agree on. It is small, and can be sent to an executor.
type Outline struct {
	Names
	Ranks            int
	Origin, Duration int64
	BodyFrom, BodyTo int64
	HasCalls         bool // without any, the times mean nothing
	EndsMidway       bool
	Growing          bool
	Synthetic        bool
	Problems         []string
}

// Outline describes a whole trace, or a share of one.
func (t *Trace) Outline() Outline {
	hasCalls := slices.ContainsFunc(t.Streams, func(s *Stream) bool { return s.calls > 0 || s.open != nil })
	return Outline{t.Names, t.Ranks, t.Origin, t.Duration, t.bodyFrom, t.bodyTo, hasCalls, t.EndsMidway(), t.Growing, t.Synthetic, t.Problems}
}

// JoinOutlines gives the outline of a trace from those of its shares, in the order of their ranks.
func JoinOutlines(shares []Outline) Outline {
	var whole Outline
	var names Catalog
	for _, o := range shares {
		names.renumber(&o.Names)
		whole.Ranks = max(whole.Ranks, o.Ranks)
		whole.EndsMidway, whole.Growing, whole.Synthetic = whole.EndsMidway || o.EndsMidway, whole.Growing || o.Growing, whole.Synthetic || o.Synthetic
		for _, problem := range o.Problems {
			if !slices.Contains(whole.Problems, problem) {
				whole.Problems = append(whole.Problems, problem)
			}
		}
		whole.joinTimes(&o)
	}
	whole.Names = names.Names
	return whole
}

func (o *Outline) joinTimes(share *Outline) {
	if !share.HasCalls {
		return
	}
	origin, end := share.Origin, share.Origin+share.Duration
	from, to := share.Origin+share.BodyFrom, share.Origin+share.BodyTo
	if o.HasCalls {
		origin, end = min(origin, o.Origin), max(end, o.Origin+o.Duration)
		from, to = min(from, o.Origin+o.BodyFrom), max(to, o.Origin+o.BodyTo)
	}
	o.HasCalls, o.Origin, o.Duration, o.BodyFrom, o.BodyTo = true, origin, end-origin, from-origin, to-origin
}

// Adopt gives a share the times, names and indices of the whole trace. Nothing else may use the share meanwhile.
func (t *Trace) Adopt(whole Outline) {
	var names Catalog
	names.renumber(&whole.Names)
	to := names.renumber(&t.Names)
	done := map[*table]*table{emptyTable: emptyTable}
	for _, s := range t.Streams {
		s.functions, s.comms = s.functions.renumbered(to.functions, to.sites, done), s.comms.renumbered(to.comms, to.sites, done)
		s.clock.offset += t.Origin - whole.Origin
		s.traceEnd = whole.Duration
	}
	t.totals.functions = moveTotals(t.totals.functions, to.functions, len(names.Functions))
	t.totals.sites = moveTotals(t.totals.sites, to.sites, len(names.Sites))
	t.Names, t.Origin, t.Duration, t.Problems = names.Names, whole.Origin, whole.Duration, whole.Problems
	t.Growing, t.Synthetic, t.endsMidway = whole.Growing, whole.Synthetic, whole.EndsMidway
	t.bodyFrom, t.bodyTo = whole.BodyFrom, whole.BodyTo
}

// A renumbering gives, for each index of some Names, the index in a Catalog.
type renumbering struct{ functions, comms, sites []int32 }

func (c *Catalog) renumber(names *Names) (to renumbering) {
	for _, function := range names.Functions {
		to.functions = append(to.functions, c.Function(function))
	}
	for _, comm := range names.Comms {
		to.comms = append(to.comms, c.Comm(comm))
	}
	for _, site := range names.Sites {
		to.sites = append(to.sites, c.Site(site))
	}
	return to
}

// renumbered returns one copy for all streams that share the table.
func (t *table) renumbered(ids, sites []int32, done map[*table]*table) *table {
	if done[t] == nil {
		indices := slices.Clone(t.indices)
		for i, old := range t.indices[1:] {
			indices[i+1] = index{ids[old.id], sites[old.site]}
		}
		done[t] = &table{indices, t.definitions}
	}
	return done[t]
}

func moveTotals(old []functionTotal, to []int32, n int) []functionTotal {
	moved := make([]functionTotal, n)
	for i, total := range old {
		moved[to[i]] = total
	}
	return moved
}
