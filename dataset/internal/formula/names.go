package formula

import (
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// Names returns all that a text may use as the name of an array, before it is known what arrays there are.
func Names(text string) []string {
	found := names{text}
	if len(text) <= maxLength {
		if tree, err := parser.Parse(text); err == nil {
			found.add(tree.Node)
		}
	}
	return found
}

type names []string

// add passes over the names of functions and of components.
func (found *names) add(nodes ...ast.Node) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *ast.IdentifierNode:
			*found = append(*found, n.Value)
		case *ast.StringNode:
			*found = append(*found, n.Value)
		case *ast.MemberNode:
			*found = append(*found, n.String())
			if owner := n.Node.String(); owner == "points" || owner == "cells" {
				found.add(n.Property)
			}
			found.add(n.Node)
		case *ast.UnaryNode:
			found.add(n.Node)
		case *ast.BinaryNode:
			found.add(n.Left, n.Right)
		case *ast.ConditionalNode:
			found.add(n.Cond, n.Exp1, n.Exp2)
		case *ast.BuiltinNode:
			found.add(n.Arguments...)
		case *ast.CallNode:
			found.add(n.Arguments...)
		}
	}
}
