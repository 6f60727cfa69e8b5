package jobs_test

import (
	"bytes"
	"encoding/xml"
	"image"
	"regexp"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// printJob is for the ramp, at 2 by 1.5 inches.
func printJob(path string) string {
	return "data.path = '" + rampName + `'
layer = [{kind = "slice", label = '$\rho_\mathrm{gas}$ in $ & <b>'}]
table = [{kind = "line", path = "line.csv", plot = "plot-` + path + `", y_label = '$\alpha$'}]
image = {size = "2x1.5in", dpi = 200, background = "white", title = "$\theta$ (a_b)", path = "` + path + `"}`
}

func (f folder) tool(name string, args ...string) string {
	testenv.Require(f.T, name)
	cmd := testenv.Command(f.T, name, args...)
	cmd.Dir = f.dir
	return testenv.Output(f.T, cmd)
}

// unlike returns the share of the pixels that are clearly different.
func unlike(a, b image.Image) float64 {
	count, size := 0, a.Bounds().Size()
	for i := range size.X * size.Y {
		if !within(pixel(a, i%size.X, i/size.X), pixel(b, i%size.X, i/size.X), 100) {
			count++
		}
	}
	return float64(count) / float64(size.X*size.Y)
}

func TestAPDFIsThePictureWithItsTextAsText(t *testing.T) {
	f := newFolder(t)
	f.write("pdf.toml", printJob("a.pdf"))
	f.write("png.toml", printJob("a.png"))
	f.oriel("run", "png.toml")
	f.oriel("run", "pdf.toml")
	first := f.read("a.pdf")
	if f.oriel("run", "pdf.toml", "--ranks", "3"); !bytes.Equal(first, f.read("a.pdf")) {
		t.Error("another run on other ranks gives other bytes")
	}
	if info := f.tool("pdfinfo", "a.pdf"); !strings.Contains(info, "144 x 108 pts") {
		t.Errorf("the page is not 2 by 1.5 inches:\n%s", info)
	}
	if !bytes.Contains(f.read("a.png"), []byte("pHYs\x00\x00\x1e\xc2")) {
		t.Error("the PNG does not state 7,874 pixels to a meter")
	}
	text := strings.Join(strings.Fields(f.tool("pdftotext", "-raw", "a.pdf", "-")+f.tool("pdftotext", "plot-a.pdf", "-")), "")
	for _, want := range []string{"θ(a_b)", "ρgasin$&<b>", "α", "distance"} {
		if strings.Count(text, want) != 1 {
			t.Errorf("%q is not once in the text, %q", want, text)
		}
	}
	if fonts := f.tool("pdffonts", "a.pdf"); len(regexp.MustCompile(`Identity-H +yes`).FindAllString(fonts, -1)) != strings.Count(fonts, "\n")-2 {
		t.Errorf("not all fonts are embedded:\n%s", fonts)
	}
	if images := f.tool("pdfimages", "-list", "plot-a.pdf"); strings.Count(images, "\n") != 2 {
		t.Errorf("the plot has pixels:\n%s", images)
	}
	f.tool("pdftoppm", "-r", "200", "-png", "-singlefile", "a.pdf", "poppler")
	if share := unlike(f.picture("a.png"), f.picture("poppler.png")); share > 0.01 {
		t.Errorf("as poppler draws the PDF, %.1f%% of its pixels are unlike the PNG's", 100*share)
	}
}

func TestAnSVGKeepsTextAsText(t *testing.T) {
	f := newFolder(t)
	f.write("job.toml", printJob("a.svg"))
	f.oriel("run", "job.toml")
	var svg struct {
		Width string   `xml:"width,attr"`
		Texts []string `xml:"text"`
	}
	f.must(xml.Unmarshal(f.read("a.svg"), &svg))
	if text := strings.Join(svg.Texts, ""); svg.Width != "144.00pt" || !strings.Contains(text, "ρgas in $ & <b>") {
		t.Errorf("it is %s wide, and says %q", svg.Width, text)
	}
}

func TestFontSizeIsInPoints(t *testing.T) {
	f := newFolder(t)
	f.oriel("render", rampName, "--size", "50x40mm", "--dpi", "144", "--font-size", "7", "-o", "a.svg")
	if svg := string(f.read("a.svg")); !strings.Contains(svg, `viewBox="0 0 283 227"`) || !regexp.MustCompile(`font-size="14.00".*>value<`).MatchString(svg) {
		t.Errorf("got %.300s", svg)
	}
}

func TestKeyframesMoveTheCamera(t *testing.T) {
	f := newFolder(t)
	const camera = "\n[camera]\neye = [30, 3.5, 3.5]\nlook_at = [3.5, 3.5, 3.5]\n"
	f.writeJob("path = 'keys/{frame}.png'" + camera + "[[keyframe]]\n[[keyframe]]\nfrom = '-x'\nframe = 4")
	if frames := len(f.oriel("run", "job.toml").Frames); frames != 5 {
		t.Fatalf("the movie has %d frames", frames)
	}
	f.writeJob("path = 'orbit/{frame}.png'\nframes = 3\norbit = 90" + camera)
	f.oriel("run", "job.toml")
	for keyed, orbited := range map[string]string{"0000": "0000", "0002": "0001", "0004": "0002"} {
		if unlike(f.picture("keys/"+keyed+".png"), f.picture("orbit/"+orbited+".png")) > 0.002 {
			t.Errorf("frame %s is not frame %s of the orbit", keyed, orbited)
		}
	}
	if unlike(f.picture("keys/0000.png"), f.picture("keys/0004.png")) == 0 {
		t.Error("the camera has not moved")
	}
	f.writeJob("[[keyframe]]\nframe = 5\n[[keyframe]]\nframe = 2")
	f.wantFailure(testenv.Run(t, f.command(testenv.NoMPI, "run", "job.toml")), 2, "line 8: keyframe.frame: 2 does not come after 5")
}
