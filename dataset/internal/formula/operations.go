package formula

import (
	"math"

	"github.com/oriel-hpc/oriel/internal/bulk"
)

func unary(f func(float64) float64) operation {
	return func(out, a, _, _ []float64) {
		for i := range out {
			out[i] = f(a[i])
		}
	}
}

func binary(f func(a, b float64) float64) operation {
	return func(out, a, b, _ []float64) {
		for i := range out {
			out[i] = f(a[i], b[i])
		}
	}
}

// test gives 1 or 0, and NaN for NaN, so that missing values stay missing.
func test(f func(a, b float64) bool) operation {
	return binary(func(a, b float64) float64 {
		switch {
		case math.IsNaN(a) || math.IsNaN(b):
			return math.NaN()
		case f(a, b):
			return 1
		}
		return 0
	})
}

// The commonest operations have loops of their own, without a call per value.

func add(out, a, b, _ []float64)      { bulk.Sum(out, a, b) }
func subtract(out, a, b, _ []float64) { bulk.Difference(out, a, b) }
func multiply(out, a, b, _ []float64) { bulk.Product(out, a, b) }
func divide(out, a, b, _ []float64)   { bulk.Quotient(out, a, b) }
func root(out, a, _, _ []float64)     { bulk.Root(out, a) }

func choose(out, condition, yes, no []float64) {
	for i, c := range condition {
		switch {
		case math.IsNaN(c):
			out[i] = c
		case c != 0:
			out[i] = yes[i]
		default:
			out[i] = no[i]
		}
	}
}

var (
	and = test(func(a, b float64) bool { return a != 0 && b != 0 })
	or  = test(func(a, b float64) bool { return a != 0 || b != 0 })
)

var operators = map[string]operation{
	"+": add, "-": subtract, "*": multiply, "/": divide,
	"%": binary(math.Mod), "^": binary(math.Pow), "**": binary(math.Pow),
	"&&": and, "and": and, "||": or, "or": or,
	"<":  test(func(a, b float64) bool { return a < b }),
	"<=": test(func(a, b float64) bool { return a <= b }),
	">":  test(func(a, b float64) bool { return a > b }),
	">=": test(func(a, b float64) bool { return a >= b }),
	"==": test(func(a, b float64) bool { return a == b }),
	"!=": test(func(a, b float64) bool { return a != b }),
}

// function is applied to each component of its arguments.
type function struct {
	arguments int
	apply     operation
}

var functions = map[string]function{
	"abs": {1, unary(math.Abs)}, "sqrt": {1, root}, "cbrt": {1, unary(math.Cbrt)}, "exp": {1, unary(math.Exp)},
	"log": {1, unary(math.Log)}, "ln": {1, unary(math.Log)}, "log2": {1, unary(math.Log2)}, "log10": {1, unary(math.Log10)},
	"sin": {1, unary(math.Sin)}, "cos": {1, unary(math.Cos)}, "tan": {1, unary(math.Tan)},
	"asin": {1, unary(math.Asin)}, "acos": {1, unary(math.Acos)}, "atan": {1, unary(math.Atan)},
	"sinh": {1, unary(math.Sinh)}, "cosh": {1, unary(math.Cosh)}, "tanh": {1, unary(math.Tanh)},
	"floor": {1, unary(math.Floor)}, "ceil": {1, unary(math.Ceil)}, "round": {1, unary(math.Round)},
	"atan2": {2, binary(math.Atan2)}, "hypot": {2, binary(math.Hypot)}, "pow": {2, binary(math.Pow)},
	"min": {2, binary(math.Min)}, "max": {2, binary(math.Max)},
	"where": {3, choose},
}

var constants = map[string]float64{"pi": math.Pi, "nan": math.NaN()}
