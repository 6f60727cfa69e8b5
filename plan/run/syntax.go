package run

import (
	"path"
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// startOf gives the offset at which a shell statement begins.
func startOf(s *syntax.Stmt) uint {
	if s.Negated {
		return s.Pos().Offset()
	}
	if binary, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return startOf(binary.X)
	}
	var starts []uint
	if s.Cmd != nil {
		starts = append(starts, s.Cmd.Pos().Offset())
	}
	for _, redirection := range s.Redirs {
		starts = append(starts, redirection.Pos().Offset())
	}
	return slices.Min(starts)
}

// endOf gives the offset at which a statement ends, before its ";" or "&" and the text of its here-documents.
func endOf(s *syntax.Stmt) (end uint) {
	if binary, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return endOf(binary.Y)
	}
	if timed, ok := s.Cmd.(*syntax.TimeClause); ok && timed.Stmt != nil {
		return endOf(timed.Stmt)
	}
	if s.Cmd != nil {
		end = s.Cmd.End().Offset()
	}
	for _, redirection := range s.Redirs {
		end = max(end, redirection.Word.End().Offset())
	}
	return end
}

func isAndOr(s *syntax.Stmt) bool {
	binary, ok := s.Cmd.(*syntax.BinaryCmd)
	return ok && (binary.Op == syntax.AndStmt || binary.Op == syntax.OrStmt)
}

func isJump(s *syntax.Stmt) bool {
	return slices.Contains([]string{"break", "continue", "return", "exit"}, program(s))
}

// stagesOf lists the commands of a pipeline.
func stagesOf(s *syntax.Stmt) []*syntax.Stmt {
	if pipe, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return append(stagesOf(pipe.X), stagesOf(pipe.Y)...)
	}
	return []*syntax.Stmt{s}
}

// program names what a simple command runs, or gives "" if that takes an expansion.
func program(s *syntax.Stmt) string {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || call.Args[0].Lit() == "" {
		return ""
	}
	name := path.Base(call.Args[0].Lit())
	if name == "command" && len(call.Args) > 1 && call.Args[1].Lit() == "-v" {
		return "command -v"
	}
	return name
}

var plainName = regexp.MustCompile(`^[\w.+-]+$`)

// label is a shell word that names a statement in a message.
func label(s *syntax.Stmt) string {
	if name := program(s); plainName.MatchString(name) {
		return name
	}
	return "'a part of the command'"
}

// calls reports whether anything under a node runs a program.
func calls(node syntax.Node, name string) bool {
	return contains(node, func(s *syntax.Stmt) bool { return program(s) == name })
}

// reads reports whether anything under a node expands a parameter.
func reads(node syntax.Node, parameter string) bool {
	return contains(node, func(p *syntax.ParamExp) bool { return p.Param != nil && p.Param.Value == parameter })
}

func contains[N syntax.Node](root syntax.Node, matches func(N) bool) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		n, ok := node.(N)
		found = found || ok && matches(n)
		return !found
	})
	return found
}
