package formula

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/oriel-hpc/oriel/internal/bulk"
)

// MostReach bounds how deeply derivatives nest. A second derivative counts as two.
const MostReach = 4

// Space says how the data's own axes give derivatives along the world's.
type Space struct {
	// HasSecond says that the data gives second derivatives along each axis.
	HasSecond bool
	// Rates, unless nil, has at [a][w] how far the data's axis a runs in a unit of the world's axis w.
	Rates *[3][3]float64
}

// ErrNoSpace says that a derivative is asked of values that have no neighbours.
var ErrNoSpace = errors.New("derivatives need a grid or a mesh")

// vectorFunction takes whole values, and not one component after another.
type vectorFunction struct {
	fewest, most int // arguments
	// ofVectors says that the arguments must have two or three components. Two get 0 as their third.
	ofVectors, differentiates bool
	build                     func(c *compiler, args []vector) vector
}

var vectorFunctions = map[string]vectorFunction{
	"vector": {fewest: 2, most: 3, build: (*compiler).join},
	"cross":  {fewest: 2, most: 2, ofVectors: true, build: (*compiler).cross},

	"grad":       {fewest: 1, most: 1, differentiates: true, build: (*compiler).gradient},
	"laplacian":  {fewest: 1, most: 1, differentiates: true, build: (*compiler).laplacian},
	"div":        {fewest: 1, most: 1, ofVectors: true, differentiates: true, build: (*compiler).divergence},
	"curl":       {fewest: 1, most: 1, ofVectors: true, differentiates: true, build: (*compiler).curl},
	"qcriterion": {fewest: 1, most: 1, ofVectors: true, differentiates: true, build: (*compiler).qCriterion},
	"lambda2":    {fewest: 1, most: 1, ofVectors: true, differentiates: true, build: (*compiler).lambda2},
}

// MayDifferentiate reports whether a text has the name of a derivative with a bracket anywhere after it, however it is spaced.
func MayDifferentiate(text string) bool {
	for name, f := range vectorFunctions {
		if _, after, found := strings.Cut(strings.ToLower(text), name); f.differentiates && found && strings.Contains(after, "(") {
			return true
		}
	}
	return false
}

// CheckVector refuses a value of so many components where a vector is needed.
func CheckVector(name string, components int) error {
	switch components {
	case 1:
		return fmt.Errorf("%s is a scalar; make a vector with vector(u, v, w) or grad(f)", name)
	case 2, 3:
		return nil
	}
	return fmt.Errorf("%s has %d components; choose three with vector(a[0], a[1], a[2])", name, components)
}

func (c *compiler) callOnVectors(name string, f vectorFunction, nodes []ast.Node) (vector, error) {
	switch miscounted := len(nodes) < f.fewest || len(nodes) > f.most; {
	case miscounted && f.fewest < f.most:
		return nil, fmt.Errorf("%s takes %d or %d arguments, not %d", name, f.fewest, f.most, len(nodes))
	case miscounted:
		return nil, fmt.Errorf("%s takes %d arguments, not %d", name, f.most, len(nodes))
	case f.differentiates && c.Space == nil:
		return nil, ErrNoSpace
	}
	args := make([]vector, len(nodes))
	for i, node := range nodes {
		v, err := c.node(node)
		switch {
		case err != nil:
			return nil, err
		case f.ofVectors:
			if err := CheckVector(node.String(), len(v)); err != nil {
				return nil, fmt.Errorf("%s needs a vector, but %w", name, err)
			}
			v = c.padded(v)
		case !f.differentiates && len(v) > 1:
			return nil, fmt.Errorf("%s takes scalars, but %s has %d components", name, node, len(v))
		case len(c.steps)+3*len(v) > maxSteps:
			return nil, errTooLong
		}
		args[i] = v
	}
	result := f.build(c, args)
	for _, register := range result {
		if c.steps[register].reach > MostReach {
			return nil, fmt.Errorf("derivatives nest at most %d deep, and laplacian counts as two", MostReach)
		}
	}
	return result, nil
}

func (c *compiler) padded(v vector) vector {
	if len(v) == 2 {
		return vector{v[0], v[1], c.constant(0)[0]}
	}
	return v
}

func (c *compiler) join(args []vector) (v vector) {
	for _, arg := range args {
		v = append(v, arg[0])
	}
	return c.padded(v)
}

func (c *compiler) cross(args []vector) vector {
	a, b, out := args[0], args[1], make(vector, 3)
	for i := range out {
		j, k := (i+1)%3, (i+2)%3
		out[i] = c.op(subtract, c.op(multiply, a[j], b[k]), c.op(multiply, a[k], b[j]))
	}
	return out
}

// along returns a derivative along one of the data's own axes. Each is computed once, however often it is named.
func (c *compiler) along(kind TermKind, register, axis int) int {
	term := Term{Kind: kind, Axis: axis, Operand: register}
	if _, ok := c.terms[term]; !ok {
		c.terms[term] = c.push(step{term: &term, args: [3]int{register, register, register}, reach: c.steps[register].reach + kind.Reach()})
	}
	return c.terms[term]
}

// partial returns a derivative along one of the world's axes.
func (c *compiler) partial(register, world int) int {
	if c.Space.Rates == nil {
		return c.along(First, register, world)
	}
	var parts vector
	for axis, rates := range c.Space.Rates {
		parts = append(parts, c.scaled(rates[world], c.along(First, register, axis)))
	}
	return c.sum(parts)
}

func (c *compiler) scaled(factor float64, register int) int {
	return c.op(multiply, c.constant(factor)[0], register)
}

// gradient gives the derivatives of the first component along x, y and z, then those of the next, as VTK does.
func (c *compiler) gradient(args []vector) (out vector) {
	for _, register := range args[0] {
		out = append(out, c.partial(register, 0), c.partial(register, 1), c.partial(register, 2))
	}
	return out
}

func (c *compiler) laplacian(args []vector) (out vector) {
	for _, register := range args[0] {
		if !c.Space.HasSecond && c.Space.Rates == nil {
			out = append(out, c.along(Laplacian, register, 0))
			continue
		}
		var parts vector
		for axis := range 3 {
			if c.Space.HasSecond {
				parts = append(parts, c.along(Second, register, axis))
			} else {
				parts = append(parts, c.partial(c.partial(register, axis), axis))
			}
		}
		out = append(out, c.sum(parts))
	}
	return out
}

func (c *compiler) divergence(args []vector) vector {
	j := c.gradient(args)
	return vector{c.sum(vector{j[0], j[4], j[8]})}
}

func (c *compiler) curl(args []vector) vector {
	j := c.gradient(args)
	return vector{c.op(subtract, j[7], j[5]), c.op(subtract, j[2], j[6]), c.op(subtract, j[3], j[1])}
}

// sumOfProducts multiplies the registers in pairs, and adds those up.
func (c *compiler) sumOfProducts(factors ...int) int {
	var products vector
	for i := 0; i < len(factors); i += 2 {
		products = append(products, c.op(multiply, factors[i], factors[i+1]))
	}
	return c.sum(products)
}

// qCriterion gives (‖Ω‖² − ‖S‖²)/2, which is minus half the trace of the gradient's square.
func (c *compiler) qCriterion(args []vector) vector {
	j := c.gradient(args)
	diagonal, others := c.sumOfProducts(j[0], j[0], j[4], j[4], j[8], j[8]), c.sumOfProducts(j[1], j[3], j[2], j[6], j[5], j[7])
	return vector{c.op(subtract, c.scaled(-0.5, diagonal), others)}
}

// lambda2 gives the middle eigenvalue of S² + Ω², which is the symmetric part of the gradient's square.
func (c *compiler) lambda2(args []vector) vector {
	j := c.gradient(args)
	square := func(row, column int) int {
		return c.sumOfProducts(j[3*row], j[column], j[3*row+1], j[3+column], j[3*row+2], j[6+column])
	}
	symmetric := func(row, column int) int { return c.scaled(0.5, c.op(add, square(row, column), square(column, row))) }
	diagonal := vector{square(0, 0), square(1, 1), square(2, 2)}
	mean := c.scaled(1.0/3, c.sum(diagonal))
	xx, yy, zz := c.op(subtract, diagonal[0], mean), c.op(subtract, diagonal[1], mean), c.op(subtract, diagonal[2], mean)
	xy, xz, yz := symmetric(0, 1), symmetric(0, 2), symmetric(1, 2)
	norm := c.op(add, c.sumOfProducts(xx, xx, yy, yy, zz, zz), c.scaled(2, c.sumOfProducts(xy, xy, xz, xz, yz, yz)))
	minors := c.cross([]vector{{xy, yy, yz}, {xz, yz, zz}})
	return vector{c.op(add, mean, c.op(middleEigenvalue, norm, c.sumOfProducts(xx, minors[0], xy, minors[1], xz, minors[2])))}
}

// middleEigenvalue is that of symmetric matrices without a trace, given their squared norms and their determinants.
//
// With p² = norm/6 and r = determinant/2p³, it is −2p·sin(asin(r)/3). That sine is ±(1/2 − uy), where u² = 1 − |r| and
// y²(6 − 4uy) = 1. Newton's method finds y several times faster than the two functions would.
func middleEigenvalue(out, norms, determinants, _ []float64) {
	// Each pass is a short loop, so that the processor overlaps the divisions of many values.
	var p, u [128]float64
	for len(out) > 0 {
		y := out[:min(len(out), len(p))]
		for i := range y {
			p[i] = norms[i] * (1.0 / 6)
		}
		bulk.Root(p[:len(y)], p[:])
		for i := range y {
			if u[i] = 1 - math.Abs(determinants[i])/(2*p[i]*p[i]*p[i]); !(u[i] > 0) {
				u[i] = 0
			}
		}
		bulk.Root(u[:len(y)], u[:])
		for i, u := range u[:len(y)] {
			y[i] = 0.40825 + float64(u*(0.049+float64(0.0427*u)))
		}
		for range 3 {
			for i, u := range u[:len(y)] {
				uy := float64(u * y[i])
				y[i] -= (float64(y[i]*y[i]*(6-float64(4*uy))) - 1) / (12 * y[i] * (1 - uy))
			}
		}
		for i := range y {
			y[i] = math.Copysign(p[i]*(1-float64(2*u[i]*y[i])), -determinants[i])
		}
		out, norms, determinants = out[len(y):], norms[len(y):], determinants[len(y):]
	}
}
