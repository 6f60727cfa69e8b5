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
	"github.com/oriel-hpc/oriel/table"
)

// condition is live.when: an expression over the step, the time, the simulation's scalars, and what a summary has of any field.
type condition struct{ text string }

const statisticFunction = "$statistic"

func newCondition(text string) (*condition, error) {
	_, err := expr.Compile(text, expr.Patch(statistics{}), expr.AsBool())
	return &condition{text}, plainly(err)
}

// statistics turns min, max, mean and integral of one argument into calls that take the argument's text, which is a field.
type statistics struct{}

func (statistics) Visit(node *ast.Node) {
	var name string
	var arguments []ast.Node
	switch call := (*node).(type) {
	case *ast.BuiltinNode:
		name, arguments = call.Name, call.Arguments
	case *ast.CallNode:
		name, arguments = call.Callee.String(), call.Arguments
	}
	if len(arguments) != 1 || !slices.Contains(table.SummaryColumns(), name) {
		return
	}
	field := arguments[0].String()
	switch argument := arguments[0].(type) {
	case *ast.StringNode:
		field = argument.Value
	case *ast.ArrayNode: // of numbers, such as scalars
		if name == "mean" {
			return
		}
	}
	ast.Patch(node, &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: statisticFunction},
		Arguments: []ast.Node{&ast.StringNode{Value: name}, &ast.StringNode{Value: field}},
	})
}

// holds evaluates the condition at a step. Fields are those of the first source.
func (c *condition) holds(ctx context.Context, step *session.OpenStep) (bool, error) {
	at := step.Live
	var failure error
	names := map[string]any{"step": at.Number, "time": at.Time}
	for name, value := range at.Scalars {
		names[strings.ReplaceAll(name, " ", "_")] = value
	}
	known := strings.Join(slices.Sorted(maps.Keys(names)), ", ")
	summaries := map[string]table.Table{}
	names[statisticFunction] = func(which, field string) float64 {
		if _, known := summaries[field]; !known {
			summary, err := table.Summary(ctx, table.Source{Step: step.Step.Step}, []string{field})
			if failure = errors.Join(failure, err); err != nil {
				return math.NaN()
			}
			summaries[field] = summary
		}
		return summaries[field].Column(which).Numbers[0]
	}
	program, err := expr.Compile(c.text, expr.Env(names), expr.Patch(statistics{}), expr.AsBool())
	if err != nil {
		return false, fault.Inputf("live.when: %w; step %d has %s, and min(FIELD), max(FIELD), mean(FIELD) and integral(FIELD)", plainly(err), at.Number, known)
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
