package jobs_test

import (
	"bytes"
	"testing"
)

func TestALayerThatFollowsIsFittedToEachStep(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("s0_8x8x8_uint8.raw", ramp(1))
	f.write("s1_8x8x8_uint8.raw", ramp(2))
	const job = "data.path = 's*.raw'\nimage = {size = [64, 64], annotate = false, antialias = 1}\n[[layer]]\nkind = 'surface'\n"
	for name, follows := range map[string]bool{"follows": true, "holds": false} {
		f.write(name+".toml", job+map[bool]string{true: "follow = true"}[follows])
		f.oriel("run", name+".toml")
		if same := bytes.Equal(f.read(name+"-0000.png"), f.read(name+"-0001.png")); same != follows {
			t.Errorf("a layer that %s draws a field and its multiple alike: %v", name, same)
		}
	}
}
