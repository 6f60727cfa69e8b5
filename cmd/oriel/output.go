package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
)

var (
	jsonOutput  bool // the --json flag
	jsonPrinted bool // standard output already holds its one object
)

// printer is standard output for text results. printResult reports its write errors.
type printer struct{ *bufio.Writer }

func (p *printer) Printf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Writer, format, args...)
}

// printResult prints a command's result: as one line of JSON with --json, else through text.
func printResult(result any, text func(out *printer)) error {
	if jsonOutput {
		return printJSON(result)
	}
	out := &printer{bufio.NewWriter(os.Stdout)}
	text(out)
	return out.Flush()
}

func printJSON(result any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	jsonPrinted = true
	return nil
}

// logf writes one line to standard error.
func logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "oriel: "+format+"\n", args...)
}

// exitError passes on another program's exit status. With a nil err nothing is printed.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string {
	if e.err == nil {
		return "exit status " + strconv.Itoa(e.status)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// reportError prints err, if there is one, and returns the exit status for it.
func reportError(err error) int {
	if err == nil {
		return 0
	}
	exit, passedOn := errors.AsType[exitError](err)
	message := strings.TrimSpace(err.Error())
	switch {
	case jsonOutput && !jsonPrinted:
		_ = printJSON(map[string]string{"error": message}) // nowhere is left to report to
	case !passedOn || exit.err != nil:
		logf("%s", message)
	}
	switch {
	case passedOn:
		return exit.status
	case errors.Is(err, fault.ErrInput):
		return 2
	}
	return 1
}

// asksForJSON finds --json in a command line that could not be parsed.
func asksForJSON(args []string) bool {
	for _, arg := range args {
		switch arg {
		case "--":
			return false
		case "--json", "--json=true":
			return true
		}
	}
	return false
}
