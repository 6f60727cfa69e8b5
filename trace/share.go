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
	from, to := t.Body()
	hasCalls := slices.ContainsFunc(t.Streams, func(s *Stream) bool { return s.calls > 0 || s.open != nil })
	return Outline{t.Names, t.Ranks, t.Origin, t.Duration, from, to, hasCalls, t.EndsMidway(), t.Growing, t.Synthetic, t.Problems}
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
	index := names.renumber(&t.Names)
	for _, s := range t.Streams {
		s.functions, s.sites, s.comms = lookUp(index.functions, s.functions), lookUp(index.sites, s.sites), lookUp(index.comms, s.comms)
		if s.open != nil {
			s.open = &Call{Start: s.open.Start, Function: index.functions[s.open.Function], Site: index.sites[s.open.Site]}
		}
		s.clock.offset += t.Origin - whole.Origin
		s.traceEnd = whole.Duration
	}
	t.Names, t.Origin, t.Duration, t.Problems = names.Names, whole.Origin, whole.Duration, whole.Problems
	t.Growing, t.Synthetic, t.endsMidway = whole.Growing, whole.Synthetic, whole.EndsMidway
	t.body.once.Do(func() {})
	t.body.from, t.body.to = whole.BodyFrom, whole.BodyTo
}

// KeepRanks makes a share of a whole trace, by dropping the streams of all but the ranks [first, end).
func (t *Trace) KeepRanks(first, end int) {
	t.Body()
	t.endsMidway = t.EndsMidway()
	lo, hi := t.StreamRange(first, end)
	t.Streams = slices.Clone(t.Streams[lo:hi])
}

// A renumbering gives, for each index of some Names, the index in a Catalog.
type renumbering struct{ functions, comms, sites []int32 }

func (c *Catalog) renumber(names *Names) (index renumbering) {
	for _, function := range names.Functions {
		index.functions = append(index.functions, c.Function(function))
	}
	for _, comm := range names.Comms {
		index.comms = append(index.comms, c.Comm(comm))
	}
	for _, site := range names.Sites {
		index.sites = append(index.sites, c.Site(site))
	}
	return index
}

func lookUp(index, ids []int32) []int32 {
	found := slices.Clone(ids)
	for i, id := range ids {
		if id != None {
			found[i] = index[id]
		}
	}
	return found
}
