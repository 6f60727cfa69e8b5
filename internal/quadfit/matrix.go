package quadfit

// matrix is symmetric. Only the entries up to the diagonal are held.
type matrix [terms]row

// addSquares adds each row's product with itself. It takes three of the matrix's rows at a time, whose sums stay in registers.
func (m *matrix) addSquares(rows []row) {
	for i := 0; i < terms; i += 3 {
		for j := 0; j <= i; j += 3 {
			var a0, a1, a2, b0, b1, b2, c0, c1, c2 float64
			for n := range rows {
				p, q := (*[3]float64)(rows[n][i:]), (*[3]float64)(rows[n][j:])
				a0, a1, a2 = a0+p[0]*q[0], a1+p[0]*q[1], a2+p[0]*q[2]
				b0, b1, b2 = b0+p[1]*q[0], b1+p[1]*q[1], b2+p[1]*q[2]
				c0, c1, c2 = c0+p[2]*q[0], c1+p[2]*q[1], c2+p[2]*q[2]
			}
			m[i][j], m[i][j+1], m[i][j+2] = a0, a1, a2
			m[i+1][j], m[i+1][j+1], m[i+1][j+2] = b0, b1, b2
			m[i+2][j], m[i+2][j+1], m[i+2][j+2] = c0, c1, c2
		}
	}
}

// solve solves the equations for a side, with some damping of the second derivatives. Each pass takes more of the damping's
// effect away again, where the equations are sound. It also returns the least share of a square's or a product's column that
// the columns before it do not explain.
func (m *matrix) solve(side *row, damping float64, passes int) (solution row, leastPivot float64) {
	const rounding, tiny = 1e-12, 1e-30
	var lower matrix
	var inverses, ridge row
	leastPivot = 1
	for i := range terms {
		var scaled row
		pivot := m[i][i]
		for j := range i {
			v := m[i][j]
			for k := range j {
				v -= scaled[k] * lower[j][k]
			}
			scaled[j], lower[i][j] = v, v*inverses[j]
			pivot -= v * lower[i][j]
		}
		if i >= linear {
			ridge[i] = damping + rounding*m[i][i] + tiny
			if inverses[i] = 1 / (max(pivot, 0) + ridge[i]); m[i][i] > 0 || side[i] != 0 {
				leastPivot = min(leastPivot, pivot/(m[i][i]+tiny))
			}
		} else if pivot > rounding*m[i][i] {
			inverses[i] = 1 / pivot
		}
	}
	for range passes {
		for i := range terms {
			v := side[i] + ridge[i]*solution[i]
			for j := range i {
				v -= lower[i][j] * solution[j]
			}
			solution[i] = v
		}
		for i := terms - 1; i >= 0; i-- {
			v := solution[i] * inverses[i]
			for j := i + 1; j < terms; j++ {
				v -= lower[j][i] * solution[j]
			}
			solution[i] = v
		}
	}
	return solution, leastPivot
}
