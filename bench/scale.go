package bench

import (
	"context"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/sim"
)

// MaxScaleRanks bounds the simulator's memory to a few gigabytes.
const MaxScaleRanks = 1 << 16

// Scale is what one replayed frame of the renderer's own graph costs in the simulator.
type Scale struct {
	Ranks            int `json:"ranks"`
	Tasks            int `json:"tasks_per_frame"`
	Messages         int `json:"messages_per_frame"`
	RootMessages     int `json:"root_messages_per_frame"`
	CriticalPathHops int `json:"critical_path_hops"`
}

// MeasureScale simulates a frame on 1, 4, 16 and so on ranks, and last on the given number.
func MeasureScale(ctx context.Context, ranks int) (sweep []Scale, err error) {
	if ranks < 1 || ranks > MaxScaleRanks {
		return nil, fault.Inputf("--ranks is %d; it must be from 1 to %d", ranks, MaxScaleRanks)
	}
	for n := 1; ctx.Err() == nil; n = min(4*n, ranks) {
		cost, err := sim.Replay(n, render.FrameGraph)
		sweep = append(sweep, Scale{n, cost.Tasks, cost.Messages, cost.RootMessages, cost.CriticalPathHops})
		if n == ranks || err != nil {
			return sweep, err
		}
	}
	return nil, context.Cause(ctx)
}
