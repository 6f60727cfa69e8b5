package mesh

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// A place's balance is the exclusive or of a number from each face and each solid that is there. A face's number
// comes from its hash and lies in these bits, and a solid's lies in the others.
const faceBits = 1<<48 - 1

func ofFace(hash uint64) uint64  { return hash * hash >> 16 }
func ofSolid(hash uint64) uint64 { return hash &^ faceBits }

// markOpen marks the points of the surface, and few others, without looking for any face's twin. The faces around an
// inner place come in pairs, which cancel in its balance. They also cancel if every solid there comes twice, but then
// so do the solids.
func (b *builder) markOpen() {
	b.balances = slicex.Cleared(b.balances, len(b.marks))
	hashes, balances := b.placeHashes(), b.balances
	b.eachRun(func(_ dataset.CellType, from, to int, _ []int32) { balanceRun(balances, hashes, &b.Cells, from, to, 0) })
	b.placeBalances = slicex.Cleared(b.placeBalances, b.numberPlaces())
	ofPlaces := b.placeBalances
	for i, place := range b.places[:len(balances)] {
		ofPlaces[place] ^= balances[i]
	}
	marks := b.marks[:len(b.places)]
	for i, place := range b.places {
		marks[i] = uint8(open * (bit(ofPlaces[place]&faceBits != 0) | bit(ofPlaces[place] == 0)))
	}
	for i := 0; i < len(marks) && b.Rim != nil; i++ {
		if marks[i] != 0 && !b.Rim.Has(hashes[i]) {
			marks[i] = 0
		}
	}
}

// balanceRun adds some cells of one type to the balances of their points. first counts the cells before all of c's.
func balanceRun(balances, hashes []uint64, c *dataset.Cells, from, to, first int) {
	kind := c.Types[from]
	if kind == dataset.Tetrahedron {
		balanceTetrahedra(balances, hashes, first+from, c.Connectivity[c.Offsets[from]:c.Offsets[to]])
		return
	}
	for cell := from; cell < to && kind != dataset.EmptyCell; cell++ {
		var balanced bool
		switch p := c.Corners(cell); {
		case kind == dataset.Hexahedron:
			balanced = balanceHexahedron(balances, hashes, (*[8]int32)(p))
		case kind == dataset.Voxel:
			balanced = balanceHexahedron(balances, hashes, &[8]int32{p[0], p[1], p[3], p[2], p[4], p[5], p[7], p[6]})
		case kind == dataset.Polyhedron:
			balanced = balancePolyhedron(balances, hashes, p)
		case shapes[kind].form == solid:
			balanced = balanceSolid(balances, hashes, &shapes[kind], p)
		}
		if !balanced {
			unbalance(balances, first+cell, c.Corners(cell))
		}
	}
}

// unbalance opens the points of a cell that is no solid, or has collapsed, by giving each a face that nothing cancels.
func unbalance(balances []uint64, cell int, points []int32) {
	for i, p := range points {
		balances[p] ^= ofFace(scramble(uint64(cell), uint64(i)))
	}
}

// balanceSolid adds a solid to the balances of its points. It does nothing, and returns false, if an edge has collapsed.
func balanceSolid(balances, hashes []uint64, s *shape, points []int32) bool {
	var own, changes [16]uint64
	var sum uint64
	for i := range points {
		own[i&15] = hashes[points[s.corner(i)]]
		sum += own[i&15]
	}
	for _, face := range s.faces {
		hash, before := uint64(0), own[face[len(face)-1]&15]
		for _, corner := range face {
			if own[corner&15] == before {
				return false
			}
			before = own[corner&15]
			hash += before
		}
		for _, corner := range face {
			changes[corner&15] ^= ofFace(hash)
		}
	}
	for i := range points {
		balances[points[s.corner(i)]] ^= changes[i&15] ^ ofSolid(sum)
	}
	return true
}

// balanceTetrahedra is a quicker balanceSolid, for a run of cells. It unbalances those with a collapsed edge.
func balanceTetrahedra(balances, hashes []uint64, first int, points []int32) {
	balances = balances[:len(hashes)]
	for i := 0; i < len(points)-3; i += 4 {
		p, q, r, s := points[i], points[i+1], points[i+2], points[i+3]
		a, b, c, d := hashes[p], hashes[q], hashes[r], hashes[s]
		if a == b || a == c || a == d || b == c || b == d || c == d {
			unbalance(balances, first+i/4, points[i:i+4])
			continue
		}
		sum := a + b + c + d
		a, b, c, d = ofFace(sum-a), ofFace(sum-b), ofFace(sum-c), ofFace(sum-d) // the faces opposite those corners
		all := a ^ b ^ c ^ d ^ ofSolid(sum)
		balances[p] ^= all ^ a
		balances[q] ^= all ^ b
		balances[r] ^= all ^ c
		balances[s] ^= all ^ d
	}
}

// balanceHexahedron is a quicker balanceSolid.
func balanceHexahedron(balances, hashes []uint64, p *[8]int32) bool {
	balances = balances[:len(hashes)]
	a, b, c, d := hashes[p[0]], hashes[p[1]], hashes[p[2]], hashes[p[3]]
	e, f, g, h := hashes[p[4]], hashes[p[5]], hashes[p[6]], hashes[p[7]]
	if a == b || b == c || c == d || d == a || e == f || f == g || g == h || h == e || a == e || b == f || c == g || d == h {
		return false
	}
	bottom, front, left := a+b+c+d, a+b+e+f, a+d+e+h
	sum := bottom + e + f + g + h
	top, back, right := ofFace(sum-bottom)^ofSolid(sum), ofFace(sum-front), ofFace(sum-left)
	bottom, front, left = ofFace(bottom)^ofSolid(sum), ofFace(front), ofFace(left)
	balances[p[0]] ^= bottom ^ front ^ left
	balances[p[1]] ^= bottom ^ front ^ right
	balances[p[2]] ^= bottom ^ back ^ right
	balances[p[3]] ^= bottom ^ back ^ left
	balances[p[4]] ^= top ^ front ^ left
	balances[p[5]] ^= top ^ front ^ right
	balances[p[6]] ^= top ^ back ^ right
	balances[p[7]] ^= top ^ back ^ left
	return true
}
