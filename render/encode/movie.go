package encode

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Movie is an MP4 file that ffmpeg encodes while pictures are added. It gets its name only on Close.
type Movie struct {
	path   string
	size   image.Point
	draft  *atomicfile.File
	ffmpeg *exec.Cmd
	kill   context.CancelFunc
	frames io.WriteCloser
	planes []byte // of the frame that is being added
	log    bytes.Buffer
}

// FindFFmpeg returns the path of ffmpeg, or an error that says what to do without it.
func FindFFmpeg() (string, error) {
	path, err := exec.LookPath("ffmpeg")
	if err != nil {
		return "", fault.Inputf("an .mp4 needs ffmpeg, which is not in PATH; install it or load its module, or write .png frames")
	}
	return path, nil
}

// NewMovie starts a movie of pictures of the given size. Defer Abort, and call Close.
func NewMovie(ctx context.Context, path string, size image.Point, fps float64) (*Movie, error) {
	program, err := FindFFmpeg()
	if err != nil {
		return nil, err
	}
	even := evenSize(size)
	m := &Movie{path: path, size: size, planes: make([]byte, even.X*even.Y*3/2)}
	if m.draft, err = atomicfile.Create(path); err != nil {
		return nil, err
	}
	ctx, m.kill = context.WithCancel(ctx)
	m.ffmpeg = exec.CommandContext(ctx, program, ffmpegArguments(m.draft.Name(), even, fps, encoderArguments(ctx, program, size, fps))...)
	m.ffmpeg.Stderr = &m.log
	m.ffmpeg.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is ours to handle
	if m.frames, err = m.ffmpeg.StdinPipe(); err == nil {
		err = m.ffmpeg.Start()
	}
	if err != nil {
		m.Abort()
		return nil, fmt.Errorf("cannot start ffmpeg: %w", err)
	}
	return m, nil
}

// ffmpegArguments ask for what every player shows alike: 4:2:0 and so even sides, and colours tagged as BT.709.
func ffmpegArguments(output string, size image.Point, fps float64, encoder []string) []string {
	return slices.Concat([]string{
		"-hide_banner", "-loglevel", "error", "-xerror", "-y",
		"-f", "rawvideo", "-pixel_format", "yuv420p", "-video_size", fmt.Sprintf("%dx%d", size.X, size.Y),
		"-color_range", "tv", "-colorspace", "bt709", "-framerate", strconv.FormatFloat(fps, 'f', -1, 64), "-i", "pipe:0",
		"-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1", "-color_range", "tv",
	}, encoder, []string{"-movflags", "+faststart", "-f", "mp4", "file:" + output})
}

// encoderArguments choose H.264 by x264. That is a GPL option of ffmpeg, which clusters' builds often lack, and
// its options are then errors. Such a build takes its own default, at a quality and a rate that keep text sharp.
func encoderArguments(ctx context.Context, program string, size image.Point, fps float64) []string {
	const bitsPerPixel = 0.5
	// If this fails, so does the movie, and it tells the cause.
	if listed, _ := exec.CommandContext(ctx, program, "-hide_banner", "-encoders").Output(); bytes.Contains(listed, []byte(" libx264 ")) {
		return []string{"-c:v", "libx264", "-crf", "17", "-preset", "veryfast"}
	}
	return []string{"-q:v", "2", "-b:v", strconv.Itoa(int(min(bitsPerPixel*float64(size.X*size.Y)*fps, 2e8)))}
}

// Add appends a picture. It waits while ffmpeg is behind, and does not keep the picture.
func (m *Movie) Add(picture *image.NRGBA) error {
	if picture.Rect.Size() != m.size || picture.Stride != 4*m.size.X {
		return fmt.Errorf("a picture of %v does not fit a movie of %v", picture.Rect.Size(), m.size)
	}
	toYUV(m.planes, picture)
	if _, err := m.frames.Write(m.planes); err != nil {
		_ = m.ffmpeg.Wait() // completes the log, which has the cause
		return m.failure(err)
	}
	return nil
}

// Close finishes the movie and moves it to its path.
func (m *Movie) Close() error {
	defer m.Abort()
	_ = m.frames.Close() // Wait reports what went wrong
	// ffmpeg 5 logs a failure to write the index, but may still exit with status 0.
	if err := m.ffmpeg.Wait(); err != nil || m.log.Len() > 0 {
		return m.failure(err)
	}
	return m.draft.Commit()
}

// Abort stops ffmpeg and removes the unfinished movie. After Close it does nothing.
func (m *Movie) Abort() {
	m.kill()
	_ = m.ffmpeg.Wait()
	m.draft.Abort()
}

func (m *Movie) failure(err error) error {
	if said, _, _ := strings.Cut(strings.TrimSpace(m.log.String()), "\n"); said != "" {
		return fmt.Errorf("cannot write %s: ffmpeg: %s", m.path, said)
	}
	return fmt.Errorf("cannot write %s: ffmpeg: %w", m.path, err)
}
