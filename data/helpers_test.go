package data

import (
	"flag"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	promise.Main(m.Run)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCluster(t *testing.T, executors int, memory int64) *Cluster {
	rt := must(promise.Start(promise.Config{Ranks: executors, Embedded: true, ShareRoot: true, Threads: 2, Memory: memory, SpillDir: t.TempDir()}))
	c := must(NewCluster(rt))
	t.Cleanup(func() {
		c.Close()
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func open(t *testing.T, c *Cluster, sources ...Source) *Step {
	step := must(c.Open(t.Context(), sources...))
	t.Cleanup(func() { must(0, step.Close()) })
	return step
}
