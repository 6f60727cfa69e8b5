package run

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

//go:embed strict.sh
var strictFunctions string

// strict adds checks to a shell command, so that it fails when any of its parts does.
//
// The shell's own options will not do. Debian's sh has no pipefail, and where there is one it fails
// "producer | head". "set -e" misses substitutions and background jobs, and reaches into sourced files.
func strict(command string) string {
	if !strings.ContainsAny(command, "|;&(`\n") {
		return command
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
	if err != nil { // On many systems sh is bash.
		file, err = syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
	}
	if err != nil {
		return "set -e; " + command // The shell reports the syntax error in its own words.
	}
	c := &checker{command: command, insertions: map[uint]string{}}
	c.awaitsJobs = calls(file, "wait") && !reads(file, "!")
	c.killsJobs = calls(file, "kill")
	c.statusFD, c.outputFD = spareDescriptors(command)
	c.list(file.Stmts, passed)
	return c.result()
}

// fate is what a shell does with a statement's status.
type fate int

const (
	passed  fate = iota // It becomes the status of the enclosing statement.
	dropped             // Nothing looks at it, so it needs a check.
	tested              // The command deals with it: in a condition, before ||, after ! or through $?.
)

// checker gathers the text to insert into a command. The command's own text stays as it is.
// Methods that return an int give the highest status of their statement that is no failure.
type checker struct {
	command               string
	insertions            map[uint]string // by offset
	statusFD, outputFD    int
	awaitsJobs, killsJobs bool
	signals               bool // whether any check calls oriel_aside
}

// wrap puts text around a span, outside all that has been put there so far.
func (c *checker) wrap(first, last *syntax.Stmt, before, after string) {
	start, end := startOf(first), endOf(last)
	c.insertions[start] = before + c.insertions[start]
	c.insertions[end] += after
}

func (c *checker) result() string {
	if len(c.insertions) == 0 {
		return c.command
	}
	var b strings.Builder
	b.WriteString(strictPrelude)
	if c.signals {
		b.WriteString("trap 'exit 2' USR2; ")
	}
	for i := range len(c.command) {
		b.WriteString(c.insertions[uint(i)])
		b.WriteByte(c.command[i])
	}
	return b.String() + c.insertions[uint(len(c.command))]
}

// list checks statements in sequence, given the fate of the last one's status.
func (c *checker) list(statements []*syntax.Stmt, last fate) (allowed int) {
	for i, s := range statements {
		f := last
		if i+1 < len(statements) && last != tested {
			if f = dropped; reads(statements[i+1], "?") {
				f = tested
			}
		}
		if allowed = 0; !s.Background {
			allowed = c.step(s, f)
		} else if last != tested && c.awaitsJobs {
			c.aside([]*syntax.Stmt{s}, c.statement(s, dropped))
		} else {
			c.statement(s, tested) // It may outlive the shell, and its process must stay the one that $! names.
		}
	}
	return allowed
}

// step checks a statement, and ends the shell after it if its failure would be dropped.
func (c *checker) step(s *syntax.Stmt, f fate) int {
	allowed := c.statement(s, f)
	if f == dropped && !s.Negated && !isAndOr(s) && !isJump(s) {
		c.wrap(s, s, "{ ", fmt.Sprintf("; oriel_step $? %d %s; }", allowed, label(s)))
	}
	return allowed
}

// aside has the failure of statements end the whole command, although they run in a subshell that nothing checks.
func (c *checker) aside(statements []*syntax.Stmt, allowed int) {
	last := statements[len(statements)-1]
	c.wrap(statements[0], last, " { ( ", fmt.Sprintf(" ) || oriel_aside $? %d %s; }", allowed, label(last)))
	c.signals = true
}

// statement checks the parts of a statement.
func (c *checker) statement(s *syntax.Stmt, f fate) (allowed int) {
	if s.Negated {
		f, allowed = tested, 1
	}
	for _, redirection := range s.Redirs {
		c.substitutions(redirection, f)
	}
	return max(allowed, c.parts(s, f))
}

func (c *checker) parts(s *syntax.Stmt, f fate) (allowed int) {
	everyTurn := max(f, dropped)
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		if allowed = c.substitutions(command, f); len(command.Args) == 0 {
			return allowed // An assignment has the status of its substitution.
		}
		if program(s) == "wait" && c.killsJobs {
			return anyStatus
		}
		return harmlessStatus[program(s)]
	case *syntax.BinaryCmd:
		return c.binary(s, command, f)
	case *syntax.Block:
		return c.list(command.Stmts, f)
	case *syntax.Subshell:
		return c.list(command.Stmts, f)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			c.list(branch.Cond, tested)
			allowed = max(allowed, c.list(branch.Then, f))
		}
	case *syntax.CaseClause:
		for _, item := range command.Items {
			allowed = max(allowed, c.list(item.Stmts, f))
		}
	case *syntax.WhileClause:
		c.list(command.Cond, tested)
		return c.list(command.Do, everyTurn)
	case *syntax.ForClause:
		c.substitutions(command.Loop, f)
		return c.list(command.Do, everyTurn)
	case *syntax.FuncDecl:
		c.statement(command.Body, passed)
	case *syntax.DeclClause:
		c.substitutions(command, f)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return c.statement(command.Stmt, f)
		}
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		return 1
	}
	return allowed
}

func (c *checker) binary(s *syntax.Stmt, command *syntax.BinaryCmd, f fate) int {
	switch {
	case !isAndOr(s):
		return c.pipeline(stagesOf(s), f)
	case command.Op == syntax.OrStmt, isJump(command.Y): // "fetch && break" tries again after a failure.
		c.step(command.X, tested)
		return c.step(command.Y, f)
	}
	return max(c.step(command.X, f), c.step(command.Y, f))
}

// pipeline has each stage report to oriel_pipeline through a spare descriptor. A cat after
// a stage tells whether the next one stopped reading, which excuses the stage's failure.
func (c *checker) pipeline(stages []*syntax.Stmt, f fate) int {
	closed := fmt.Sprintf("%d>&- %d>&-", c.statusFD, c.outputFD)
	first, last := stages[0], stages[len(stages)-1]
	for i, s := range stages[:len(stages)-1] {
		after := fmt.Sprintf(" ) %s || echo %d $? %d %s >&%d; }", closed, i, c.statement(s, max(f, dropped)), label(s), c.statusFD)
		if strings.HasPrefix(strings.TrimSpace(c.command[endOf(s):]), "|&") {
			after = " ) 2>&1" + strings.TrimPrefix(after, " )")
		}
		if program(s) != "tail" { // "tail -f" ends when its reader does, and cat would hide that.
			after += fmt.Sprintf(" | { command -p cat 2>/dev/null || echo %d cut >&%d; }", i, c.statusFD)
		}
		c.wrap(s, s, " { ( ", after)
	}
	allowed := c.statement(last, f)
	c.wrap(last, last, " { ( ", fmt.Sprintf(" ) >&%d %s || echo last $? >&%d; }", c.outputFD, closed, c.statusFD))
	c.wrap(first, last, " { {", fmt.Sprintf("; } %d>&1 | oriel_pipeline; } %d>&1", c.statusFD, c.outputFD))
	return allowed
}

// substitutions checks each $(...) in the words under a node.
func (c *checker) substitutions(node syntax.Node, f fate) (allowed int) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if _, isProcess := n.(*syntax.ProcSubst); isProcess {
			return false // It may outlive the shell.
		}
		sub, ok := n.(*syntax.CmdSubst)
		if !ok {
			return true
		}
		// Between backquotes, backslashes shift the parser's offsets. Bash's $(<file) must stay as it is.
		escaped := sub.Backquotes && strings.Contains(c.command, `\`)
		if escaped || len(sub.Stmts) == 0 || sub.Stmts[0].Cmd == nil {
			return false
		}
		if allowed = c.list(sub.Stmts, f); f != tested && !sub.Stmts[len(sub.Stmts)-1].Background {
			c.aside(sub.Stmts, allowed)
		}
		return false
	})
	return allowed
}

const anyStatus = 255

// harmlessStatus lists the programs for which a status means "no" or "nothing to do", with the highest such status.
var harmlessStatus = map[string]int{
	"test": 1, "[": 1, "expr": 1, "read": 1, "cmp": 1, "diff": 1, "grep": 1, "egrep": 1, "fgrep": 1, "zgrep": 1,
	"mkdir": 1, "rm": 1, "rmdir": 1, "kill": 1, ".": 1, "source": 1, "which": 1, "type": anyStatus, "command -v": anyStatus,
}

// strictPrelude is strict.sh on one line, so that the shell's messages keep the command's line numbers.
var strictPrelude = regexp.MustCompile(`(?m)^#.*\n|\n\t*`).ReplaceAllString(strictFunctions, " ")

// spareDescriptors picks two of the descriptors that sh can name, if possible ones that the command does not.
func spareDescriptors(command string) (int, int) {
	spare := slices.DeleteFunc([]int{9, 8, 7, 6, 5, 4, 3}, func(fd int) bool {
		return slices.ContainsFunc([]string{"%d>", "%d<", "&%d"}, func(form string) bool { return strings.Contains(command, fmt.Sprintf(form, fd)) })
	})
	spare = append(spare, 7, 6)
	return spare[0], spare[1]
}
