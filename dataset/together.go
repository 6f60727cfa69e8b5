package dataset

// ReadBoxes reads several fields of one association over a box of a volume's own samples, as [Data.ReadBox64] does.
// They follow each other in dst. Where it can, it passes over the file once for them all.
func ReadBoxes[T float32 | float64](d *Data, fields []Field, box Box, dst []T) error {
	d = d.unresampled()
	programs, together := make([]*program, len(fields)), !d.HasGhosts(OnPoints) && !d.HasGhosts(OnCells)
	for i, f := range fields {
		p, err := d.compile(f)
		if err == nil {
			err = d.checkBox(p.result.Association, box, len(dst)/len(fields))
		}
		if err != nil || box.Empty() {
			return err
		}
		p.rounds, programs[i], together = false, p, together && p.stage == nil
	}
	if together && len(programs) > 1 {
		_, err := readTogether(d, programs, box, dst, hideGhosts)
		return err
	}
	for i, p := range programs {
		if _, err := readVisible(d, p, box, dst[i*box.Count():][:box.Count()]); err != nil {
			return err
		}
	}
	return nil
}
