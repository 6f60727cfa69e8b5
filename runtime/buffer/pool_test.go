package buffer

import (
	"bytes"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBlocksKeepTheirBytesWithinTheBudget(t *testing.T) {
	const budget = 1 << 20
	type filled struct {
		*Block
		want []byte
	}
	rng, pool := rand.New(rand.NewPCG(1, 2)), NewPool(budget, t.TempDir())
	var live []filled
	var spilled int64
	for range 3000 {
		if i := rng.IntN(100); i < len(live) {
			must(t, live[i].Pin())
			if !bytes.Equal(live[i].Bytes(), live[i].want) {
				t.Fatal("a block has changed")
			}
			if live[i].Unpin(); rng.IntN(2) == 0 {
				live[i].Release()
				live = slices.Delete(live, i, i+1)
			}
			continue
		}
		want := bytes.Repeat([]byte{byte(rng.Int())}, rng.IntN(1<<rng.IntN(19)))
		block, err := pool.Alloc(int64(len(want)))
		must(t, err)
		copy(block.Bytes(), want)
		block.Retain()
		block.Unpin()
		live, spilled = append(live, filled{block, want}), max(spilled, pool.Usage().Spilled)
	}
	if pool.Close(); pool.arena.file == nil {
		t.Error("the pool closed under live blocks")
	}
	for _, block := range live {
		block.Release()
	}
	if u := pool.Usage(); spilled == 0 || u.Peak > budget || u.Blocks != 0 || u.Live+u.Spilled != 0 {
		t.Errorf("%+v, after at most %d bytes were spilled", u, spilled)
	}
	if pool.arena.file != nil {
		t.Error("the pool outlived its last block")
	}
}

func TestFilesAreOwnerOnly(t *testing.T) {
	pool := NewPool(0, t.TempDir())
	first, err := pool.Alloc(1)
	must(t, err)
	first.Retain()
	first.Unpin()
	second, err := pool.Alloc(1)
	must(t, err)
	for _, file := range []*os.File{pool.arena.file, pool.spill.file} {
		if info, err := file.Stat(); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file.Name(), info.Mode(), err)
		}
	}
	if runtime.GOOS != "linux" {
		return
	}
	second.Bytes()[0] = 42
	other, err := OpenArena(os.Getpid(), pool.Arena().Descriptor())
	must(t, err)
	if seen, err := other.View(second.Location(), 1); err != nil || seen[0] != 42 {
		t.Errorf("a second mapping shows %v, %v", seen, err)
	}
}

func TestPreparingABlockLeavesItsNeighboursAlone(t *testing.T) {
	pool := NewPool(1<<30, t.TempDir())
	defer pool.Close()
	var blocks []*Block
	for i, size := range []int64{300, 3 << 20, 5000, 4 << 20, 17<<20 + 1, 1 << 20, 2 << 20} {
		block, err := pool.Alloc(size)
		if err != nil {
			t.Fatal(err)
		}
		defer block.Unpin()
		block.Prepare(size)
		copy(block.Bytes(), bytes.Repeat([]byte{byte(i + 1)}, int(size)))
		blocks = append(blocks, block)
	}
	for i, block := range blocks {
		if got := bytes.Count(block.ReadOnly(), []byte{byte(i + 1)}); got != len(block.Bytes()) {
			t.Errorf("block %d keeps %d of its %d bytes", i, got, len(block.Bytes()))
		}
	}
}
