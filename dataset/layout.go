package dataset

// SlowestAxis returns the world axis that runs slowest in a volume's files. Slabs across it are the cheapest boxes to read.
func (d *Data) SlowestAxis() (int, error) {
	if len(d.Pieces) == 0 || d.Oblique != nil {
		return 2, nil
	}
	content, err := d.Pieces[0].Load()
	if err != nil || !content.transposed() {
		return d.axes()[2].World, err
	}
	return d.axes()[0].World, nil
}
