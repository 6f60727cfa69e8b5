package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render/encode"
)

// runJob takes the path of 'oriel run' if there is a job file, and otherwise that of 'oriel render'.
func (c *Client) runJob(ctx context.Context, w *work) (*jobs.Result, error) {
	plan, err := func() (*jobs.Plan, error) {
		if w.Path != "" {
			return w.Plan(jobs.Part{})
		}
		return w.PlanToShow(w.step, !w.InMemory)
	}()
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, c.Runtime, w.options)
}

// run writes a job's files.
func (c *Client) run(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	w, err := c.prepare(ctx, r, jobs.ForPicture)
	if err != nil {
		return rpc.Result{}, err
	}
	defer w.close()
	result, err := c.runJob(ctx, w)
	return rpc.Result{Value: map[string]any{"result": result, "notes": w.notes}}, err
}

// render returns a job's first picture as PNG and as pixels. Files are written only if the keys name one for the pictures.
func (c *Client) render(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	w, err := c.prepare(ctx, r, jobs.ForPicture)
	if err != nil {
		return rpc.Result{}, err
	}
	defer w.close()
	imageKeys, _ := r.Keys["image"].(map[string]any)
	w.InMemory = r.Keys["output"] == nil && imageKeys["path"] == nil
	switch {
	case !w.Draws():
		return rpc.Result{}, fault.Inputf("this job draws nothing; run writes its tables and extracts")
	case w.InMemory && (w.IsLive() || w.Data.Watch != nil):
		return rpc.Result{}, errUnattached(w.Job)
	case w.InMemory && w.Path != "":
		w.Tables, w.Extracts = nil, nil
		fallthrough
	case w.InMemory:
		w.Image.Path, w.Cinema = "picture.png", jobs.Cinema{}
	}
	page, err := c.firstPage(ctx, w)
	if err != nil {
		return rpc.Result{}, err
	}
	var png bytes.Buffer
	finished := cloned(page)
	if err := finished.Write(&png, encode.PNG); err != nil {
		return rpc.Result{}, err
	}
	pixels, channels := asInPNG(finished.Picture, png.Bytes())
	size := page.Picture.Rect.Size()
	about := map[string]any{"page": c.KeepFor(ctx, page, func() {}), "shape": []int{size.Y, size.X, channels}, "notes": w.notes}
	return rpc.Result{Value: about, Buffers: [][]byte{png.Bytes(), pixels}}, nil
}

func (c *Client) firstPage(ctx context.Context, w *work) (first encode.Page, err error) {
	var mu sync.Mutex
	least := 0
	w.options.Fresh = true // a frame that is resumed is not drawn
	w.options.Keep = func(frame int, page encode.Page) {
		mu.Lock()
		defer mu.Unlock()
		if first.Picture == nil || frame < least {
			if first, least = page, frame; !w.InMemory {
				first = cloned(page)
			}
		}
	}
	if _, err = c.runJob(ctx, w); err == nil && first.Picture == nil {
		err = fault.Inputf("no picture was drawn")
	}
	return first, err
}

// cloned returns a page that can be written, which draws into its picture.
func cloned(page encode.Page) encode.Page {
	picture := *page.Picture
	picture.Pix, page.Picture = slices.Clone(picture.Pix), &picture
	return page
}

// asInPNG drops a picture's alpha, in place, if its file has none.
func asInPNG(picture *image.NRGBA, file []byte) (pixels []byte, channels int) {
	const colorType, withAlpha = 25, 6 // a byte of the file's header, and its value
	if pixels = picture.Pix; file[colorType] == withAlpha {
		return pixels, 4
	}
	to, from := 0, 0
	for ; from+8 <= len(pixels); to, from = to+6, from+8 { // two pixels at a time
		both := binary.LittleEndian.Uint64(pixels[from:])
		binary.LittleEndian.PutUint64(pixels[to:], both&0xffffff|both>>32<<24)
	}
	copy(pixels[to:], pixels[from:])
	return pixels[:len(pixels)/4*3], 3
}

type encodeParams struct {
	Page rpc.Handle `json:"page"`
	Path string     `json:"path"`
}

// encodePage returns a picture as the file that a path names.
func (c *Client) encodePage(_ context.Context, p encodeParams, _ [][]byte) (rpc.Result, error) {
	page, done, err := rpc.Borrow[encode.Page](c.Conn, p.Page)
	if err != nil {
		return rpc.Result{}, err
	}
	defer done()
	format, err := encode.FormatOf(p.Path)
	switch {
	case err != nil:
		return rpc.Result{}, err
	case format == encode.MP4:
		return rpc.Result{}, fault.Inputf("a picture is no movie; give render the output %q", p.Path)
	case format == encode.JPEG && !page.Picture.Opaque():
		return rpc.Result{}, fault.Inputf("only .png, .pdf and .svg keep transparency")
	}
	var file bytes.Buffer
	err = cloned(page).Write(&file, format)
	return rpc.Result{Buffers: [][]byte{file.Bytes()}}, err
}
