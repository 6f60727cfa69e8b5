//go:build cgo && linux

package insitu

import (
	"testing"

	"github.com/oriel-hpc/oriel/insitu/oriel"
)

func TestARankThatFailsToPublishIsNamed(t *testing.T) {
	t.Parallel()
	block := func(r rank, field string, start int) {
		_ = r.PublishBlock("line", oriel.Grid{Points: [3]int{2, 1, 1}}, oriel.Block{Start: [3]int{start}, Size: [3]int{1, 1, 1}}, oriel.Values(field, []int32{1}))
	}
	corners := oriel.Vectors("", make([]float32, 9), 3)
	triangle := func(r rank, last int32) {
		_ = r.PublishMesh("sheet", oriel.Mesh{Points: 3, Cells: 1, Positions: corners, Connectivity: []int32{0, 1, last}, Shapes: []uint8{5}})
	}
	// dust publishes each rank's number of particles at each of the five steps, and nothing in the place of -1.
	dust := func(counts [2][5]int) func(rank, bool) {
		var steps [2]int
		return func(r rank, _ bool) {
			if count := counts[r.rank][steps[r.rank]]; count >= 0 {
				_ = r.PublishParticles("dust", count, oriel.Vectors("", make([]float32, 3*count), 3))
			}
			steps[r.rank]++
		}
	}
	// Rank 1 goes wrong in the way that publish says, at the given step or else at all.
	for name, c := range map[string]struct {
		at      int64
		publish func(r rank, wrong bool)
		want    string
	}{
		"refused block": {3, func(r rank, wrong bool) { block(r, "u", r.rank+int(flag(wrong))) },
			"data is missing from 1 due step (3): rank 1 failed to publish its part of line: a block of u has 1 points from 2"},
		"always refused": {0, func(r rank, wrong bool) { block(r, "u", r.rank+int(flag(wrong))) }, "5 due steps (1, 2, 3, 4, 5): rank 1 failed"},
		"refused piece": {2, func(r rank, wrong bool) {
			triangle(r, 2)
			triangle(r, 2+int32(flag(wrong)))
		}, "(2): rank 1 failed to publish its part of sheet"},
		"refused by the binding": {4, func(r rank, wrong bool) { _ = r.PublishParticles("dust", 3+int(flag(wrong)), corners) }, "(4): rank 1 failed"},
		"refused, and put right": {3, func(r rank, wrong bool) {
			block(r, "u", r.rank+int(flag(wrong)))
			block(r, "u", r.rank)
		}, ""},
		"skipped field": {3, func(r rank, wrong bool) {
			if block(r, "u", r.rank); !wrong {
				block(r, "v", r.rank)
			}
		}, "(3): rank 1 published nothing of the point field v in line"},
		"skipped first step": {1, func(r rank, wrong bool) {
			if !wrong {
				block(r, "u", r.rank)
			}
		}, "1 due step (1): rank 1 published nothing"},
		"skipped piece": {5, func(r rank, wrong bool) {
			if !wrong {
				triangle(r, 2)
			}
		}, "(5): rank 1 published nothing of sheet"},
		"a hole that is always there": {0, func(r rank, wrong bool) {
			if !wrong {
				block(r, "u", r.rank)
			}
		}, ""},
		"skipped particles":                   {0, dust([2][5]int{{50, 52, 55, 51, 50}, {50, 48, -1, -1, 50}}), "2 due steps (3, 4): rank 1 published nothing of dust"},
		"skipped at the second step":          {0, dust([2][5]int{{5, 5, 5, 5, 5}, {5, -1, 5, 5, 5}}), "1 due step (2): rank 1 published nothing"},
		"skipped while some leave":            {0, dust([2][5]int{{50, 49, 47, 46, 45}, {50, 48, 47, -1, 46}}), "1 due step (4): rank 1 published nothing"},
		"particles that leave all at once":    {0, dust([2][5]int{{9, 9, 9, 9, 9}, {9, 9, -1, -1, -1}}), ""},
		"a new bunch after one has left":      {0, dust([2][5]int{{9, 9, 9, 9, 9}, {9, 9, -1, 1, 3}}), ""},
		"particles that move to another rank": {0, dust([2][5]int{{5, 5, 10, 10, 5}, {5, 5, -1, -1, 5}}), ""},
		"particles that drain away":           {0, dust([2][5]int{{9, 9, 9, 9, 9}, {8, 5, 2, -1, -1}}), ""},
		"a bunch that passes through":         {0, dust([2][5]int{{9, 9, 9, 9, 9}, {-1, -1, 0, 1, -1}}), ""},
		"an empty piece":                      {0, dust([2][5]int{{9, 9, 9, 9, 9}, {9, 9, 0, 9, 9}}), ""},
	} {
		t.Run(name, func(t *testing.T) {
			err := outcome(t, Options{}, func(r rank, step int64) {
				r.BeginStep(step, 0)
				c.publish(r, r.rank == 1 && (step == c.at || c.at == 0))
				r.EndStep()
			})
			if c.want == "" {
				check(t, err)
			} else {
				expectError(t, err, c.want)
			}
		})
	}
}
