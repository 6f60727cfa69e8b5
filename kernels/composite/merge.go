package composite

// Merge combines two partial pictures into the memory of dst, and returns the
// part of it that it used. With one stack blank, it joins the pieces of the
// other. Only the planes that dst has are written. It needs room for every
// pixel that is active in either stack, and for the runs of both.
func (l *Loops) Merge(dst Image, front, back Stack) Image {
	runs, at := dst.Runs[:0], 0
	both := pair{front.seek(0), back.seek(0)}
	for s := new(stretch); both.next(s, end); at += s.len() {
		l.combine(&dst.Planes, at, s)
		if last := len(runs) - 1; last >= 0 && runs[last].Y == s.y && runs[last].X1 == s.x0 {
			runs[last].X1 = s.x1
		} else {
			runs = append(runs, Run{s.y, s.x0, s.x1, int32(at)})
		}
	}
	if at == 0 {
		return Image{}
	}
	return Image{runs, dst.Slice(0, at)}
}

// combine writes the pixels of s to dst, from at on.
func (l *Loops) combine(dst *Planes, at int, s *stretch) {
	n := s.len()
	switch {
	case s.b == nil:
		dst.copyFrom(at, s.a, s.aAt, n)
	case len(dst.Blended) > 0:
		l.over(dst.Blended[at:at+n], s.a.Blended[s.aAt:s.aAt+n], s.b.Blended[s.bAt:s.bAt+n])
	default:
		l.nearest(dst.hits(at, n), s.a.hits(s.aAt, n), s.b.hits(s.bAt, n))
	}
}
