package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

type tile = promise.Promise[[]int32]

const tilePixels = 64 * 64

var (
	draw = promise.Register("draw", func(_ *promise.Context, value promise.Promise[int32]) ([]int32, error) {
		return slices.Repeat([]int32{value.Value()}, tilePixels), nil
	})
	blend = promise.Register("blend", func(_ *promise.Context, pair [2]tile) ([]int32, error) {
		sum := slices.Clone(pair[0].Value())
		for i, pixel := range pair[1].Value() {
			sum[i] += pixel
		}
		return sum, nil
	})
)

// frameGraph has the messages of a frame and almost none of its work: each executor draws a tile, and pairs blend them into one.
func frameGraph(g *promise.Graph, value promise.Promise[int32]) tile {
	ranks := g.Executors()
	tiles := make([]tile, len(ranks))
	for i, rank := range ranks {
		tiles[i] = promise.Exec(g, draw, value, promise.On(rank))
	}
	for stride := 1; stride < len(ranks); stride *= 2 {
		for i := 0; i+stride < len(ranks); i += 2 * stride {
			tiles[i] = promise.Exec(g, blend, [2]tile{tiles[i], tiles[i+stride]}, promise.On(ranks[i]))
		}
	}
	return tiles[0]
}

// wake times frames that follow each other at once, and frames that each follow an idle spell.
func wake(rt *promise.Runtime, idle time.Duration) error {
	const busyFrames, firstFrames = 101, 7
	recording, err := promise.Record(rt, frameGraph)
	if err != nil {
		return err
	}
	defer recording.Close()
	executors := int32(len(rt.Executors()))
	times := make([]float64, busyFrames+firstFrames)
	for frame := range int32(len(times)) {
		if frame >= busyFrames {
			time.Sleep(idle + rand.N(idle/100)) // not in step with the ranks' polls and heartbeats
		}
		start := time.Now()
		picture, err := promise.Get(context.Background(), rt, recording.Replay(frame, promise.Uses(1)))
		times[frame] = 1e3 * time.Since(start).Seconds()
		if err != nil {
			return err
		}
		if got := picture[tilePixels-1]; got != frame*executors {
			return fmt.Errorf("frame %d has a pixel of %d, not %d", frame, got, frame*executors)
		}
	}
	busy, first := slices.Sorted(slices.Values(times[:busyFrames])), slices.Sorted(slices.Values(times[busyFrames:]))
	fmt.Printf("| %d | %.2f | %.1f | %.1f |\n", rt.Ranks(), busy[busyFrames/2], first[firstFrames/2], first[firstFrames-1])
	return nil
}
