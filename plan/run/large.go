package run

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// largestReread is the size up to which a file is read whenever its sum is needed.
	largestReread = 4 << 20
	// largestHashed is the size up to which a file is known by its bytes. A larger one is known
	// by its size and times, so that planning never reads a simulation's data.
	largestHashed = 1 << 30
	// coarsestTick is how long a file system may give the same time to different writes.
	coarsestTick = 2 * time.Second
	// sumsFolder remembers the sums of large files. It is only a cache.
	sumsFolder = "sums"
	// stampPrefix marks a sum that is only a size and two times.
	stampPrefix = "large:"
)

// largeSum identifies a large file. It relies on the time of the last change of status,
// which every write moves and which, unlike the modification time, no program can put back.
func (f folder) largeSum(path string, info fs.FileInfo) (string, error) {
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	changed := time.Unix(status.Ctim.Unix())
	stamp := fmt.Sprintf("%s%d:%d:%d", stampPrefix, info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
	if info.Size() > largestHashed {
		return stamp, nil
	}
	note := f.statePath(sumsFolder, shortSum([]byte(path)))
	ending := fmt.Sprintf(" %s:%d\n", stamp, status.Ino) // last, so that half a note never matches
	if text, err := os.ReadFile(note); err == nil && strings.HasSuffix(string(text), ending) {
		return strings.TrimSuffix(string(text), ending), nil
	}
	settled := time.Since(changed) > coarsestTick
	sum, err := streamedSum(path)
	if err == nil && settled {
		_ = os.WriteFile(note, []byte(sum+ending), 0o666) // without the note, the file is only read again
	}
	return sum, err
}

func isStamp(sum string) bool { return strings.HasPrefix(sum, stampPrefix) }

// withoutChangeTime drops the part of a sum that renaming the file changes.
func withoutChangeTime(sum string) string {
	if isStamp(sum) {
		return sum[:strings.LastIndexByte(sum, ':')]
	}
	return sum
}

func streamedSum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}
