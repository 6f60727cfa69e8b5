package trace

import (
	"cmp"
	"slices"
)

// A Summary is a trace's counts.
type Summary struct {
	Format    string             `json:"format"`
	Synthetic bool               `json:"synthetic"`
	Ranks     int                `json:"ranks"`
	Events    int64              `json:"events"` // all calls
	Seconds   float64            `json:"duration_s"`
	Calls     map[string]int64   `json:"calls"`
	CallTime  map[string]float64 `json:"call_time_s"` // of finished calls, summed over ranks
	// Messages and Bytes count point-to-point sends, blocking or not.
	Messages         int64         `json:"messages"`
	Bytes            uint64        `json:"bytes"`
	MessagesReceived int64         `json:"messages_received"`
	BytesReceived    uint64        `json:"bytes_received"`
	CollectiveBytes  uint64        `json:"collective_bytes"` // that ranks gave
	OneSidedBytes    uint64        `json:"one_sided_bytes"`
	FileBytesRead    uint64        `json:"file_bytes_read"`
	FileBytesWritten uint64        `json:"file_bytes_written"`
	Comms            []CommSummary `json:"communicators"`
	Sites            []SiteSummary `json:"sites"` // the one with most time first
	Problems         []string      `json:"problems"`
	Notes            []string      `json:"notes"`
}

// A CommSummary describes a communicator.
type CommSummary struct {
	Name    string `json:"name"`
	Size    int    `json:"size"`
	Members string `json:"members"` // for people
}

// A SiteSummary counts the calls from one site.
type SiteSummary struct {
	Site
	Calls   int64   `json:"calls"`
	Seconds float64 `json:"call_time_s"`
}

// Seconds converts a time of a trace.
func Seconds(ns int64) float64 { return float64(ns) / 1e9 }

// Summary returns the counts, which were made while the trace was read.
func (t *Trace) Summary() Summary {
	sum := Summary{
		Format: t.Format, Synthetic: t.Synthetic, Ranks: t.Ranks, Seconds: Seconds(t.Duration),
		Calls: map[string]int64{}, CallTime: map[string]float64{}, Sites: []SiteSummary{},
		Problems: append([]string{}, t.Problems...), Notes: append([]string{}, t.Notes...),
	}
	sum.Comms = make([]CommSummary, len(t.Comms))
	for id, comm := range t.Comms {
		sum.Comms[id] = CommSummary{t.CommLabel(int32(id)), comm.Members.Len(), comm.Members.String()}
	}
	for function, total := range t.totals.functions {
		if name := t.Functions[function]; total.calls > 0 {
			sum.Calls[name], sum.CallTime[name] = total.calls, total.seconds()
			sum.Events += total.calls
		}
	}
	for site, total := range t.totals.sites {
		if site != NoSite && total.calls > 0 {
			sum.Sites = append(sum.Sites, SiteSummary{t.Sites[site], total.calls, total.seconds()})
		}
	}
	slices.SortStableFunc(sum.Sites, func(a, b SiteSummary) int { return cmp.Compare(b.Seconds, a.Seconds) })
	sum.setOps(&t.totals.ops)
	return sum
}

// Count is the number of ops of a kind.
func (t *Trace) Count(kind OpKind) int64 { return t.totals.ops[kind].count }

// Extremes returns the durations of the shortest and the longest call.
func (t *Trace) Extremes() (shortest, longest int64) {
	shortest, longest = t.Duration, t.longestOpen
	if e := t.totals.extremes; e.any {
		shortest, longest = min(shortest, e.shortest), max(longest, e.longest)
	}
	return min(shortest, longest), longest
}

func (sum *Summary) setOps(t *opTotals) {
	sum.Messages, sum.Bytes = t[Send].count, t[Send].bytes
	sum.MessagesReceived, sum.BytesReceived = t[Receive].count, t[Receive].bytes
	sum.CollectiveBytes = t[Collective].bytes + t[CollectiveDone].bytes
	sum.OneSidedBytes = t[Put].bytes + t[Get].bytes
	sum.FileBytesRead, sum.FileBytesWritten = t[FileRead].bytes, t[FileWrite].bytes
}
