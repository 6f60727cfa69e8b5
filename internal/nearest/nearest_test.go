package nearest

import "testing"

func TestNameKnowsSpellingAndOtherToolsWords(t *testing.T) {
	for word, want := range map[string]string{"lookat": "look_at", "Position": "eye", "fvo": "fov", "view_up": "up"} {
		if got := Name(word, []string{"eye", "fov", "look_at", "up"}); got != want {
			t.Errorf("%s gives %s, want %s", word, got, want)
		}
	}
}
