package trace

// A file of version 1 holds one stream. Its records are those of version 2, without call sites.

const version1HeaderSize = 160

type version1Header struct {
	Magic        [8]byte
	Version      uint32
	Rank         uint32
	Ranks        uint32
	Lane         uint32
	Length       uint64 // bytes of whole records after the header
	Flags        uint32
	OpenFunction uint32
	OpenStart    int64
	Base         int64
	Syncs        [2]clockSync // while rank 0 runs, its second is the latest time at which it was alive
	Host         [72]byte
}

// upgrade gives the headers that version 2 would have, for a file of that size.
func (h *version1Header) upgrade(size int64) (nodeHeader, *streamHeader) {
	node := nodeHeader{Magic: h.Magic, Version: h.Version, Ranks: h.Ranks, Entries: 1, Flags: h.Flags & flagSynthetic, Syncs: h.Syncs, Host: h.Host}
	if h.Rank == 0 {
		node.Alive = h.Syncs[1].Local
	}
	return node, &streamHeader{
		rank: h.Rank, lane: h.Lane, end: version1HeaderSize + h.Length, seal: uint64(size), flags: h.Flags,
		openFunction: h.OpenFunction, openStart: h.OpenStart, base: h.Base,
	}
}
