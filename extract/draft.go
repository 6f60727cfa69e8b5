package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file lets the executors write their shares of one file.
//
// A network file system keeps whole pages on each node, and two nodes that write to one page may undo each other's work.
// So an executor writes only the pages that are all its own, and leaves the scraps at their ends to rank 0.

// draft is a file that rank 0 has open, and that is written in any order.
type draft struct {
	*os.File
	shared sharedPath
}

// sharedPath is where executors find a draft. It is empty if any of them does not, and then all they have is scraps.
type sharedPath string

// scrap is bytes that rank 0 is to write.
type scrap struct {
	Offset int64
	Bytes  []byte
}

func allScraps(a, b []scrap) []scrap { return slices.Concat(a, b) }

// destination is where a single file goes.
type destination struct {
	stream io.Writer
	// file, unless nil, is the new and empty file that stream leads to.
	file *os.File
}

// withDraft has fill write the destination in any order: in place if it is a file, and otherwise by way of a temporary one.
func (to destination) withDraft(ctx context.Context, c *data.Cluster, fill func(draft) error) (err error) {
	if to.file == nil {
		return throughTemporary(to.stream, fill)
	}
	path, err := filepath.Abs(to.file.Name())
	if err != nil {
		return err
	}
	d := draft{File: to.file}
	if lacking, err := lacksFile.Run(ctx, c, path); err != nil {
		return err
	} else if !lacking {
		d.shared = sharedPath(path)
	}
	if err = fill(d); err == nil && d.shared != "" {
		_, err = syncFile.Run(ctx, c, d.shared)
	}
	return err
}

func throughTemporary(w io.Writer, fill func(draft) error) (err error) {
	file, err := os.CreateTemp("", "oriel-extract-*")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err = os.Remove(file.Name()); err == nil {
		err = fill(draft{File: file})
	}
	if err == nil {
		_, err = io.Copy(w, file)
	}
	return err
}

// A draft has a random name, so a file of that name is the draft.
var lacksFile = data.NewReduction("extract.lacksFile", func(_ *promise.Context, _ data.Part, path string) (bool, error) {
	return sharedPath(path).with(func(*os.File) error { return nil }) != nil, nil
}, func(a, b bool) bool { return a || b })

var syncFile = data.NewBroadcast("extract.syncFile", func(_ *promise.Context, _ data.Part, path sharedPath) error {
	return path.with((*os.File).Sync)
})

func (p sharedPath) with(use func(*os.File) error) error {
	file, err := os.OpenFile(string(p), os.O_WRONLY, 0)
	if err != nil {
		return withoutName(err)
	}
	err = use(file)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return withoutName(err)
}

// withoutName leaves the draft's name, which means nothing to the user, out of an error.
func withoutName(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write it: %w", failed.Err)
	}
	return err
}

// write has fill put bytes into the draft, and returns those that are left for rank 0.
func (p sharedPath) write(fill func(put func(offset int64, bytes []byte) error) error) (scraps []scrap, err error) {
	leave := func(offset int64, bytes []byte) error {
		if len(bytes) > 0 {
			scraps = append(scraps, scrap{offset, slices.Clone(bytes)})
		}
		return nil
	}
	if p == "" {
		err = fill(leave)
		return scraps, err
	}
	err = p.with(func(file *os.File) error {
		return fill(func(offset int64, bytes []byte) error {
			page, size := int64(os.Getpagesize()), int64(len(bytes))
			from := min(-offset&(page-1), size)
			to := size - (size-from)%page
			_, err := file.WriteAt(bytes[from:to], offset+from)
			return errors.Join(err, leave(offset, bytes[:from]), leave(offset+to, bytes[to:]))
		})
	})
	return scraps, err
}

func (d draft) writeScraps(scraps []scrap) error {
	for _, s := range scraps {
		if _, err := d.WriteAt(s.Bytes, s.Offset); err != nil {
			return withoutName(err)
		}
	}
	return nil
}
