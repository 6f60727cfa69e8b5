package main

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace/compare"
	"github.com/oriel-hpc/oriel/viewer/tracereport"
)

// checkHTMLPath refuses a path before the analysis has taken its time. An empty one asks for no file.
func checkHTMLPath(path string) error {
	if path == "" {
		return nil
	}
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".html" && extension != ".htm" {
		return fault.Inputf("the report is written as HTML, and not as %q; name it .html, or redirect the text or '--json'", filepath.Base(path))
	}
	return fault.Input(atomicfile.Check(path))
}

func writeHTMLReport(cmd *cobra.Command, path string, runs []compare.Run) error {
	if path == "" {
		return nil
	}
	page, err := unlessStopped(cmd.Context(), func() ([]byte, error) {
		var page bytes.Buffer
		err := tracereport.Write(&page, runs...)
		return page.Bytes(), err
	})
	if err == nil {
		err = atomicfile.WriteBytes(path, page)
	}
	if err == nil {
		logf("wrote %s", path)
	}
	return err
}
