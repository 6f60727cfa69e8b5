package promise

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/runtime/transport"
)

// distant is rank 0's transport with every other rank on another node. It counts the packets to the last.
type distant struct {
	transport.Transport
	toLast atomic.Int64
}

func (d *distant) Peers() []transport.Peer {
	peers := slices.Clone(d.Transport.Peers())
	for rank := 1; rank < len(peers); rank++ {
		peers[rank].SharesMemory = false
	}
	return peers
}

func (d *distant) Send(to int, packet []byte) {
	if to == len(d.Transport.Peers())-1 {
		d.toLast.Add(1)
	}
	d.Transport.Send(to, packet)
}

var doubled = Register("doubled", func(_ *Context, p Promise[int]) (int, error) { return 2 * p.Value(), nil })

func TestAReplayAfterAPauseAlertsTheRanksDownItsTree(t *testing.T) {
	nets := transport.Embedded(4)
	var ranks sync.WaitGroup
	for _, net := range nets[1:] {
		ranks.Go(func() {
			_, open := listen(net)
			serveSession(net, &open)
		})
	}
	root := &distant{Transport: nets[0]}
	rt, err := (&Runtime{lost: map[int]bool{}, wait: ranks.Wait}).open(root)
	if err != nil {
		t.Fatal(err)
	}
	recording, err := Record(rt, func(g *Graph, p Promise[int]) Promise[int] {
		for rank := 3; rank > 0; rank-- { // the result is on rank 1, so rank 0 has nothing else to tell rank 3
			p = Exec(g, doubled, p, On(rank))
		}
		return p
	})
	if err != nil {
		t.Fatal(err)
	}
	for frame := range 3 {
		time.Sleep(alertAfter)
		before := root.toLast.Load()
		if got, err := Get(t.Context(), rt, recording.Replay(frame, Uses(1))); err != nil || got != 8*frame {
			t.Errorf("frame %d gave %d, %v", frame, got, err)
		}
		if packets := root.toLast.Load() - before; packets != 1 {
			t.Errorf("frame %d sent the last rank %d packets, want 1", frame, packets)
		}
	}
	if err := rt.Close(); err != nil {
		t.Error(err)
	}
}
