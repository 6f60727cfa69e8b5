package formula

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// These bound the work and the memory of a formula.
const (
	maxLength = 4096
	maxSteps  = 1 << 14
)

var errTooLong = fmt.Errorf("the expression passes the limit of %d operations", maxSteps)

// Scope gives meaning to names.
type Scope struct {
	// Lookup returns the components of an array.
	Lookup func(name string) ([]Input, bool)
	// Derived holds named expressions. They come before arrays, except within their own text.
	Derived map[string]string
	// Space is nil if there are no derivatives.
	Space *Space
}

// vector holds the register of each component of a value.
type vector []int

type compiler struct {
	Scope
	steps   []step
	inputs  map[Input]int
	terms   map[Term]int
	derived map[string]vector // nil while a definition is being compiled
}

// Compile compiles a name or an expression. A result of several components becomes its magnitude.
func Compile(text string, scope Scope) (*Formula, error) {
	c := compiler{Scope: scope, inputs: map[Input]int{}, terms: map[Term]int{}, derived: map[string]vector{}}
	v, err := c.text(text)
	if err != nil {
		return nil, err
	}
	width := len(v)
	if width > 1 {
		v = c.magnitude(v)
	}
	f := extract(c.steps, v, nil)
	f.Width = width
	return f, nil
}

// text tries the whole text as a name first, since names may hold spaces and signs.
func (c *compiler) text(text string) (vector, error) {
	if c.known(text) || strings.TrimSpace(text) == "" {
		return c.name(text)
	}
	if len(text) > maxLength {
		return nil, fmt.Errorf("the expression passes the limit of %d characters", maxLength)
	}
	tree, err := parser.Parse(text)
	if syntax := new(file.Error); errors.As(err, &syntax) {
		return nil, fmt.Errorf("no array has that name, and as an expression it fails at column %d: %s", syntax.Column+1, syntax.Message)
	} else if err != nil {
		return nil, err
	}
	return c.node(tree.Node)
}

func (c *compiler) known(name string) bool {
	_, isArray := c.Lookup(name)
	_, isDerived := c.Derived[name]
	return isArray || isDerived
}

func (c *compiler) name(name string) (v vector, err error) {
	v, started := c.derived[name]
	text, isDerived := c.Derived[name]
	if v != nil {
		return v, nil
	}
	if isDerived && !started {
		c.derived[name] = nil
		c.derived[name], err = c.text(text)
		return c.derived[name], err
	}
	if inputs, ok := c.Lookup(name); ok {
		for _, in := range inputs {
			if _, ok := c.inputs[in]; !ok {
				c.inputs[in] = c.push(step{input: &in})
			}
			v = append(v, c.inputs[in])
		}
		return v, nil
	}
	if value, ok := constants[name]; ok {
		return c.constant(value), nil
	}
	if isDerived {
		return nil, fmt.Errorf("%q is defined by itself", name)
	}
	return nil, fmt.Errorf("no array is named %q", name)
}

func (c *compiler) push(s step) int {
	c.steps = append(c.steps, s)
	return len(c.steps) - 1
}

func (c *compiler) constant(v float64) vector { return vector{c.push(step{constant: v})} }

// op adds a step. Unused arguments repeat the first.
func (c *compiler) op(apply operation, args ...int) int {
	s := step{apply: apply, args: [3]int{args[0], args[0], args[0]}}
	copy(s.args[:], args)
	s.reach = max(c.steps[s.args[0]].reach, c.steps[s.args[1]].reach, c.steps[s.args[2]].reach)
	return c.push(s)
}

func (c *compiler) node(node ast.Node) (vector, error) {
	if len(c.steps) > maxSteps {
		return nil, errTooLong
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		return c.constant(float64(n.Value)), nil
	case *ast.FloatNode:
		return c.constant(n.Value), nil
	case *ast.IdentifierNode:
		return c.name(n.Value)
	case *ast.StringNode:
		return c.name(n.Value)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.each(choose, n.Cond, n.Exp1, n.Exp2)
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return c.call(n.Callee.String(), n.Arguments)
	}
	return nil, fmt.Errorf("%s is not arithmetic", node)
}

func (c *compiler) unary(n *ast.UnaryNode) (vector, error) {
	switch n.Operator {
	case "+":
		return c.node(n.Node)
	case "-":
		return c.each(multiply, &ast.IntegerNode{Value: -1}, n.Node)
	}
	return c.each(operators["=="], &ast.IntegerNode{}, n.Node)
}

func (c *compiler) binary(n *ast.BinaryNode) (vector, error) {
	apply, ok := operators[n.Operator]
	if !ok {
		return nil, fmt.Errorf("the operator %s is not supported", n.Operator)
	}
	if power, ok := n.Right.(*ast.IntegerNode); ok && power.Value == 2 && (n.Operator == "^" || n.Operator == "**") {
		return c.each(multiply, n.Left) // the second argument repeats the first
	}
	return c.each(apply, n.Left, n.Right)
}

// member compiles v.x and v[0]. An array that has the whole name, such as LAMMPS's c_stress[1], comes first.
func (c *compiler) member(n *ast.MemberNode) (vector, error) {
	if c.known(n.String()) {
		return c.name(n.String())
	}
	// The scope knows cells.p by its whole name, which cells["a b"] spells too.
	owner := n.Node.String()
	if array, ok := n.Property.(*ast.StringNode); ok && (owner == "points" || owner == "cells") && !c.known(owner) {
		return c.name(owner + "." + array.Value)
	}
	v, err := c.node(n.Node)
	if err != nil {
		return nil, err
	}
	index := -1
	switch p := n.Property.(type) {
	case *ast.IntegerNode:
		index = p.Value
	case *ast.StringNode:
		if p.Value == "magnitude" {
			return c.magnitude(v), nil
		}
		index = slices.Index([]string{"x", "y", "z", "w"}, strings.ToLower(p.Value))
	}
	if index < 0 || index >= len(v) {
		return nil, fmt.Errorf("%s is not a component: %s has %d, counted from 0", n, cmp.Or(strings.Trim(n.Node.String(), `"`), "the array"), len(v))
	}
	return v[index : index+1], nil
}

func (c *compiler) call(name string, args []ast.Node) (vector, error) {
	if f, ok := vectorFunctions[name]; ok {
		return c.callOnVectors(name, f, args)
	}
	f, ok := functions[name]
	switch name {
	case "mag":
		f.arguments = 1
	case "dot":
		f = function{2, multiply}
	default:
		if !ok {
			names := slices.Concat(slices.Sorted(maps.Keys(vectorFunctions)), slices.Sorted(maps.Keys(functions)))
			return nil, fmt.Errorf("there is no function %s, only dot, mag, %s", name, strings.Join(names, ", "))
		}
	}
	if len(args) != f.arguments {
		return nil, fmt.Errorf("%s takes %d arguments, not %d", name, f.arguments, len(args))
	}
	if name == "mag" {
		return c.member(&ast.MemberNode{Node: args[0], Property: &ast.StringNode{Value: "magnitude"}})
	}
	v, err := c.each(f.apply, args...)
	if name == "dot" && err == nil {
		v = vector{c.sum(v)}
	}
	return v, err
}

// each applies an operation component by component. A scalar goes with every component.
func (c *compiler) each(apply operation, nodes ...ast.Node) (vector, error) {
	args, width := make([]vector, len(nodes)), 1
	for i, n := range nodes {
		v, err := c.node(n)
		if err != nil {
			return nil, err
		}
		if len(v) > 1 && width > 1 && len(v) != width {
			return nil, fmt.Errorf("%s has %d components, but is combined with a value of %d", n, len(v), width)
		}
		args[i], width = v, max(width, len(v))
	}
	out, registers := make(vector, width), make([]int, len(args))
	for k := range out {
		for i, v := range args {
			registers[i] = v[k%len(v)]
		}
		out[k] = c.op(apply, registers...)
	}
	return out, nil
}

func (c *compiler) sum(v vector) int {
	total := v[0]
	for _, r := range v[1:] {
		total = c.op(add, total, r)
	}
	return total
}

func (c *compiler) magnitude(v vector) vector {
	squares := make(vector, len(v))
	for k, r := range v {
		squares[k] = c.op(multiply, r, r)
	}
	return vector{c.op(root, c.sum(squares))}
}
