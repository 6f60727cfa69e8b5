package gpu

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

type sheetKernels struct {
	begin   cuda.Kernel[beginParams]
	add     cuda.Kernel[addParams]
	count   cuda.Kernel[countParams]
	list    cuda.Kernel[listParams]
	flatten cuda.Kernel[flattenParams]

	// perPixel is about the most links that piles have lately taken for each pixel, which is what the next one starts with.
	perPixel atomic.Int64
}

func (k *sheetKernels) find(m cuda.Module) error {
	return cmp.Or(k.begin.Find(m, "beginChains"), k.add.Find(m, "addSheets"), k.count.Find(m, "countSheets"), k.list.Find(m, "listSheets"), k.flatten.Find(m, "flattenSheets"))
}

// SheetBytes is the size of a [sheets.Sheet].
const SheetBytes = int64(unsafe.Sizeof(sheets.Sheet{}))

// Sheets is a [sheets.List] in device memory, all of which lies in Rect. The zero Sheets is blank.
type Sheets struct {
	Rect      kernels.Rect
	Address   uint64
	Count     int
	Opacities uint64 // the address of the [sheets.Opacities]; a pile has its own
}

func (s Sheets) param() sheetList {
	return sheetList{ptr[sheets.Sheet](s.Address), ptr[float32](s.Opacities), uint32(s.Count)}
}

// Flatten returns the pass that writes every pixel of a [Blended] tile, as [sheets.Stack.Flatten] does.
func (k *Kernels) Flatten(s Sheets) Pass {
	p := &flattenParams{list: s.param()}
	return newPass(k.sheets.flatten, p, &p.target, everywhere)
}

// Pile is a [sheets.Collector] in device memory. It keeps every sheet that can show, and a few more.
type Pile struct {
	k       *Kernels
	scratch Scratch
	chains  Tile
	param   pile
	begin   []Pass   // until it has run
	taken   []uint32 // from each shard
}

// NewPile returns an empty pile for the pixels r, which takes no sheets behind an opaque picture.
func (k *Kernels) NewPile(scratch Scratch, r kernels.Rect, opacities sheets.Opacities, opaque []Tile) (*Pile, error) {
	const pixelsPerShard, mostShards = 64, 1021
	p := &Pile{k: k, scratch: scratch, taken: make([]uint32, min(r.Area()/pixelsPerShard+1, mostShards))}
	l, begin := &loader{memory: scratch}, new(beginParams)
	p.param = pile{taken: load(l, p.taken), opacities: load(l, opacities), shards: uint32(len(p.taken))}
	p.begin = []Pass{newPass(k.sheets.begin, begin, &begin.target, everywhere)}
	err := cmp.Or(l.err, begin.opaque.set(opaque))
	if err == nil {
		p.chains, err = scratchTile(scratch, r, chains)
	}
	if err != nil {
		return nil, err
	}
	perPixel := r.Area()/len(p.taken) + 1
	if err = p.grow(perPixel * int(k.sheets.perPixel.Load()+1)); err != nil {
		err = p.grow(perPixel) // the guess may come from a picture with far more sheets
	}
	return p, err
}

func scratchTile(scratch Scratch, r kernels.Rect, format Format) (Tile, error) {
	address, err := scratch.Alloc(format.Bytes(r))
	return Tile{r, format, address}, err
}

// grow moves the links to where each shard has room for so many.
func (p *Pile) grow(perShard int) error {
	rowBytes := int64(len(p.taken)) * int64(unsafe.Sizeof(link{}))
	if perShard*len(p.taken) >= math.MaxInt32 {
		return fmt.Errorf("too many translucent sheets: %w", cuda.ErrOutOfMemory)
	}
	links, err := p.scratch.Alloc(int64(perShard) * rowBytes)
	if err == nil && p.param.links != 0 {
		err = p.k.Context.Copy(links, uint64(p.param.links), int64(p.param.perShard)*rowBytes)
	}
	if err == nil {
		p.param.links, p.param.perShard = ptr[link](links), uint32(perShard)
	}
	return err
}

// into returns a pass that is told where the pile is each time that it runs. With a nil pile, that is the pass itself.
func (p *Pile) into(param *pile, pass Pass) Pass {
	if p == nil {
		return pass
	}
	return func(s cuda.Stream, dst Tile) error {
		*param = p.param
		return pass(s, dst)
	}
}

// Add runs the passes of a [Batch]. If the pile turns out too small, it grows and they run again, which adds only what is missing.
func (p *Pile) Add(passes ...Pass) error {
	const growth = 3
	for {
		if err := p.k.Run(p.chains, slices.Concat(p.begin, passes)...); err != nil {
			return err
		}
		p.begin = nil
		if err := p.k.Context.Download(slicex.View[byte](p.taken), uint64(p.param.taken)); err != nil || slices.Max(p.taken) <= p.param.perShard {
			return err
		}
		for i, n := range p.taken {
			p.taken[i] = min(n, p.param.perShard)
		}
		if err := cmp.Or(p.grow(growth*int(p.param.perShard)), p.k.Context.Upload(uint64(p.param.taken), slicex.View[byte](p.taken))); err != nil {
			return err
		}
	}
}

// Merge adds the sheets of some lists.
func (p *Pile) Merge(lists ...Sheets) error {
	var passes []Pass
	var count int
	for _, s := range lists {
		count += s.Count
		add := &addParams{list: s.param()}
		passes = append(passes, p.into(&add.pile, newPass(p.k.sheets.add, add, &add.target, s.Rect)))
	}
	if perShard := count / len(p.taken) * 9 / 8; perShard > int(p.param.perShard) {
		if err := p.grow(perShard); err != nil {
			return err
		}
	}
	return p.Add(passes...)
}

// List writes the sheets in order, to the memory that alloc gives for so many. It returns where each row's begin, and
// then their number. If there are none, it returns nil and does not call alloc.
func (p *Pile) List(alloc func(count int) (uint64, error)) (rowStarts []uint32, err error) {
	r, k := p.chains.Rect, &p.k.sheets
	used := int64(slices.Max(p.taken)) * int64(len(p.taken))
	if used == 0 {
		return nil, nil
	}
	k.perPixel.Store(max(used*9/8/int64(r.Area()), k.perPixel.Load()*15/16))
	runs, err := scratchTile(p.scratch, kernels.Rect{Y0: r.Y0, X1: (r.Width() + runLength - 1) / runLength, Y1: r.Y1}, counts)
	if err != nil {
		return nil, err
	}
	count, starts := &countParams{chains: p.chains.param()}, make([]uint32, runs.Rect.Area())
	if err := cmp.Or(p.k.Run(runs, newPass(k.count, count, &count.target, everywhere)), p.k.Context.Download(slicex.View[byte](starts), runs.Address)); err != nil {
		return nil, err
	}
	var total uint32
	for row := range slices.Chunk(starts, runs.Rect.Width()) {
		rowStarts = append(rowStarts, total)
		for i, n := range row {
			row[i], total = total, total+n
		}
	}
	if int64(total) > used {
		return nil, fmt.Errorf("pixels count %d sheets, and hold %d at most", total, used)
	}
	dst, err := alloc(int(total))
	if err != nil {
		return nil, err
	}
	if err := p.k.Context.Upload(runs.Address, slicex.View[byte](starts)); err != nil {
		return nil, err
	}
	list := &listParams{links: p.param.links, starts: runs.param(), sheets: ptr[sheets.Sheet](dst)}
	return append(rowStarts, total), p.k.Run(p.chains, newPass(k.list, list, &list.target, everywhere))
}
