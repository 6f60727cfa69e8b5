package dataset

import "golang.org/x/sync/errgroup"

// StoresVectors reports whether three fields are the components of a float32 array on a volume's points, which is stored
// as [Data.ReadVectors] gives it. It also says so only if no point can be missing or hidden.
func (d *Data) StoresVectors(components [3]Field) bool {
	_, found := d.vectorColumn(components)
	return found
}

func (d *Data) vectorColumn(components [3]Field) (c Column, found bool) {
	if d.Kind != KindVolume || len(d.Pieces) != 1 || d.Pieces[0].Extent != (Box{Max: d.Grid.Dims}) ||
		d.Axes != nil || d.Oblique != nil || d.HasGhosts(OnPoints) || d.HasGhosts(OnCells) {
		return c, false
	}
	array := -1
	for k, f := range components {
		p, err := d.compile(f)
		if err != nil || p.stage != nil || p.result.Type != Float32 || p.result.Association != OnPoints || f.Rescale != (Rescale{}) {
			return c, false
		}
		in, _ := p.Plain() // any other field is float64
		if in.Component != k || k > 0 && in.Array != array {
			return c, false
		}
		array = in.Array
	}
	content, err := d.Pieces[0].Load()
	if err != nil || content.Extent != nil && *content.Extent != d.Pieces[0].Extent {
		return c, false
	}
	c = content.Columns[array]
	return c, c.Type == Float32 && c.Components == 3 && c.Plane == 0 && !c.Transposed && !c.Chunked
}

// ReadVectors fills dst with such a vector over a box of points, x fastest, with each point's components together.
func (d *Data) ReadVectors(components [3]Field, box Box, dst []float32) error {
	column, _ := d.vectorColumn(components)
	threads, whole := d.threads(), d.Grid.Samples(OnPoints)
	if column.Sequential {
		threads = 1
	}
	var group errgroup.Group
	for _, slab := range box.Slabs(2, threads) {
		group.Go(func() error {
			w, starts, length := window{Column: column}, slab, slab.Dims()[0]
			defer w.close()
			// Whole rows follow each other in the file, and are read a plane at a time.
			if starts.Max[0] = starts.Min[0] + 1; length == whole.Max[0] {
				starts.Max[1], length = starts.Min[1]+1, length*slab.Dims()[1]
			}
			for first := range starts.All() {
				if err := readTuples(&w, whole.Index(first), dst[3*box.Index(first):][:3*length]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
