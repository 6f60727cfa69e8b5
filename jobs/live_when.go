package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/session"
)

// condition is live.when: an expression over the step, the time, the simulation's scalars, and min(FIELD) and max(FIELD).
type condition struct{ text string }

const extremeFunction = "$extreme"

func newCondition(text string) (*condition, error) {
	_, err := expr.Compile(text, expr.Patch(extremes{}), expr.AsBool())
	return &condition{text}, plainly(err)
}

// extremes turns min and max of one argument into calls that take the argument's text, which is a field.
type extremes struct{}

func (extremes) Visit(node *ast.Node) {
	if call, ok := (*node).(*ast.BuiltinNode); ok && (call.Name == "min" || call.Name == "max") && len(call.Arguments) == 1 {
		field := call.Arguments[0].String()
		if quoted, ok := call.Arguments[0].(*ast.StringNode); ok {
			field = quoted.Value
		}
		ast.Patch(node, &ast.CallNode{
			Callee:    &ast.IdentifierNode{Value: extremeFunction},
			Arguments: []ast.Node{&ast.StringNode{Value: call.Name}, &ast.StringNode{Value: field}},
		})
	}
}

// holds evaluates the condition at a step. The extremes are those of the first source, and NaN if it has no values.
func (c *condition) holds(ctx context.Context, step *session.OpenStep) (bool, error) {
	at := step.Live
	var failure error
	names := map[string]any{"step": at.Number, "time": at.Time}
	for name, value := range at.Scalars {
		names[strings.ReplaceAll(name, " ", "_")] = value
	}
	known := strings.Join(slices.Sorted(maps.Keys(names)), ", ")
	names[extremeFunction] = func(which, field string) float64 {
		stats, err := step.Stats(ctx, 0, field)
		failure = errors.Join(failure, err)
		switch {
		case stats.Count == 0:
			return math.NaN()
		case which == "min":
			return stats.Min
		}
		return stats.Max
	}
	program, err := expr.Compile(c.text, expr.Env(names), expr.Patch(extremes{}), expr.AsBool())
	if err != nil {
		return false, fault.Inputf("live.when: %w; step %d has %s, and min(FIELD) and max(FIELD)", plainly(err), at.Number, known)
	}
	result, err := expr.Run(program, names)
	if err = errors.Join(failure, plainly(err)); err != nil {
		return false, fmt.Errorf("live.when, at step %d: %w", at.Number, err)
	}
	return result == true, nil
}

// plainly leaves out the library's drawing of the place.
func plainly(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(located.Message)
	}
	return err
}
