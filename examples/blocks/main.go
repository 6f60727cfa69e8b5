// Blocks renders 50 files of floats, 1.dat to 50.dat, whenever a camera is published on the topic "render".
// Each block is loaded once and stays on its executor. Its picture is drawn by a renderer that the executor
// keeps as a need, the pictures are merged in pairs by depth, and the result is published as "image".
//
//	go run ./examples/blocks -dir /tmp/blocks -ranks 4
//
// It writes the files if they are missing, asks for a few views, and saves each as a PNG beside them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

var (
	renderTopic = promise.NewTopic[camera]("render")
	imageTopic  = promise.NewTopic[picture]("image")

	load = promise.Register("load", func(ctx *promise.Context, file blockFile) (block, error) {
		values, err := promise.Alloc[float32](ctx, blockValues)
		if err != nil {
			return block{}, err
		}
		return block{file.Index, values}, file.read(values)
	})

	rendererNeed = promise.NewNeed("renderer", func(_ *promise.Context, size int) (*renderer, error) {
		return newRenderer(size), nil
	})

	draw = promise.Register("draw", func(ctx *promise.Context, a drawArgs) (picture, error) {
		r, err := rendererNeed.Get(ctx, a.Camera.Size)
		if err != nil {
			return picture{}, err
		}
		pixels, err := promise.Alloc[pixel](ctx, a.Camera.Size*a.Camera.Size)
		if err != nil {
			return picture{}, err
		}
		r.draw(a.Block.Value(), a.Camera, pixels)
		return picture{a.Camera, pixels}, nil
	})

	merge = promise.Register("merge", func(_ *promise.Context, pair [2]promise.Promise[picture]) (picture, error) {
		pair[0].Value().keepNearer(pair[1].Value())
		return pair[0].Value(), nil
	})
)

type drawArgs struct {
	Block  promise.Promise[block]
	Camera camera
}

// frame is an ordinary sequential function, which returns before any of its tasks has run.
func frame(rt *promise.Runtime, blocks []promise.Promise[block], view camera) promise.Promise[picture] {
	once := promise.Uses(1)
	if len(blocks) == 1 {
		return promise.Exec(rt, draw, drawArgs{blocks[0], view}, rendererNeed.For(view.Size), once)
	}
	first, second := frame(rt, blocks[:len(blocks)/2], view), frame(rt, blocks[len(blocks)/2:], view)
	return promise.Exec(rt, merge, [2]promise.Promise[picture]{promise.Move(first), second}, once)
}

func run(rt *promise.Runtime, dir string, views int) (err error) {
	blocks := make([]promise.Promise[block], blockCount)
	for i := range blocks {
		file := blockFile{filepath.Join(dir, fmt.Sprintf("%d.dat", i+1)), i}
		if err := file.writeIfMissing(); err != nil {
			return err
		}
		blocks[i] = promise.Exec(rt, load, file)
	}

	renderTopic.React(rt, func(view camera) {
		var image picture
		if image, err = promise.Get(context.Background(), rt, frame(rt, blocks, view)); err == nil {
			imageTopic.Publish(rt, image)
		}
	})
	imageTopic.React(rt, func(image picture) {
		path := filepath.Join(dir, fmt.Sprintf("view-%03d.png", image.Camera.Degrees))
		if err = image.save(path); err == nil {
			fmt.Println(path)
		}
	})
	for i := 0; i < views && err == nil; i++ {
		renderTopic.Publish(rt, camera{Size: 512, Degrees: 20 + 360*i/views})
	}
	return err
}

func main() {
	promise.Main(func() int {
		dir := flag.String("dir", "blocks", "where the blocks are, and the pictures go")
		ranks := flag.Int("ranks", 4, "ranks, when there is no launcher")
		views := flag.Int("views", 3, "pictures to ask for")
		flag.Parse()
		rt, err := promise.Start(promise.Config{Ranks: *ranks})
		if err == nil {
			err = errors.Join(run(rt, *dir, *views), rt.Close())
		}
		if err != nil {
			log.Print(err)
			return 1
		}
		return 0
	})
}
