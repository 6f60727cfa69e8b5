package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/oriel-hpc/oriel/viewer"
)

func addListenFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("listen", "", "the `ADDR` to serve on, as HOST:PORT or PORT (default: a free port on loopback)")
}

// serve says how to reach a viewer, and shows its panels until ctx ends, which is how a viewer is meant to stop.
func serve(ctx context.Context, server *viewer.Server, title string, panels ...viewer.Panel) error {
	withdraw, err := server.Publish()
	defer withdraw()
	if err != nil {
		logf("%v", err)
	}
	if !server.OnLoopback() {
		logf("listening beyond loopback, where the token and the pictures cross the network unencrypted; the ssh line needs no --listen")
	}
	link := server.URL()
	if !jsonOutput && !printsToTerminal() {
		path, err := server.SaveLink()
		if err != nil {
			return fmt.Errorf("cannot leave the viewer's link in a file: %w; use --json to have it printed", err)
		}
		defer os.Remove(path)
		tellTerminal(link)
		link = "the link in " + path + "\n  (it is secret, so only a terminal is shown it)"
		if job := os.Getenv("SLURM_JOB_ID"); job != "" {
			logf("'oriel attach %s' prints the viewer's link", job)
		}
	}
	result := map[string]string{"url": server.URL(), "ssh": server.SSH()}
	if err := printResult(result, func(out *printer) {
		out.Printf("To see %s, open\n\n  %s\n\nFrom another computer, first run this there:\n\n  %s\n\nCtrl-C stops the viewer.\n", title, link, server.SSH())
	}); err != nil {
		return err
	}
	return server.Serve(ctx, title, panels...)
}

// underOpenMPI matters because its mpirun gives each rank a pseudo-terminal, even when the output goes to a batch log.
func underOpenMPI() bool { return os.Getenv("OMPI_COMM_WORLD_SIZE") != "" }

func printsToTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) && !underOpenMPI() }

// tellTerminal gives the link to somebody who typed mpirun. A batch job has no terminal to open.
func tellTerminal(link string) {
	if !underOpenMPI() {
		return
	}
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		_, _ = fmt.Fprintf(terminal, "%s\n\n", link) // the file has it too
	}
}
