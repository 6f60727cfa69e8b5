package trace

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
	Problems         []string      `json:"problems"`
	Notes            []string      `json:"notes"`
}

// A CommSummary describes a communicator.
type CommSummary struct {
	Name    string `json:"name"`
	Size    int    `json:"size"`
	Members string `json:"members"` // for people
}

// Seconds converts a time of a trace.
func Seconds(ns int64) float64 { return float64(ns) / 1e9 }

// Summary returns the counts, which were made while the trace was read.
func (t *Trace) Summary() Summary {
	sum := Summary{
		Format: t.Format, Synthetic: t.Synthetic, Ranks: t.Ranks, Seconds: Seconds(t.Duration),
		Calls: map[string]int64{}, CallTime: map[string]float64{},
		Problems: append([]string{}, t.Problems...), Notes: append([]string{}, t.Notes...),
	}
	sum.Comms = make([]CommSummary, len(t.Comms))
	for id, comm := range t.Comms {
		sum.Comms[id] = CommSummary{t.CommLabel(int32(id)), comm.Members.Len(), comm.Members.String()}
	}
	calls, time := make([]int64, len(t.Functions)), make([]float64, len(t.Functions))
	for _, s := range t.Streams {
		for own, function := range s.functions {
			calls[function] += s.tally.calls[own]
			time[function] += Seconds(s.tally.time[own])
		}
		if s.open != nil {
			calls[s.open.Function]++
		}
		sum.addOps(&s.tally)
	}
	for function, name := range t.Functions {
		if calls[function] > 0 {
			sum.Calls[name], sum.CallTime[name] = calls[function], time[function]
			sum.Events += calls[function]
		}
	}
	return sum
}

// Extremes returns the durations of the shortest and the longest call.
func (t *Trace) Extremes() (shortest, longest int64) {
	shortest = t.Duration
	for _, s := range t.Streams {
		if s.calls > 0 {
			shortest, longest = min(shortest, s.tally.shortest), max(longest, s.tally.longest)
		}
		if call, ok := s.Unfinished(); ok {
			longest = max(longest, call.Duration())
		}
	}
	return min(shortest, longest), longest
}

func (sum *Summary) addOps(t *tally) {
	sum.Messages += t.count[Send]
	sum.Bytes += t.bytes[Send]
	sum.MessagesReceived += t.count[Receive]
	sum.BytesReceived += t.bytes[Receive]
	sum.CollectiveBytes += t.bytes[Collective] + t.bytes[CollectiveDone]
	sum.OneSidedBytes += t.bytes[Put] + t.bytes[Get]
	sum.FileBytesRead += t.bytes[FileRead]
	sum.FileBytesWritten += t.bytes[FileWrite]
}
