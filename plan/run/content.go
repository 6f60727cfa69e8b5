package run

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/oriel-hpc/oriel/plan"
)

// content identifies what is at a path. Its sums are stored in the journal: never change them.
type content struct {
	Sum string `json:"sum"`
	// Entries has a sum for everything in a folder, by relative path. The folder itself is ".".
	Entries map[string]string `json:"entries,omitempty"`
}

// folder is a model's folder on disk.
type folder struct {
	*plan.Model
	// outputs maps the path of every output to its variable. Those are no part of a folder that holds them.
	outputs map[string]string
	// linked has the sums of the folders that one input's links lead to, or "" while there is none.
	// Each is read once, since the paths through a web of links are without number.
	linked map[string]string
}

func newFolder(model *plan.Model) folder {
	f := folder{Model: model, outputs: map[string]string{}}
	for _, op := range model.Operations {
		for _, name := range op.Outputs {
			f.outputs[model.Path(name)] = name
		}
	}
	return f
}

func (f folder) statePath(elem ...string) string {
	return filepath.Join(f.Folder, plan.StateFolder, "plan", filepath.Join(elem...))
}

// usable reports whether a command could read the variable, which a dangling link does not allow.
func (f folder) usable(variable string) bool {
	_, err := os.Stat(f.Path(variable))
	return err == nil
}

// occupied reports whether anything has the variable's name, even a dangling link.
func (f folder) occupied(variable string) bool {
	_, err := os.Lstat(f.Path(variable))
	return err == nil
}

// refresh makes NFS look again for files that another host may have made. Until their folder is
// opened, it goes on saying for up to a minute that a name which was absent still is.
func (f folder) refresh(variables []string) {
	for _, name := range variables {
		if dir, err := os.Open(filepath.Dir(f.Path(name))); err == nil {
			_ = dir.Close()
		}
	}
}

func isEmptyFolder(path string) bool {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// identify reads what is at a path, and lists the outputs that it finds inside. A command
// reads through links, so an input follows them; an output that is a link is only the link.
func (f folder) identify(path string, follow bool) (c content, nested []string, err error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if err != nil {
		return content{}, nil, err
	}
	if !info.IsDir() {
		c.Sum, err = f.sumOf(path, info, follow)
		return c, nil, err
	}
	if c.Entries = map[string]string{}; f.linked == nil {
		f.linked = map[string]string{}
	}
	root := path + "/" // the slash enters a link to a folder
	err = filepath.WalkDir(root, func(inner string, entry fs.DirEntry, err error) error {
		if name, isOutput := f.outputs[inner]; isOutput {
			nested = append(nested, name)
		}
		if err == nil && inner != root && f.standsApart(inner) {
			return skip(entry)
		}
		if err == nil {
			c.Entries[entryKey(root, inner)], err = f.entrySum(inner, entry, follow)
		}
		return err
	})
	c.Sum = folderSum(c.Entries)
	return c, nested, err
}

// standsApart reports whether a file is no part of the folder that holds it, since it is an output or oriel's own.
func (f folder) standsApart(path string) bool {
	_, isOutput := f.outputs[path]
	return isOutput || strings.HasPrefix(filepath.Base(path), plan.StateFolder)
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// entryKey is a relative path that survives JSON.
func entryKey(root, path string) string {
	return strings.ToValidUTF8(filepath.Clean(strings.TrimPrefix(path, root)), "?")
}

func (f folder) entrySum(path string, entry fs.DirEntry, follow bool) (string, error) {
	info, err := entry.Info()
	if err != nil {
		return "", err
	}
	return f.sumOf(path, info, follow)
}

func (f folder) sumOf(path string, info fs.FileInfo, follow bool) (string, error) {
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		if target, err := os.Stat(path); follow && err == nil {
			if !target.IsDir() {
				return f.sumOf(path, target, follow)
			}
			if sum, ok := f.linkedFolderSum(path); ok {
				return sum, nil
			}
		}
		target, err := os.Readlink(path)
		return "link:" + shortSum([]byte(target)), err
	case mode.IsDir():
		return "folder", nil
	case !mode.IsRegular():
		return "special", nil
	case info.Size() > largestReread:
		return f.largeSum(path, info)
	case info.Size() == 0:
		return "empty", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return shortSum(data), err
}

// linkedFolderSum follows a link within an input folder, unless it leads in a circle or cannot be read.
func (f folder) linkedFolderSum(link string) (sum string, ok bool) {
	home, homeErr := filepath.EvalSymlinks(filepath.Dir(link))
	target, err := filepath.EvalSymlinks(link)
	if homeErr != nil || err != nil || isWithin(home, target) {
		return "", false
	}
	if _, entered := f.linked[target]; !entered {
		f.linked[target] = ""
		if c, _, err := f.identify(target, true); err == nil {
			f.linked[target] = c.Sum
		}
	}
	return f.linked[target], f.linked[target] != ""
}

// isWithin reports whether a clean path is a folder's, or that of something inside it.
func isWithin(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// folderSum leaves out the subfolders themselves, since oriel makes those for the outputs inside them.
func folderSum(entries map[string]string) string {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name] != "folder" {
			listing = fmt.Appendf(listing, "%s\x00%s\x00", name, entries[name])
		}
	}
	return "folder:" + shortSum(listing)
}

func shortSum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
