package waits

import (
	"cmp"
	"slices"
	"sort"
)

// Arrivals say when the members of each collective arrived, as far as another can have waited for them.
// The order in which ranks are added makes no difference. The zero value is empty.
type Arrivals struct {
	Comms []Turns
	// Scans has, for each, the members that came later than all before them in the communicator.
	Scans map[Turn][]Member
	// Neighbors has all members of each collective among neighbors, in the order of time once it is sealed.
	Neighbors map[Turn][]Arrival
}

// Turns are the collectives of one communicator, in order.
type Turns struct {
	Instances []Instance
	// FirstMeeting is the number of the first if it is a meeting: a blocking collective of all ranks, which none
	// can leave before the last has come. The others follow on, with numbers left out for those that are not.
	FirstMeeting int32
}

// An Instance is one collective.
type Instance struct {
	Last, Root Arrival
	IsMeeting  bool
}

// A Turn names a collective.
type Turn struct{ Comm, Turn int32 }

// A Member is the arrival of the rank at some index in a communicator.
type Member struct {
	Index int
	Arrival
}

// Add notes the arrivals of a lap.
func (a *Arrivals) Add(t *Timeline) {
	for i := range t.exchanges {
		e := &t.exchanges[i]
		if e.kind != Collective {
			continue
		}
		instance := a.instance(Turn{e.comm, e.match})
		if e.shape == neighborly {
			a.addNeighbors(Turn{e.comm, e.match}, t.arrival(e.began))
		}
		if t.steps[e.began].start < instance.Last.Time && e.peer != t.rank && e.shape != prefix && e.isMeeting == instance.IsMeeting {
			continue // it adds nothing
		}
		own := Instance{Last: t.arrival(e.began), Root: Arrival{Time: never}, IsMeeting: e.isMeeting}
		if e.peer == t.rank {
			own.Root = own.Last
		}
		instance.join(&own)
		if e.shape == prefix {
			a.addMember(Turn{e.comm, e.match}, Member{t.indexIn(e.comm), own.Last})
		}
	}
}

// Join adds the arrivals of other ranks.
func (a *Arrivals) Join(b *Arrivals) {
	for comm, turns := range b.Comms {
		for turn := range turns.Instances {
			a.instance(Turn{int32(comm), int32(turn)}).join(&turns.Instances[turn])
		}
	}
	for at, members := range b.Neighbors {
		a.addNeighbors(at, members...)
	}
	for at, members := range b.Scans {
		for _, m := range members {
			a.addMember(at, m)
		}
	}
}

// Seal numbers the meetings. Call it when all ranks have been added.
func (a *Arrivals) Seal() {
	for _, members := range a.Neighbors {
		slices.SortFunc(members, func(a, b Arrival) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(b.Rank, a.Rank)) })
	}
	next := int32(1)
	for i := range a.Comms {
		if c := &a.Comms[i]; slices.ContainsFunc(c.Instances, func(i Instance) bool { return i.IsMeeting }) {
			c.FirstMeeting, next = next, next+int32(len(c.Instances))
		}
	}
}

func (a *Arrivals) instance(at Turn) *Instance {
	for len(a.Comms) <= int(at.Comm) {
		a.Comms = append(a.Comms, Turns{})
	}
	c := &a.Comms[at.Comm]
	for len(c.Instances) <= int(at.Turn) {
		c.Instances = append(c.Instances, Instance{Last: Arrival{Time: never}, Root: Arrival{Time: never}})
	}
	return &c.Instances[at.Turn]
}

func (i *Instance) join(other *Instance) {
	if other.Last.after(&i.Last) {
		i.Last = other.Last
	}
	if other.Root.after(&i.Root) {
		i.Root = other.Root
	}
	i.IsMeeting = i.IsMeeting || other.IsMeeting
}

func (a *Arrivals) addNeighbors(at Turn, members ...Arrival) {
	if a.Neighbors == nil {
		a.Neighbors = map[Turn][]Arrival{}
	}
	a.Neighbors[at] = append(a.Neighbors[at], members...)
}

func placeOf(members []Member, index int) int {
	at, _ := slices.BinarySearchFunc(members, index, func(m Member, index int) int { return cmp.Compare(m.Index, index) })
	return at
}

func (a *Arrivals) addMember(scan Turn, m Member) {
	members := a.Scans[scan]
	at := placeOf(members, m.Index)
	if at > 0 && members[at-1].Time >= m.Time {
		return
	}
	end := at
	for end < len(members) && members[end].Time <= m.Time {
		end++
	}
	if a.Scans == nil {
		a.Scans = map[Turn][]Member{}
	}
	a.Scans[scan] = slices.Replace(members, at, end, m)
}

// awaited returns the member for whom a rank waited longest in a collective whose call ended at some time, or nil.
func (a *Arrivals) awaited(t *Timeline, e *exchange, ended int64) *Arrival {
	instance := &a.Comms[e.comm].Instances[e.match]
	switch {
	case e.shape == prefix:
		members := a.Scans[Turn{e.comm, e.match}]
		if at := placeOf(members, t.indexIn(e.comm)); at > 0 {
			return &members[at-1].Arrival
		}
	case e.shape == neighborly:
		members := a.Neighbors[Turn{e.comm, e.match}]
		if at := sort.Search(len(members), func(i int) bool { return members[i].Time > ended }); at > 0 {
			return &members[at-1]
		}
	// A member need not wait for the last, but MPI may make it: a large broadcast's root does, or a node of a tree.
	case e.shape == allToAll, e.shape == toRoot && e.peer == t.rank, instance.Last.Time <= ended:
		return &instance.Last
	case e.shape == fromRoot, instance.Root.Time <= ended:
		return &instance.Root
	}
	return nil
}

func (t *Timeline) indexIn(comm int32) int { return t.run.Comms[comm].Members.Index(int(t.rank)) }
