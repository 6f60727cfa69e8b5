package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// eachShell runs a test under the shells that are sh on Debian and on Red Hat.
func eachShell(t *testing.T, test func(t *testing.T, sh func(script string) (output string, succeeded bool))) {
	for _, name := range []string{"dash", "bash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := filepath.Join(t.TempDir(), "sh")
			if err := os.Symlink(testenv.Require(t, name), link); err != nil {
				t.Fatal(err)
			}
			test(t, func(script string) (string, bool) {
				cmd := exec.CommandContext(t.Context(), link, "-c", script)
				cmd.Dir = t.TempDir()
				output, err := cmd.Output()
				return string(output), err == nil
			})
		})
	}
}

func TestACommandFailsWhenAnyPartDoes(t *testing.T) {
	eachShell(t, func(t *testing.T, sh func(string) (string, bool)) {
		for _, command := range []string{
			"missing | sort > o",
			"echo a | false | sort",
			"missing | true",
			"missing 2>&1 | yes | head -1",
			"sh -c 'echo a; exit 3' | head -1",
			"sh -c 'kill -SEGV $$' | cat",
			"grep a absent | wc -l",
			"false | grep a; true",
			"missing | sort && true",
			"missing | sort || exit 1",
			"(false; echo a) | cat",
			"{ true || true; exit 1; } | cat",
			"set -e; false | cat",
			"IFS=,; false | cat",
			"false; true",
			"false\ntrue",
			"false && true; true",
			"false && grep a /dev/null; true",
			"(false; grep a /dev/null); true",
			"for p in false true; do $p; done",
			"if true; then false; fi; true",
			"case a in a) false;; esac; true",
			"f() { false; true; }; f",
			"echo $(missing) > o",
			"echo \"`false`\" && true",
			"export X=$(false | cat)",
			"for f in $(missing); do :; done",
			"cat <<E\n$(false)\nE",
			"false <<E | cat\na\nE",
			"false & true & wait",
		} {
			if _, succeeded := sh(command); !succeeded {
				t.Errorf("%q shows nothing, since the plain shell fails it too", command)
			}
			if _, succeeded := sh(strict(command)); succeeded {
				t.Errorf("%q counts as done", command)
			}
		}
	})
}

func TestChecksChangeNothingElse(t *testing.T) {
	python := testenv.Require(t, "python3")
	eachShell(t, func(t *testing.T, sh func(string) (string, bool)) {
		for _, command := range []string{
			"yes | head -2 && echo next",
			"yes|cat|head -1;echo next",
			"trap '' PIPE; yes | head -1",
			python + " -c 'while True: print(1)' | head -1",
			"while echo a; do :; done | head -1",
			"seq 100000 | grep -q 5 && echo found",
			"grep a /dev/null | wc -l",
			"echo a | grep b; echo next",
			"echo a | grep b",
			"echo $(grep -c a /dev/null); n=$(grep -c a /dev/null); echo $n",
			"{ false || true; } | wc -c",
			"false | wc -c || true",
			"false || true; ! true; ! echo a | grep b && echo none; ! false && echo a | cat",
			"echo $(! true) $(! false && echo a); ! true & wait",
			"false; echo $?; sh -c 'exit 3'; echo $? | cat",
			"test -e absent && echo there; command -v missing && echo there; echo next",
			"mkdir .; rm absent; echo next",
			"for p in false true; do $p && break; done; echo $p",
			"for f in . absent; do test -e $f; done",
			"if false; true; then echo a; fi",
			"[ -n \"$(missing)\" ] || echo none",
			"sleep 100 & kill $!; wait $!; echo next",
			"echo 'false; X=1' > env; . ./env && cd / && Y=2; echo $X $Y $PWD",
			"exec 9>f 8>g; echo a >&9 | cat; cat f",
			"echo 'é | \\n; $(x)' \\| | cat # a | b",
			"cat <<E | tr a b\na $(echo a | cat)\nE\n>f echo a; <f cat | cat",
			"echo `echo \\`echo a | cat\\``; echo \"`echo b`\"",
			"echo a |\n# note\ncat; (echo b)|(cat); echo $( (echo c) )$(echo d;) $((1|2))",
			"f() { echo $1 | cat; return 3; }; f a || echo $?",
			"f() ( echo a; echo b ); f | cat; set -u -- x; echo $1 | cat",
			"echo a | while read -r x; do echo $x | cat; done | cat",
			"echo a \\\n | cat \\\n ; echo b\\\n; echo c",
			"[[ a == b ]] && echo same; { echo a >&2; } |& cat",
			"echo 'unclosed | cat",
		} {
			want, wantSuccess := sh(command)
			if got, succeeded := sh(strict(command)); got != want || succeeded != wantSuccess {
				t.Errorf("%q printed %q, success %v; want %q, %v", command, got, succeeded, want, wantSuccess)
			}
		}
	})
}
