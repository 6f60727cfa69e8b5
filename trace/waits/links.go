package waits

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A Row is the waits of one kind at one place.
type Row struct {
	In   Place
	Kind Kind
}

// A Route is a row, and the place at which the awaited rank arrived.
type Route struct {
	Row
	CauseIn Place
}

// A Link is a wait, made small for a [Graph].
type Link struct {
	To            int64
	Length, Extra float32
	Cause, Route  int32
}

// Links are the waits of a block of ranks, but for those in meetings. The zero value is empty.
type Links struct {
	Links  []Link
	Counts []int32 // by rank
	Routes []Route
	// Dropped sums up the waits that there was no room for, by cause and route.
	Dropped []Link

	routes map[Route]int32
}

// BeginRank turns to the next rank.
func (l *Links) BeginRank() { l.Counts = append(l.Counts, 0) }

// Add takes the rank's next waits.
func (l *Links) Add(waits []Wait) {
	before, route, index := len(l.Links), Route{Row: Row{Kind: Kinds}}, int32(0)
	for i := range waits {
		if w := &waits[i]; w.meeting == 0 {
			if next := (Route{Row{w.In, w.Kind}, w.CauseIn}); next != route {
				route, index = next, l.route(next)
			}
			l.Links = append(l.Links, Link{w.To, float32(w.Length()), float32(w.Extra), w.Cause, index})
		}
	}
	l.Counts[len(l.Counts)-1] += int32(len(l.Links) - before)
}

func (l *Links) route(r Route) int32 {
	index, known := l.routes[r]
	if !known {
		if l.routes == nil {
			l.routes = map[Route]int32{}
		}
		index = int32(len(l.Routes))
		l.routes[r], l.Routes = index, append(l.Routes, r)
	}
	return index
}

// Take empties l, and returns what it had, with at most about so many links: the longest.
func (l *Links) Take(most int) Links {
	taken := Links{Counts: l.Counts, Routes: l.Routes}
	kept := l.Links
	if len(kept) > most {
		kept, taken.Dropped = l.dropShortest(most)
	}
	taken.Links = slices.Clone(kept)
	*l = Links{Links: l.Links[:0]}
	return taken
}

func (l *Links) dropShortest(most int) (kept, dropped []Link) {
	lengths := make([]float32, len(l.Links))
	for i, link := range l.Links {
		lengths[i] = link.Length
	}
	slices.Sort(lengths)
	least, rest, sums := lengths[len(lengths)-most-1], l.Links, map[[2]int32]float64{}
	kept = l.Links[:0]
	for rank, count := range l.Counts {
		for _, link := range rest[:count] {
			if link.Length > least || link.Length == least && len(kept) < most {
				kept = append(kept, link)
			} else {
				sums[[2]int32{link.Cause, link.Route}] += float64(link.Length)
				l.Counts[rank]--
			}
		}
		rest = rest[count:]
	}
	for _, key := range slices.SortedFunc(maps.Keys(sums), func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) }) {
		dropped = append(dropped, Link{To: never, Length: float32(sums[key]), Cause: key[0], Route: key[1]})
	}
	return kept, dropped
}

// Meetings sum up the waits in each meeting. All its members wait for the same rank, so a million take no more room
// than two. The order in which ranks are added makes no difference. The zero value is empty.
type Meetings struct {
	Sums []MeetingSum // by number: of the members that call it from where the last one does
	// Elsewhere has the sums of the other members.
	Elsewhere map[MeetingPlace]MeetingSum
}

// A MeetingPlace is the number of a meeting, and a place from which it is called.
type MeetingPlace struct {
	Meeting int32
	In      Place
}

// A MeetingSum is the waits of some members.
type MeetingSum struct {
	Count, Length, Extra int64
	MostExtra            int64
	Earlier              int64 // their other waits since the meeting before
}

func (s *MeetingSum) add(other MeetingSum) {
	*s = MeetingSum{s.Count + other.Count, s.Length + other.Length, s.Extra + other.Extra, max(s.MostExtra, other.MostExtra), s.Earlier + other.Earlier}
}

// Add takes the waits of a lap.
func (m *Meetings) Add(t *Timeline, waits []Wait) {
	addUntil := func(time int64) {
		for ; len(waits) > 0 && waits[0].To <= time; waits = waits[1:] {
			switch w := &waits[0]; {
			case w.meeting == 0:
				t.earlier += w.Length()
			case w.In == w.CauseIn:
				m.sum(w.meeting).addWait(w, t.earlier)
			default:
				var sum MeetingSum
				sum.addWait(w, t.earlier)
				m.addElsewhere(MeetingPlace{w.meeting, w.In}, sum)
			}
		}
	}
	for i := range t.exchanges {
		if e := &t.exchanges[i]; e.isMeeting {
			addUntil(t.steps[e.began].end)
			t.earlier = 0
		}
	}
	addUntil(math.MaxInt64)
}

func (s *MeetingSum) addWait(w *Wait, earlier int64) {
	s.Count, s.Length, s.Extra, s.MostExtra, s.Earlier = s.Count+1, s.Length+w.Length(), s.Extra+w.Extra, max(s.MostExtra, w.Extra), s.Earlier+earlier
}

// Join adds the waits of other ranks.
func (m *Meetings) Join(other *Meetings) {
	for meeting, sum := range other.Sums {
		m.sum(int32(meeting)).add(sum)
	}
	for at, sum := range other.Elsewhere {
		m.addElsewhere(at, sum)
	}
}

func (m *Meetings) sum(meeting int32) *MeetingSum {
	for len(m.Sums) <= int(meeting) {
		m.Sums = append(m.Sums, MeetingSum{})
	}
	return &m.Sums[meeting]
}

func (m *Meetings) addElsewhere(at MeetingPlace, sum MeetingSum) {
	if m.Elsewhere == nil {
		m.Elsewhere = map[MeetingPlace]MeetingSum{}
	}
	sum.add(m.Elsewhere[at])
	m.Elsewhere[at] = sum
}

// A meeting is the waits at one place of one meeting, and the arrival that ended them.
type meeting struct {
	MeetingSum
	last *Arrival
	in   Place
}

// list returns all meetings in the order of time, also those in which nobody waited.
func (m *Meetings) list(arrivals *Arrivals, names *Run) (all []meeting) {
	lasts := map[int32]*Arrival{}
	for at := range m.Elsewhere {
		lasts[at.Meeting] = nil
	}
	for _, c := range arrivals.Comms {
		for turn := range c.Instances {
			if i, number := &c.Instances[turn], c.FirstMeeting+int32(turn); i.IsMeeting {
				all = append(all, meeting{*m.sum(number), &i.Last, i.Last.Place})
				if _, wanted := lasts[number]; wanted {
					lasts[number] = &i.Last
				}
			}
		}
	}
	for at, sum := range m.Elsewhere {
		all = append(all, meeting{sum, lasts[at.Meeting], at.In})
	}
	slices.SortFunc(all, func(a, b meeting) int {
		if a.last.Time != b.last.Time {
			return cmp.Compare(a.last.Time, b.last.Time)
		}
		return cmp.Or(cmp.Compare(a.last.Rank, b.last.Rank), names.Compare(a.in, b.in), cmp.Compare(a.Length, b.Length))
	})
	return all
}
