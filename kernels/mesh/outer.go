package mesh

import (
	"context"
	"math"
)

// featureAngle is the sharpest bend, in degrees, that a surface is smoothed over.
const featureAngle = 30

// Surface returns the faces that belong to only one solid, and all cells that
// are not solids. Where the clip box cuts through solids, the cut is capped.
func Surface(ctx context.Context, p Part) (Geometry, error) {
	if err := p.check(); err != nil {
		return Geometry{}, err
	}
	b := builder{Part: &p}
	cells, w := b.neighbourhood(func(int) bool { return true })
	outer := p.outerFaces(cells, w)
	var exposed []int32
	for _, cell := range cells {
		if outer[cell] != 0 || shapes[p.Types[cell]].form != solid {
			exposed = append(exposed, cell)
		}
	}
	err := b.each(ctx, exposed, func() {
		b.addWhole()
		for i, face := range b.shape.faces {
			if outer[b.index]>>i&1 == 1 {
				triangulate(b.face(face), b.addTriangle)
			}
		}
	})
	if err != nil {
		return Geometry{}, err
	}
	smooth(b.Triangles, featureAngle)
	if p.Clip != nil {
		err = b.each(ctx, p.pick(p.owns), b.addCaps)
	}
	return b.finish(), err
}

// addCaps adds the sections of the solid in hand by the clip box's planes.
func (b *builder) addCaps() {
	if b.shape.form != solid {
		return
	}
	for _, w := range walls(*b.Clip) {
		for i := range b.vertices {
			b.vertices[i].level = -w.inward(b.vertices[i].at)
		}
		first := len(b.Triangles)
		b.addContour()
		for i := first; i < len(b.Triangles); i++ {
			for corner := range 3 {
				b.Triangles[i].At[corner][w.axis] = w.at // or rounding would leave bits outside, to be clipped
			}
		}
	}
}

// outerFaces returns, for each cell, a bit for each face that no other of the
// given cells has.
func (m *Mesh) outerFaces(cells []int32, w *welder) []uint8 {
	outer := make([]uint8, len(m.Types))
	unpaired := faceSet{first: make([]int32, len(w.known)+1), faces: make([]openFace, 1)}
	for _, cell := range cells {
		s, points := &shapes[m.Types[cell]], m.Corners(int(cell))
		for i, corners := range s.faces {
			key := faceKey{math.MaxInt32, math.MaxInt32, math.MaxInt32}
			for _, corner := range corners {
				key.include(w.place[points[s.corner(corner)]])
			}
			if key[2] == math.MaxInt32 {
				continue // collapsed to an edge
			}
			if other, paired := unpaired.toggle(key, cell, 1<<i); paired {
				outer[other.cell] &^= other.bit
			} else {
				outer[cell] |= 1 << i
			}
		}
	}
	return outer
}

// faceKey names a face by its three least places, in order.
type faceKey [3]int32

func (k *faceKey) include(place int32) {
	for i := range k {
		if place == k[i] {
			return
		}
		if place < k[i] {
			place, k[i] = k[i], place
		}
	}
}

// faceSet holds faces that wait for their twin, in a list for each least place.
// It reuses the entries of those that leave, so it grows only with the front
// of the cells seen so far.
type faceSet struct {
	first []int32    // each list's head; 0 ends a list
	faces []openFace // entry 0 heads the unused ones
}

type openFace struct {
	rest       [2]int32 // of the key
	next, cell int32
	bit        uint8
}

// toggle removes and returns the face with this key, or else adds one.
func (s *faceSet) toggle(key faceKey, cell int32, bit uint8) (twin openFace, paired bool) {
	head, rest := &s.first[key[0]], [2]int32(key[1:])
	for link := head; *link != 0; link = &s.faces[*link].next {
		if i := *link; s.faces[i].rest == rest {
			twin = s.faces[i]
			*link, s.faces[i].next, s.faces[0].next = twin.next, s.faces[0].next, i
			return twin, true
		}
	}
	i := s.faces[0].next
	if i == 0 {
		i = int32(len(s.faces))
		s.faces = append(s.faces, openFace{})
	}
	s.faces[0].next = s.faces[i].next
	s.faces[i], *head = openFace{rest, *head, cell, bit}, i
	return openFace{}, false
}
