package promise_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

type filling struct {
	N     int
	First int64
}

func total(values []int64) (sum int) {
	for _, v := range values {
		sum += int(v)
	}
	return sum
}

// sumOf is the total of what fill gives.
func sumOf(f filling) int { return f.N*int(f.First) + f.N*(f.N-1)/2 }

var (
	fill = promise.Register("fill", func(c ctx, f filling) ([]int64, error) {
		values, err := promise.Alloc[int64](c, f.N)
		for i := range values {
			values[i] = f.First + int64(i)
		}
		return values, err
	})
	sum     = promise.Register("sum", func(_ ctx, p ints) (int, error) { return total(p.Value()), nil })
	slowSum = promise.Register("slow sum", func(_ ctx, p ints) (int, error) {
		time.Sleep(30 * time.Millisecond)
		return total(p.Value()), nil
	})
	sumGiven  = promise.Register("sum given", func(_ ctx, values []int64) (int, error) { return total(values), nil })
	increment = promise.Register("increment", func(_ ctx, p ints) ([]int64, error) {
		for i := range p.Value() {
			p.Value()[i]++
		}
		return p.Value(), nil
	})
	same  = promise.Register("same", func(_ ctx, p ints) ([]int64, error) { return p.Value(), nil })
	split = promise.Register("split", func(_ ctx, p ints) ([][]int64, error) {
		values := p.Value()
		return [][]int64{values[:len(values)/2], values[len(values)/2:]}, nil
	})
	twice = promise.Register("twice", func(c ctx, n int) ([][]int64, error) {
		values, err := promise.Alloc[int64](c, n)
		clear(values)
		return [][]int64{values, values}, err
	})
	words  = promise.Register("words", func(_ ctx, n int) ([]string, error) { return slices.Repeat([]string{"word"}, n), nil })
	joined = promise.Register("joined", func(_ ctx, p promise.Promise[[]string]) (string, error) {
		return strings.Join(p.Value(), ""), nil
	})
)

func bytesOf(traffic promise.Traffic) int64 {
	return traffic.SharedMemory + traffic.OneSided + traffic.TwoSided
}

func payloadsBypassRankZero(t *testing.T) {
	rt := start(t, promise.Config{})
	sizes, sent := []int{33, 5000, 1 << 20}, 0
	for _, n := range sizes {
		f := filling{n, 7}
		made := promise.Exec(rt, fill, f, promise.On(1), promise.Uses(2))
		for range 2 { // the second finds it there
			equal(t, get(t, rt, promise.Exec(rt, sum, made, promise.On(2), promise.Uses(1))), sumOf(f))
		}
		sent += 8 * n
	}
	ranks := usage(t, rt)
	equal(t, bytesOf(ranks[0].Sent)+bytesOf(ranks[0].Received), 0)
	equal(t, bytesOf(ranks[1].Sent), int64(sent))
	got := ranks[2].Received
	switch os.Getenv("EXPECTED_WAY") {
	case "one-sided":
		equal(t, got, promise.Traffic{OneSided: 8 << 20, TwoSided: int64(sent) - 8<<20})
	case "two-sided":
		equal(t, got, promise.Traffic{TwoSided: int64(sent)})
	case "network":
		equal(t, got.OneSided+got.TwoSided, int64(sent))
	default:
		equal(t, got, promise.Traffic{SharedMemory: int64(sent)})
	}
}

func arraysComeAndGoWithTheProgram(t *testing.T) {
	rt := start(t, promise.Config{})
	mine := slices.Repeat([]int64{3}, 100_000)
	put, given := promise.Put(rt, mine), promise.Exec(rt, sumGiven, mine, promise.Uses(1))
	clear(mine)
	equal(t, get(t, rt, given), 300_000)
	four := promise.Exec(rt, increment, promise.Move(put))
	both := promise.All(rt, []ints{four, promise.Exec(rt, fill, filling{N: 100}, promise.Uses(1))}, promise.Uses(1))
	equal(t, total(slices.Concat(get(t, rt, both)...)), 400_000+4950)
	must(t, promise.View(t.Context(), rt, four, func(values []int64) error {
		equal(t, total(values), 400_000)
		return nil
	}))
	rt.Release(four)

	many := promise.Exec(rt, words, 10_000, promise.On(1), promise.Uses(1))
	equal(t, get(t, rt, promise.Exec(rt, joined, many, promise.On(2), promise.Uses(1))), strings.Repeat("word", 10_000))
}

func moveWaitsForReaders(t *testing.T) {
	rt := start(t, promise.Config{})
	f := filling{N: 10_000}
	for _, ranks := range [][2]int{{1, 1}, {2, 1}, {1, 2}, {2, 2}} {
		made := promise.Exec(rt, fill, f, promise.On(1))
		reader := promise.Exec(rt, slowSum, made, promise.On(ranks[0]), promise.Uses(1))
		moved := promise.Exec(rt, increment, promise.Move(made), promise.On(ranks[1]), promise.Uses(1))
		equal(t, total(get(t, rt, moved)), sumOf(f)+f.N)
		equal(t, get(t, rt, reader), sumOf(f))
	}
}

func moveNeverChangesAnotherPromise(t *testing.T) {
	rt := start(t, promise.Config{})
	f, here := filling{N: 10_000}, promise.On(1)
	bump := func(p ints) int {
		return total(get(t, rt, promise.Exec(rt, increment, promise.Move(p), here, promise.Uses(1))))
	}

	made := promise.Exec(rt, fill, f, here)
	equal(t, bump(promise.Exec(rt, same, made, here)), sumOf(f)+f.N)
	equal(t, bump(promise.Any(rt, []ints{made})), sumOf(f)+f.N)
	equal(t, total(get(t, rt, made)), sumOf(f))
	rt.Release(made)

	made = promise.Exec(rt, fill, f, here)
	listed := promise.All(rt, []ints{made}, promise.Uses(1))
	equal(t, bump(made), sumOf(f)+f.N)
	equal(t, total(get(t, rt, listed)[0]), sumOf(f))

	parts := promise.Parts(rt, twice, f.N, 2, here, promise.Uses(1))
	equal(t, bump(parts[0]), f.N)
	equal(t, total(get(t, rt, parts[1])), 0)
}

func onlyMoveLetsATaskWrite(t *testing.T) {
	rt := start(t, promise.Config{})
	f := filling{N: 10_000}
	made := promise.Exec(rt, fill, f, promise.On(1))
	for rank := range 3 {
		contains(t, getError(t, rt, promise.Exec(rt, increment, made, promise.On(rank), promise.Uses(1)), nil), "not passed with Move")
	}
	func() {
		defer func() { equal(t, recover() != nil, true) }()
		_ = promise.View(t.Context(), rt, made, func(values []int64) error {
			values[0]++
			return nil
		})
	}()
	equal(t, total(get(t, rt, made)), sumOf(f))
	rt.Release(made)
}

func steadyLoopAllocatesNothing(t *testing.T) {
	rt := start(t, promise.Config{})
	f := filling{N: 50_000}
	round := func() {
		halves := promise.Parts(rt, split, promise.Move(promise.Exec(rt, fill, f, promise.On(1))), 2, promise.On(1), promise.Uses(1))
		kept := promise.Exec(rt, increment, promise.Move(halves[0]), promise.On(1), promise.Uses(1))
		sums := []whole{promise.Exec(rt, sum, kept, promise.Uses(1), promise.On(1)), promise.Exec(rt, sum, halves[1], promise.On(2), promise.Uses(1))}
		equal(t, get(t, rt, promise.Exec(rt, add, sums, promise.Uses(1))), sumOf(f)+f.N/2)
		awaitEmpty(t, rt)
	}
	for range 20 {
		round()
	}
	equal(t, usage(t, rt)[1].Allocations, 1)
}

func workingSetSpills(t *testing.T) {
	const budget, blocks, words = 2 << 20, 64, 1 << 15 // four budgets on each executor
	dir := t.TempDir()
	rt := start(t, promise.Config{Memory: budget, SpillDir: dir})
	var made []ints
	for i := range blocks {
		made = append(made, promise.Exec(rt, fill, filling{words, int64(i)}, promise.On(1+i%2)))
	}
	for pass := range 2 {
		var sums []whole
		for i, p := range made {
			sums = append(sums, promise.Exec(rt, sum, p, promise.On(1+(i+pass)%2), promise.Uses(1)))
		}
		for i, got := range get(t, rt, promise.All(rt, sums, promise.Uses(1))) {
			equal(t, got, sumOf(filling{words, int64(i)}))
		}
	}
	for _, rank := range usage(t, rt)[1:] {
		if rank.Peak > budget || rank.Spilled < 3*budget {
			t.Errorf("rank %d took %d bytes of memory and %d of disk, with a budget of %d", rank.Rank, rank.Peak, rank.Spilled, budget)
		}
	}
	visible, _ := os.ReadDir(dir)
	equal(t, len(visible), 0)
	for _, p := range made {
		rt.Release(p)
	}
}

func spillFailureRejects(t *testing.T, dir string, cause string) {
	rt := start(t, promise.Config{Memory: 4 << 20, SpillDir: dir})
	var made []ints
	for range 16 {
		made = append(made, promise.Exec(rt, fill, filling{N: 1 << 17}, promise.On(1)))
	}
	contains(t, getError(t, rt, made[15], nil), "cannot spill to "+dir, cause)
	for _, p := range made[1:] {
		rt.Release(p)
	}
	equal(t, get(t, rt, promise.Exec(rt, sum, made[0], promise.Uses(1))), sumOf(filling{N: 1 << 17}))
	rt.Release(made[0])
}

func TestMissingSpillFolderRejects(t *testing.T) {
	spillFailureRejects(t, filepath.Join(t.TempDir(), "absent"), "no such file")
}

type referenced struct {
	Label  string
	Values []int64
}

var (
	labelled = promise.Register("labelled", func(_ ctx, p ints) (referenced, error) { return referenced{"label", p.Value()}, nil })
	inspect  = promise.Register("inspect", func(_ ctx, p promise.Promise[referenced]) (result struct {
		Seen referenced
		Refs []promise.Ref
	}, _ error,
	) {
		result.Seen, result.Refs = p.Value(), p.Refs()
		return result, nil
	})
)

func download(t *testing.T, url, token string) (int, []byte) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, body
}

func referencesLeaveArraysInPlace(t *testing.T) {
	rt := start(t, promise.Config{ServeArrays: "127.0.0.1"})
	made := promise.Exec(rt, labelled, promise.Exec(rt, fill, filling{N: 1000, First: 5}, promise.Uses(1), promise.On(1)), promise.On(1))
	found := get(t, rt, promise.Exec(rt, inspect, promise.ByReference(made), promise.On(2), promise.Uses(1)))
	refs, err := rt.Refs(t.Context(), made)
	must(t, err)
	equal(t, found.Seen.Label == "label" && found.Seen.Values == nil && slices.Equal(found.Refs, refs), true)
	equal(t, refs[0], promise.Ref{Rank: 1, Bytes: 8000, URL: refs[0].URL})
	equal(t, bytesOf(usage(t, rt)[1].Sent), 0)
	if os.Getenv("EXPECTED_WAY") != "network" { // another host's loopback is out of reach
		status, body := download(t, refs[0].URL, rt.Token())
		equal(t, status, http.StatusOK)
		values := make([]int64, 1000)
		must(t, binary.Read(bytes.NewReader(body), binary.NativeEndian, values))
		equal(t, total(values), sumOf(filling{1000, 5}))
		status, _ = download(t, refs[0].URL, "wrong")
		equal(t, status, http.StatusUnauthorized)
		rt.Release(made)
		awaitEmpty(t, rt)
		status, _ = download(t, refs[0].URL, rt.Token())
		equal(t, status, http.StatusNotFound)
	}
	rt.Release(made)
}

func TestNothingListensUnasked(t *testing.T) {
	rt := start(t, promise.Config{})
	refs, err := rt.Refs(t.Context(), promise.Exec(rt, fill, filling{N: 1000}, promise.Uses(1)))
	must(t, err)
	equal(t, refs[0].URL, "")
}

func TestAnArrayCanBeLentRightAfterStart(t *testing.T) {
	for range 200 {
		rt, err := promise.Start(promise.Config{Ranks: 2})
		must(t, err)
		equal(t, get(t, rt, promise.Exec(rt, sum, promise.Put(rt, slices.Repeat([]int64{1}, 64)))), 64)
		must(t, rt.Close())
	}
}

func aDraftIsPutInPlace(t *testing.T) {
	rt := start(t, promise.Config{})
	draft, err := rt.NewDraft(4096)
	must(t, err)
	place, _ := buffer.Locate(draft.Bytes())
	inside, outside := draft.Bytes()[1024:2048], bytes.Repeat([]byte{2}, 1024)
	copy(inside, bytes.Repeat([]byte{1}, 1024))
	p := promise.PutDraft(rt, draft, [][]byte{inside, outside}, promise.Uses(1))
	draft.Close()
	must(t, promise.View(t.Context(), rt, p, func(arrays [][]byte) error {
		if place.Offset += 1024; !slices.EqualFunc(arrays, [][]byte{bytes.Repeat([]byte{1}, 1024), outside}, bytes.Equal) {
			t.Error("the arrays have changed")
		}
		if got, found := buffer.Locate(arrays[0]); !found || got != place {
			t.Errorf("the array lies at %+v, and was filled at %+v", got, place)
		}
		return nil
	}))
	if _, found := buffer.Locate(outside); found {
		t.Error("memory of the heap was found in a pool")
	}
}
