package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

var (
	// plainWords matches a command in which a shell would do nothing but find the program.
	plainWords = regexp.MustCompile(`^\w[\w.+-]*( +[\w./,:=@%+-]+)*$`)
	// shellWords are also programs on some systems, but mean something else to a shell.
	shellWords = strings.Fields("alias bg cd command echo false fc fg getopts hash jobs kill printf pwd read test time true type ulimit umask unalias wait")
)

// directCommand starts a plain command without a shell, which would cost a short operation as much
// again. It gives nil for any other. The program cannot announce itself to the warden, so the kernel
// ends it if oriel dies before doing so.
func directCommand(script string) *exec.Cmd {
	if !plainWords.MatchString(script) || slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), isRelative) {
		return nil
	}
	words := strings.Fields(script)
	if slices.Contains(shellWords, words[0]) {
		return nil
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func isRelative(path string) bool { return !filepath.IsAbs(path) }
