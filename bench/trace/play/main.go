// Play opens a trace, plays it from start to end at 1920×1080, and prints how fast that went.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

// The whole trace in 20 seconds, as the viewer plays it at first.
const fps, frames = 30, 600

func main() {
	t, err := tracefile.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	player, err := animate.NewPlayer(t, animate.View{Width: 1920, Height: 1080})
	if err != nil {
		log.Fatal(err)
	}
	player.KeepCheckpoints()
	step, began := t.Duration/frames, time.Now()
	for frame := range int64(frames) {
		player.Draw((frame+1)*step, int64(animate.FadeSeconds*fps)*step)
	}
	fmt.Printf("%.1f\n", frames/time.Since(began).Seconds())
}
