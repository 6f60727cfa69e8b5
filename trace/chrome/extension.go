package chrome

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
)

const extensionVersion = 1

// extension is what an export holds beyond the format, under otherData.oriel, so that it can be read back whole.
// In an export a process is a rank, and a span's args are callArgs.
type extension struct {
	Version   int            `json:"version"`
	Ranks     int            `json:"ranks"`
	Synthetic bool           `json:"synthetic"`
	Comms     []trace.Comm   `json:"comms"`
	Labels    []string       `json:"labels,omitempty"`
	Hosts     map[int]string `json:"hosts,omitempty"`
	Problems  []string       `json:"problems,omitempty"`
	Notes     []string       `json:"notes,omitempty"`
}

type otherData struct {
	Oriel *extension `json:"oriel"`
}

type callArgs struct {
	Comm int32      `json:"comm"`
	Ops  []trace.Op `json:"ops,omitempty"`
	// Unfinished marks a call that had not returned when the trace ended.
	Unfinished bool `json:"unfinished,omitempty"`
	// Site is spelled out in each call, because that is where viewers show it.
	Site trace.Site `json:"site,omitzero"`
}

var noArgs = callArgs{Comm: trace.None}

func extensionOf(t *trace.Trace) *extension {
	e := &extension{extensionVersion, t.Ranks, t.Synthetic, t.Comms, t.Labels, map[int]string{}, t.Problems, t.Notes}
	for _, s := range t.Streams {
		if s.Host != "" {
			e.Hosts[s.Rank] = s.Host
		}
	}
	return e
}

// readExtension returns nil for the otherData of other tools, which put anything they like there.
func readExtension(data json.RawMessage) (e *extension, damaged bool) {
	var other otherData
	err := json.Unmarshal(data, &other)
	if e = other.Oriel; e == nil {
		return nil, false
	}
	if err != nil || e.Version != extensionVersion || e.Ranks < 1 || e.Ranks > trace.MaxRanks {
		return nil, true
	}
	return e, false
}

// readArgs is tried on every span, since the extension may come last in a file that a tool has rewritten.
func readArgs(data json.RawMessage) callArgs {
	args := noArgs
	if !bytes.Contains(data, []byte(`"comm"`)) || json.Unmarshal(data, &args) != nil {
		return noArgs
	}
	return args
}

// admits tells whether args name only the extension's communicators.
func (e *extension) admits(args callArgs) bool {
	unknown := func(comm int32) bool { return comm < trace.None || int(comm) >= len(e.Comms) }
	return !unknown(args.Comm) && !slices.ContainsFunc(args.Ops, func(op trace.Op) bool { return unknown(op.Comm) })
}
