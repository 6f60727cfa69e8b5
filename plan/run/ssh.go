package run

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/oriel-hpc/oriel/plan"
)

// Lines that the remote script prints. Whatever else comes before the archive, such as a login greeting, is skipped.
const (
	archiveMark = "oriel: outputs follow"
	missingMark = "oriel: missing "
)

// runRemotely stages an operation through one connection, since a cluster's login name may lead to
// another node each time. A script and an archive of the inputs go in, and one of the outputs comes back.
func (s *session) runRemotely(ctx context.Context, op *plan.Operation, log *os.File) error {
	inputs, outputs := staged(op.Inputs), staged(op.Outputs)
	script := remoteScript(op, inputs, outputs)
	fromPacker, toSSH, err := os.Pipe()
	if err != nil {
		return err
	}
	packed := make(chan error, 1)
	go func() {
		defer toSSH.Close()
		_, err := toSSH.WriteString(script)
		if err == nil && inputs != "" {
			err = s.warden.run(ctx, process{script: "tar -chf - " + inputs, env: s.env, stdout: toSSH, stderr: log})
		}
		packed <- err
	}()
	fromSSH, toUnpacker := io.Pipe()
	unpacked := make(chan error, 1)
	go func() {
		unpacked <- s.unpack(ctx, fromSSH, op.Outputs, log)
		_, _ = io.Copy(io.Discard, fromSSH) // lets ssh finish
	}()

	// The login shell, which may be csh or fish and has its own rules of quoting, sees only this.
	starter := fmt.Sprintf(`sh -c 'eval "$(dd bs=1 count=%d 2>/dev/null)"'`, len(script))
	client := fmt.Sprintf("%s -T -o BatchMode=yes -o ServerAliveInterval=30 %s %s", cmp.Or(s.SSH, "ssh"), shellescape.Quote(op.Host), shellescape.Quote(starter))
	err = s.warden.run(ctx, process{script: client, env: s.env, stdin: fromPacker, stdout: toUnpacker, stderr: log})
	err = errors.Join(err, fromPacker.Close(), toUnpacker.Close())
	packError, unpackError := <-packed, <-unpacked
	if err == nil && packError != nil {
		return fmt.Errorf("cannot send the inputs: %w", packError)
	}
	return cmp.Or(err, unpackError)
}

// staged gives the relative names as shell words. An absolute name means the same file on both hosts.
func staged(names []string) string {
	var words []string
	for _, name := range outermost(names) { // tar fails on a name that a folder has brought already
		if !path.IsAbs(name) {
			words = append(words, "./"+name)
		}
	}
	return shellescape.QuoteCommand(words)
}

// remoteScript is in braces, so that half of it does nothing. While the command runs it prints
// an empty line every second; when that fails the connection is gone, and it ends the command.
func remoteScript(op *plan.Operation, inputs, outputs string) string {
	scratch := `"${TMPDIR:-/tmp}"`
	if op.Scratch != "" {
		scratch = shellescape.Quote(strings.TrimPrefix(op.Scratch, "~/"))
	}
	steps := []string{
		`stage=$(mktemp -d ` + scratch + `/oriel.XXXXXX) && cd "$stage" || exit; stage=$PWD`,
		`trap 'cd /; rm -rf "$stage"' EXIT; trap 'exit 1' HUP PIPE TERM`,
	}
	if inputs != "" {
		steps = append(steps, "tar -xof - || exit")
	}
	if parents := staged(parentsOf(op.Outputs)); parents != "" {
		steps = append(steps, "mkdir -p "+parents+" || exit")
	}
	steps = append(steps,
		`(trap '' PIPE; while echo; do sleep 1 >/dev/null; done; kill -TERM 0) 2>/dev/null & pulse=$!`,
		fmt.Sprintf("%s=%d sh -c %s </dev/null >&2; status=$?", coresVariable, op.Cores, shellescape.Quote(strict(op.Command))),
		// A subshell that has only just been forked still has the trap on TERM, and would lose that signal.
		`kill -KILL $pulse; wait $pulse 2>/dev/null`)
	if outputs != "" { // They come back after a failure too, since one of them may be the command's log.
		steps = append(steps,
			`set --; for f in `+outputs+`; do if [ -e "$f" ]; then set -- "$@" "$f"; else printf '%s\n' "`+missingMark+`${f#./}"; fi; done`,
			`[ $# = 0 ] || { echo `+archiveMark+`; tar -cf - "$@" || exit; }`)
	}
	steps = append(steps, "exit $status")
	return "{ " + strings.Join(steps, "; ") + "; }"
}

// unpack extracts the outputs, and nothing else that the host may send.
func (s *session) unpack(ctx context.Context, fromSSH io.Reader, outputs []string, log *os.File) (missing error) {
	r, present := bufio.NewReader(fromSSH), outermost(outputs)
	for {
		line, err := r.ReadString('\n')
		if err != nil {
			return missing // the outputs' absence is otherwise reported later
		}
		line = strings.TrimSuffix(line, "\n")
		if name, ok := strings.CutPrefix(line, missingMark); ok {
			present = slices.DeleteFunc(present, func(output string) bool { return output == name })
			missing = cmp.Or(missing, notProduced([]string{name}))
		} else if strings.HasSuffix(line, archiveMark) && staged(present) != "" {
			break
		}
	}
	if err := s.warden.run(ctx, process{script: "tar -xof - " + staged(present), env: s.env, stdin: r, stdout: log, stderr: log}); err != nil {
		return fmt.Errorf("cannot fetch the outputs: %w", err)
	}
	return missing
}
