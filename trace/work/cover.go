package work

// A Cover is the end of the latest of some spans, which come in the order of their starts and may nest or overlap.
type Cover int64

// Extend adds a span, and returns how much of it the earlier ones do not cover.
func (c *Cover) Extend(from, to int64) int64 {
	from, *c = max(from, int64(*c)), max(*c, Cover(to))
	return max(to-from, 0)
}
